//! Finds what keeps a structure from growing.

use super::entry::Entry;
use super::sample::CROWD;
use super::structure::{Form, Structure};
use crate::analysis::case::{Case, Found};
use crate::analysis::code::Origin;
use crate::analysis::holders::Holder;
use crate::analysis::knowledge::mentions;
use crate::analysis::survey::Survey;
use crate::analysis::words::number;
use crate::graph::{Reachability, Strength, holder_class};
use crate::heap::{Object, Value};

/// So far up its path may a known bound sit.
const KNOWN_REACH: usize = 12;
/// A field that is named like a bound may sit on one of so many owners above.
const OWNERS: usize = 3;
/// A larger pool is as suspect as any collection.
const LARGEST_POOL: u64 = 1024;
/// From here up, a bound stands for none.
const UNLIMITED: u64 = i32::MAX as u64 - 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bound {
    /// It cannot grow, though what it holds may.
    Fixed,
    /// It is at its bound.
    Full(u64),
    /// It is under a bound, which may be too far off to help.
    Below(u64),
    /// It evicts by a rule that is in its code.
    Evicting,
    Pool,
    Soft,
}

impl Bound {
    /// Whether no sign of a leak counts against it.
    pub fn is_firm(self) -> bool {
        matches!(self, Self::Fixed | Self::Full(_) | Self::Evicting | Self::Soft)
    }

    pub fn words(self) -> String {
        match self {
            Self::Fixed => "of a fixed size".into(),
            Self::Full(bound) => format!("at its bound of {}", number(bound)),
            Self::Below(bound) => format!("under a bound of {}", number(bound)),
            Self::Evicting => "a cache that evicts".into(),
            Self::Pool => "a pool".into(),
            Self::Soft => "held softly".into(),
        }
    }
}

pub(super) fn of<'a>(survey: &Survey<'_, 'a>, structure: &Structure<'a>) -> Option<Bound> {
    let case = survey.case;
    let spine = spine(case, case.numbered(survey.visit(structure.example).object)?);
    let entries = spine.iter().filter_map(|part| case.entries(&part.object)).find(|&size| size >= CROWD);
    let entries = entries.unwrap_or(structure.mean_count());
    let above =
        survey.above(structure.example).take(KNOWN_REACH).filter_map(|visit| case.numbered(survey.visit(visit).object));
    let above: Vec<Found> = above.collect();
    let by_knowledge = || {
        let own = spine.iter().find_map(|part| known(case, &part.object));
        let bound = own.or_else(|| above.iter().find_map(|owner| known(case, &owner.object)))?;
        Some(if own.is_some() && (bound / 2..=with_slack(bound)).contains(&entries) {
            Bound::Full(bound)
        } else {
            Bound::Below(bound)
        })
    };
    let found = [
        by_knowledge(),
        by_name(case, structure, &spine, &above, entries),
        by_nature(case, structure, &spine, entries),
    ];
    found.into_iter().flatten().min_by_key(|bound| !bound.is_firm())
}

/// The wrappers and holders from the top down to the container that has the crowd.
pub(super) fn spine<'a>(case: &Case<'a>, top: Found<'a>) -> Vec<Found<'a>> {
    let inner = |outer: &Found<'a>| match case.lookup.collection(&outer.object) {
        Some(collection) if collection.wraps().is_some() => case.found(collection.wraps()?),
        Some(_) if case.entries(&outer.object) >= Some(CROWD) => None,
        _ if outer.object.length() >= Some(CROWD as u32) => None,
        collection => {
            let children: Vec<_> = match collection {
                Some(collection) => {
                    collection.first(CROWD as usize).items.iter().filter_map(|item| item.value.or(item.key)).collect()
                }
                None => case.references(&outer.object).iter().map(|edge| edge.target).collect(),
            };
            let children = children.into_iter().filter_map(|child| case.found(child));
            let half = case.weight(outer.number) / 2;
            let mut parts = children
                .filter(|child| case.code.is_carrier(&child.object) && case.is_within(child.number, outer.number));
            parts.find(|child| case.weight(child.number) >= half && child.number != outer.number)
        }
    };
    std::iter::successors(Some(top), inner).take(KNOWN_REACH).collect()
}

