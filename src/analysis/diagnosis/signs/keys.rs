//! The signs that the keys of a map show.

use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::HashSet;
use foldhash::fast::FixedState;

use super::{Sign, Subject, object_query};
use crate::analysis::case::{Case, Found};
use crate::analysis::code::Role;
use crate::analysis::diagnosis::bounds::spine;
use crate::analysis::diagnosis::finding::quoted;
use crate::analysis::diagnosis::sample::{CROWD, spread};
use crate::analysis::words::{number, share, simple_name};
use crate::heap::{Collection, CollectionKind, Contents, Item, Shape, Value};

const MAX_KEYS: usize = 20_000;
const LEAST_KEYS: usize = 100;
const KEY_DEPTH: u8 = 3;
/// What is larger is an entity with an identity, rather than a key.
const LARGEST_KEY: u64 = 1024;

impl<'a> Subject<'_, '_, 'a> {
    /// The innermost of the wrappers, so that a set gives its map.
    fn map(&self) -> Option<(Found<'a>, Collection<'a>)> {
        let opened = |part: Found<'a>| Some((part, self.case.lookup.collection(&part.object)?));
        let mut parts = spine(self.case, self.top).into_iter().rev().filter_map(opened);
        parts.find(|(_, map)| matches!(map.kind(), CollectionKind::Map | CollectionKind::Set))
    }

    /// Values that keep their own weak keys alive.
    pub(super) fn weak_keys(&self) -> Option<Sign<'a>> {
        let (case, (_, map)) = (self.case, self.map()?);
        let items = spread(&map.first(MAX_KEYS / 10).items, 64);
        let pinned = |item: &Item| {
            let [node, key, value] = [item.node?, item.key?, item.value?].map(|address| case.found(address));
            let (node, key, value) = (node?, key?, value?);
            let is_weak = case.heap.descends_from(node.object.class, "java.lang.ref.WeakReference");
            (is_weak && case.is_held(key.number) && case.is_within(key.number, value.number)).then_some(key)
        };
        let keys: Vec<Found> = items.iter().filter_map(pinned).collect();
        let part = keys.len() as f64 / items.len().max(1) as f64;
        let example = keys.first().filter(|_| part >= 0.5 && items.len() >= CROWD as usize)?;
        let fact = format!(
            "its keys are weak, but {} of the values refer to their own keys, so no entry is ever dropped",
            share(part)
        );
        let sign = Sign::new(true, fact, object_query(example.object.address));
        Some(Sign {
            share: part,
            ..sign.fixed_by("Keep the value from referring to its key, or have it do so weakly.")
        })
    }

    /// Keys that have the same content, and yet are different entries.
    pub(super) fn alike_keys(&self) -> Option<Sign<'a>> {
        let (case, (found, map)) = (self.case, self.map()?);
        let is_by_identity =
            ["Identity", "Weak", "ThreadLocal"].iter().any(|word| case.name(found.object.class).contains(word));
        let first = case.found(map.first(1).items.first()?.key?)?;
        let is_array = matches!(first.object.shape, Shape::Array { .. });
        let has_content = is_array
            || (!case.heap.fields_of(first.object.class).is_empty()
                && case.code.role(first.object.class) != Role::Data);
        let is_callback =
            case.name(first.object.class).contains("$$Lambda") || super::is_of_listeners(case, self.structure);
        if is_by_identity
            || !has_content
            || is_callback
            || case.code.is_hub(&first.object)
            || case.heap.info().contents != Contents::Kept
        {
            return None;
        }
        // A key that something else has too is an object with an identity, such as a node of a graph.
        let own_key = |item: &Item| {
            let (key, entry) = (case.found(item.key?)?, item.node.and_then(|node| case.lookup.index_of(node)));
            let dominator = case.retention.dominator(key.number)?;
            entry.map_or_else(|| case.is_within(dominator, self.top.number), |entry| entry == dominator).then_some(key)
        };
        let items = map.first(MAX_KEYS).items;
        let keys: Vec<Found> = items.iter().filter_map(own_key).collect();
        if keys.len() < LEAST_KEYS.max(items.len() / 10 * 9) || case.weight(first.number) > LARGEST_KEY {
            return None;
        }
        let distinct = keys.iter().map(|key| fingerprint(case, key)).collect::<HashSet<_>>().len();
        if distinct > keys.len() / 4 * 3 {
            return None;
        }
        let (class, size) = (case.name(first.object.class), case.entries(&found.object)?.max(keys.len() as u64));
        let fact = format!(
            "{} of its {} keys have only {} different contents, so equal keys do not find each other",
            number(keys.len() as u64),
            simple_name(class),
            number(distinct as u64)
        );
        let columns: Vec<_> =
            case.heap.fields_of(first.object.class).iter().map(|&slot| quoted(&case.heap.field(slot).name)).collect();
        let query = match is_array {
            true => format!(
                "select count(*) as keys, count(distinct content_hash(key)) as contents from map_entries where map = {}",
                found.object.address
            ),
            false => format!(
                "select count(*) as copies from {} group by {} order by 1 desc limit 10",
                quoted(class),
                columns.join(", ")
            ),
        };
        let fix = "Give the key's class equals and hashCode, and never change a key that is in a map.";
        // Objects that are all alike may be tokens, whose identity is their whole point.
        let is_proof = distinct > 1 || self.structure.sample.entries.iter().any(|entry| entry.parts[1].is_some());
        Some(Sign { share: 1.0 - distinct as f64 / size as f64, ..Sign::new(is_proof, fact, query).fixed_by(fix) })
    }
}

/// It is the same for objects with the same content.
pub(super) fn fingerprint<'a>(case: &Case<'a>, found: &Found<'a>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    digest(case, found, KEY_DEPTH, &mut hasher);
    hasher.finish()
}

/// Text, numbers and the key's own parts count by their content, and all else by its identity.
fn digest<'a>(case: &Case<'a>, found: &Found<'a>, depth: u8, hasher: &mut impl Hasher) {
    found.object.class.hash(hasher);
    if let Some(text) = case.lookup.string(&found.object) {
        return text.units().take(LARGEST_KEY as usize).for_each(|unit| unit.hash(hasher));
    }
    if found.object.size > LARGEST_KEY {
        return found.object.data[..found.object.data.len().min(LARGEST_KEY as usize)].hash(hasher);
    }
    case.heap.visit(&found.object, |_, value| match value {
        Value::Object(address) => {
            let is_part = |part: &Found| {
                let is_own = case.code.role(part.object.class) == Role::Data
                    || case.retention.dominator(part.number) == Some(found.number);
                is_own
                    && depth > 0
                    && (part.object.length().is_some() || !case.heap.fields_of(part.object.class).is_empty())
            };
            match address.and_then(|address| case.found(address)).filter(is_part) {
                Some(part) => digest(case, &part, depth - 1, hasher),
                None => address.hash(hasher),
            }
        }
        _ => (
            value.integer(),
            value.boolean(),
            value.fraction().map(f64::to_bits),
            matches!(value, Value::Char(_)).then(|| format!("{value:?}")),
        )
            .hash(hasher),
    });
}