/// Caches that evict in batches overshoot a little.
fn with_slack(bound: u64) -> u64 {
    bound.saturating_add(bound / 8 + 1)
}

fn as_bound(value: Value) -> Option<u64> {
    u64::try_from(value.integer()?)
        .ok()
        .filter(|&bound| bound > 0 && !(UNLIMITED..=UNLIMITED + 8).contains(&bound) && bound < 1 << 60)
}

pub(super) fn is_any_of(case: &Case, object: &Object, classes: &[String]) -> bool {
    case.heap.lineage(object.class).any(|class| classes.iter().any(|name| name == case.name(class)))
}

fn known(case: &Case, object: &Object) -> Option<u64> {
    let rules = case.knowledge.bound.iter().filter(|rule| is_any_of(case, object, &rule.classes));
    rules.filter_map(|rule| as_bound(rule.field.as_ref()?.read(case.lookup, object)?)).next()
}

/// The numbers that an object or its class has in fields that are named like bounds, and whether each is a constant.
fn named_bounds<'a>(case: &Case<'a>, object: &Object) -> Vec<(&'a str, u64, bool)> {
    let (heap, names, class) = (case.heap, &case.knowledge.names, holder_class(object.class, object.shape));
    let fields = heap.fields_of(object.class).iter().filter(|slot| case.code.origin(slot.declared_in) != Origin::Jdk);
    let fields = fields.filter_map(|&slot| Some((heap.field(slot).name.as_str(), heap.read(object, slot)?, false)));
    let outer = case.name(class).split_once('$').map_or(&[][..], |(outer, _)| heap.classes_named(outer));
    let classes =
        heap.lineage(class).chain(outer.first().copied()).filter(|&class| case.code.origin(class) != Origin::Jdk);
    let statics = classes
        .flat_map(|class| heap.class(class).readable_statics())
        .map(|field| (field.name.as_str(), field.value, true));
    let named = fields.chain(statics).filter(|(name, ..)| mentions(name, &names.bounds) && !is_other_limit(case, name));
    named.filter_map(|(name, value, is_static)| Some((name, as_bound(value)?, is_static))).collect()
}

/// Such as `maxIdleTime`. The words are matched at the start of a part of the name, as `age` is also in `maxPages`.
fn is_other_limit(case: &Case, name: &str) -> bool {
    let mut starts = name
        .char_indices()
        .zip([' '].into_iter().chain(name.chars()))
        .filter(|&((_, letter), before)| !before.is_alphabetic() || (letter.is_uppercase() && before.is_lowercase()));
    starts.any(|((at, _), _)| {
        let rest = name[at..].to_lowercase();
        case.knowledge.names.not_bounds.iter().any(|word| rest.starts_with(word.as_str()))
    })
}

fn by_name<'a>(
    case: &Case<'a>,
    structure: &Structure,
    spine: &[Found<'a>],
    above: &[Found<'a>],
    entries: u64,
) -> Option<Bound> {
    let has = |name: &str, words: &[&str]| words.iter().any(|word| name.to_lowercase().contains(word));
    let bytes = case.weight(structure.tops[0]);
    let judge = |(name, bound, is_static): (&str, u64, bool), reach: u64| {
        let is_weight = has(name, &["byte", "weight", "memory", "size", "capacity"])
            && (bound / 2..=bound.saturating_mul(2)).contains(&bytes);
        let is_count = has(name, &["size", "entries", "capacity", "elements", "items", "count", "total"]) && !is_static;
        match entries {
            _ if entries > with_slack(bound) => None,
            _ if entries >= bound - bound / 8 => Some(Bound::Full(bound)),
            _ => (is_weight || (is_count && entries.saturating_mul(reach) >= bound)).then_some(Bound::Below(bound)),
        }
    };
    let owners = above.iter().filter(|owner| !case.code.is_carrier(&owner.object)).take(OWNERS);
    let mut places: Vec<(Found, u64)> = spine.iter().map(|&part| (part, u64::MAX)).collect();
    for (&owner, reach) in owners.zip([20].into_iter().chain(std::iter::repeat(2))) {
        places.push((owner, reach));
        let edges = case.references(&owner.object).into_iter();
        let settings = edges.filter(|edge| {
            edge.via.name(case.heap).is_some_and(|name| has(name, &["config", "settings", "options", "policy"]))
        });
        places.extend(settings.filter_map(|edge| Some((case.found(edge.target)?, 2))));
    }
    let found = places.iter().flat_map(|(place, reach)| {
        named_bounds(case, &place.object).into_iter().filter_map(|named| judge(named, *reach))
    });
    found.min_by_key(|bound| !bound.is_firm())
}

fn by_nature<'a>(case: &Case<'a>, structure: &Structure<'a>, spine: &[Found<'a>], entries: u64) -> Option<Bound> {
    let is_fixed = |part: &Found| {
        case.knowledge.bound.iter().any(|rule| rule.field.is_none() && is_any_of(case, &part.object, &rule.classes))
    };
    let mut wrappers = spine.iter().take_while(|part| case.lookup.collection(&part.object).is_some());
    // Nearly every subclass of this map exists to override `removeEldestEntry`.
    let evicts = |part: &Found<'a>| {
        let is_made_to = case.code.origin(part.object.class) != Origin::Jdk
            && named_bounds(case, &part.object)
                .iter()
                .all(|&(_, bound, is_static)| is_static || entries <= with_slack(bound));
        case.heap.descends_from(part.object.class, "java.util.LinkedHashMap") && is_made_to
    };
    let is_named_pool = |name: &str| mentions(name, &case.knowledge.names.pools);
    let is_in_pool = matches!(structure.place.field, Holder::Field { class, .. } if class.ends_with("Pool"))
        && case.lookup.collection(&spine[0].object).is_none_or(|top| !top.is_map());
    match structure.form {
        Form::Array { used: None } | Form::Buffer { used: None } if !structure.place.is_thread_local => {
            Some(Bound::Fixed)
        }
        _ if is_fixed(&spine[0]) || wrappers.any(is_fixed) => Some(Bound::Fixed),
        _ if spine.iter().any(evicts) => Some(Bound::Evicting),
        _ if is_soft(case, structure) => Some(Bound::Soft),
        _ if entries > LARGEST_POOL || structure.place.rule.is_some() => None,
        _ => (is_in_pool || structure.place.field_names().take(1).any(is_named_pool)).then_some(Bound::Pool),
    }
}

/// Whether the collector could take most of it.
fn is_soft<'a>(case: &Case<'a>, structure: &Structure<'a>) -> bool {
    let loosely_held = |found: &Found| {
        let mut bytes = 0;
        if found.object.length().is_none() {
            case.rules.visit(case.heap, &found.object, |edge| {
                let target = case.lookup.index_of(edge.target).filter(|_| edge.strength != Strength::Strong);
                let target = target.filter(|&target| case.liveness.reachability(target) != Reachability::Strong);
                bytes += target.map_or(0, |target| case.weight(target));
            });
        }
        bytes
    };
    let of_entry = |entry: &Entry<'a>| {
        let own = entry.near.iter().filter(|near| !case.is_held(near.found.number)).map(|near| near.bytes).max();
        entry.weight
            * own.unwrap_or_else(|| entry.near.iter().map(|near| loosely_held(&near.found)).max().unwrap_or(0)) as f64
    };
    let loose = structure.sample.entries.iter().map(of_entry).sum::<f64>() as u64;
    let of_top = case.numbered(structure.tops[0]).map_or(0, |top| loosely_held(&top));
    loose > structure.size.total() / 2 || of_top > case.weight(structure.tops[0]) / 2
}
