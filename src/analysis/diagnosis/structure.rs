//! Measures what each site keeps: a collection, an array, a buffer, a chain, or the values of a thread local.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::linked;
use super::sample::{CROWD, Sample};
use crate::analysis::case::{Case, Found, Size};
use crate::analysis::code::{Origin, Role};
use crate::analysis::holders::Holder;
use crate::analysis::knowledge::{HolderRole, HolderRule};
use crate::analysis::survey::{Place, SiteId, Survey, VisitId};
use crate::analysis::words::{plain, stable_name};
use crate::error::Result;
use crate::graph::Via;
use crate::heap::{FieldSlot, Object, ObjectIndex, Shape, ValueType};

const NESTING: usize = 16;
const QUICK_SAMPLE: usize = 12;
pub(super) const FULL_SAMPLE: usize = 256;
/// A site with so many owners may have more that the survey passed over.
const MANY_OWNERS: usize = 256;
/// A container of less cannot have a crowd of entries.
const LEAST_CONTAINER: u64 = 4 * CROWD;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    Collection,
    /// An array of references. Its owner may count the places in use.
    Array {
        used: Option<u64>,
    },
    /// An array of primitives, likewise.
    Buffer {
        used: Option<u64>,
    },
    Chain,
    Tree,
    /// The values of a thread local, one for each thread.
    Values,
}

pub(super) struct Structure<'a> {
    pub site: SiteId,
    pub place: Place<'a>,
    pub form: Form,
    /// The visit of the largest of the tops.
    pub example: VisitId,
    /// What the field refers to in each of its owners, from the largest down.
    pub tops: Vec<ObjectIndex>,
    /// What the tops retain.
    pub size: Size,
    /// An estimate of what the entries retain that something else holds too.
    pub shared: Size,
    pub count: u64,
    pub is_exact: bool,
    pub sample: Sample<'a>,
}

impl<'a> Structure<'a> {
    pub fn gross(&self) -> Size {
        self.size + self.shared
    }

    /// It is the same in another snapshot of the program.
    pub fn key(&self) -> String {
        stable_name(&format!("{} {}", self.place.anchor, self.place.field)).into_owned()
    }

    pub fn mean_count(&self) -> u64 {
        self.count / self.tops.len().max(1) as u64
    }

    pub fn rule<'c>(&self, case: &'c Case) -> Option<&'c HolderRule> {
        self.place.rule.map(|(rule, _)| &case.knowledge.holder[rule])
    }
}

/// The structures that keep at least `floor` bytes, alone or with others, from the largest down.
pub(super) fn measure<'a>(survey: &Survey<'_, 'a>, floor: u64) -> Result<Vec<Structure<'a>>> {
    let sites: Vec<SiteId> = survey.site_ids().collect();
    let measured: Result<Vec<_>> =
        sites.into_par_iter().filter_map(|site| of_site(survey, site, floor).transpose()).collect();
    let mut structures = measured?;
    structures.sort_by_key(|structure| (Reverse(structure.gross().total()), structure.site));
    Ok(structures)
}

fn of_site<'a>(survey: &Survey<'_, 'a>, id: SiteId, floor: u64) -> Result<Option<Structure<'a>>> {
    let (case, site) = (survey.case, survey.site(id));
    case.heap.monitor().check()?;
    let is_ignored = site.place.rule.is_some_and(|(rule, _)| case.knowledge.holder[rule].role == HolderRole::Ignore);
    let weight = |visit: &VisitId| case.weight(survey.visit(*visit).object);
    let total = site.tops.iter().map(weight).fold(0, u64::saturating_add);
    let is_internal = matches!(site.place.field, Holder::Field { name: Some(name), .. } if name.starts_with('<'));
    if is_ignored
        || is_internal
        || total < LEAST_CONTAINER
        || matches!(site.place.field, Holder::Root(_)) && total < floor
    {
        return Ok(None);
    }
    if let Some(linked) = linked::of_site(survey, id)? {
        return Ok(Some(linked).filter(|linked| linked.size.total() >= floor));
    }
    let is_value = site.place.is_thread_local && site.place.depth == 0;
    let is_container =
        |found: &Found| case.code.is_carrier(&found.object) || matches!(found.object.shape, Shape::Array { .. });
    let mut visits = site.tops.clone();
    visits.retain(|&visit| is_value || case.numbered(survey.visit(visit).object).is_some_and(|top| is_container(&top)));
    // An owner with nothing in the field is no part of the matter.
    let is_empty = |visit: &VisitId| {
        let top = case.lookup.numbered(survey.visit(*visit).object);
        top.is_some_and(|top| {
            top.length() == Some(0) || (top.size >= weight(visit) / 8 && case.entries(&top) == Some(0))
        })
    };
    visits.retain(|visit| !is_empty(visit));
    // The nodes of a tree have the field too, and are inside its root.
    let all: HashSet<VisitId> = visits.iter().copied().collect();
    visits.retain(|&visit| all.len() == 1 || !survey.above(visit).take(NESTING).any(|above| all.contains(&above)));
    visits.sort_by_cached_key(|visit| (Reverse(weight(visit)), *visit));
    let Some((&example, first)) =
        visits.first().and_then(|visit| Some((visit, case.numbered(survey.visit(*visit).object)?)))
    else {
        return Ok(None);
    };
    let form = match case.heap.class(first.object.class).element {
        Some(ValueType::Object) => Form::Array { used: used(survey, example, &first) },
        _ if is_value && !case.code.is_carrier(&first.object) => Form::Values,
        Some(_) => Form::Buffer { used: used(survey, example, &first) },
        None => Form::Collection,
    };
    let mut tops: Vec<ObjectIndex> = visits.iter().map(|&visit| survey.visit(visit).object).collect();
    if survey.is_partial && tops.len() >= MANY_OWNERS {
        add_unvisited(survey, example, &mut tops, floor)?;
    }
    keep_outstanding(case, &mut tops);
    let size: Size = tops.iter().map(|&top| case.size(top)).sum();
    let sample = |wanted| match form {
        Form::Buffer { .. } => Sample::default(),
        Form::Values => Sample::of_objects(case, &tops, tops.len() as u64, wanted),
        _ => Sample::take(case, &tops, wanted),
    };
    if size.total() < floor && size.total().saturating_add(shared(case, &sample(QUICK_SAMPLE)).total()) < floor / 2 {
        return Ok(None);
    }
    let sample = sample(FULL_SAMPLE);
    let (count, is_exact) = count(case, form, &tops, &sample);
    let shared = shared(case, &sample);
    let structure =
        Structure { site: id, place: site.place, form, example, tops, size, shared, count, is_exact, sample };
    Ok(Some(structure).filter(|structure| structure.gross().total() >= floor))
}

/// The number in a field such as `size`, beside the array.
fn used(survey: &Survey, visit: VisitId, array: &Found) -> Option<u64> {
    let case = survey.case;
    let owner = case.lookup.numbered(survey.visit(survey.visit(visit).parent?).object)?;
    let counts = case.heap.fields_of(owner.class).iter();
    let counts = counts.filter(|&&slot| case.knowledge.names.counts.contains(&plain(&case.heap.field(slot).name)));
    let length = u64::from(array.object.length()?);
    let number =
        |&slot: &FieldSlot| u64::try_from(case.heap.read(&owner, slot)?.integer()?).ok().filter(|&used| used < length);
    counts.filter_map(number).next().or_else(|| {
        // Under any other name, the count is the number of elements before the first null.
        let is_of_references = case.heap.class(array.object.class).element == Some(ValueType::Object);
        let elements = case.heap.elements(&array.object, 0..if is_of_references { u32::MAX } else { 0 });
        let filled = elements.take_while(|element| element.address().is_some()).count() as u64;
        let mut numbers = case.heap.fields_of(owner.class).iter().filter_map(number);
        (filled >= CROWD && filled >= length / 2 && !is_ring(case, &owner) && numbers.any(|number| number == filled))
            .then_some(filled)
    })
}

/// Whether the object's numbers are named like the positions in a ring buffer.
pub(super) fn is_ring(case: &Case, owner: &Object) -> bool {
    let numbers = case
        .heap
        .fields_of(owner.class)
        .iter()
        .filter(|slot| matches!(slot.value_type, ValueType::Int | ValueType::Long));
    let mut names = numbers.map(|&slot| plain(&case.heap.field(slot).name));
    names.any(|name| {
        ["head", "tail", "start", "first", "next", "index", "cursor", "mask", "seq", "write"]
            .iter()
            .any(|word| name.contains(word))
    })
}

/// Reads the field in all its owners, if those that were visited suggest that it matters.
fn add_unvisited(survey: &Survey, example: VisitId, tops: &mut Vec<ObjectIndex>, floor: u64) -> Result<()> {
    let (case, visit) = (survey.case, survey.visit(example));
    let owner = visit.parent.and_then(|owner| case.lookup.numbered(survey.visit(owner).object));
    let (Some(Via::Field(slot)), Some(owner)) = (visit.via, owner) else { return Ok(()) };
    let (owners, typical) = (case.heap.class(owner.class).instances.count, case.weight(tops[tops.len() / 2]));
    let entries = || Sample::take(case, tops, FULL_SAMPLE).count() / tops.len() as f64;
    let is_own = case.code.role(owner.class) == Role::Plain && case.code.origin(slot.declared_in) != Origin::Jdk;
    if !is_own || owners <= tops.len() as u64 || owners.saturating_mul(typical) < floor || entries() < CROWD as f64 {
        return Ok(());
    }
    let more = case.scan(&[owner.class].into_iter().collect(), |owner| {
        let top = case.lookup.index_of(case.heap.read(&owner.object, slot)?.address()?)?;
        (survey.visit_of(top).is_none() && case.is_held(top)).then_some(top)
    })?;
    tops.extend(more.into_iter().collect::<HashSet<_>>());
    tops.par_sort_by_cached_key(|&top| (Reverse(case.weight(top)), top));
    Ok(())
}

/// Where a few owners have nearly all of it, the others would only blur the picture.
fn keep_outstanding(case: &Case, tops: &mut Vec<ObjectIndex>) {
    let total = |tops: &[ObjectIndex]| tops.iter().map(|&top| case.size(top)).sum::<Size>().total();
    let least = case.weight(tops[0]) / 64;
    let large = tops.partition_point(|&top| case.weight(top) >= least);
    if large < tops.len() && total(&tops[..large]) >= total(tops) / 10 * 9 {
        tops.truncate(large);
    }
}

fn count(case: &Case, form: Form, tops: &[ObjectIndex], sample: &Sample) -> (u64, bool) {
    let size = |top: &ObjectIndex| case.entries(&case.lookup.numbered(*top)?);
    let add = |sum: u64, top| Some(sum.saturating_add(size(top)?));
    match form {
        Form::Buffer { used } => (used.unwrap_or(0), tops.len() == 1),
        _ => match sample.is_flat.then(|| tops.iter().try_fold(0, add)).flatten() {
            Some(count) => (count, true),
            None => (sample.count().round() as u64, sample.is_exact && !sample.is_endless),
        },
    }
}

/// What is shared often has parts that its other holder shares too. They are beside it in the dominator tree.
fn shared<'a>(case: &Case<'a>, sample: &Sample<'a>) -> Size {
    let mut uses: HashMap<ObjectIndex, (usize, f64)> = HashMap::default();
    for entry in &sample.entries {
        let Some(subject) = entry.subject(case).map(|subject| subject.found) else { continue };
        if case.code.is_hub(&subject.object)
            || !case.is_held(subject.number)
            || case.is_within(subject.number, entry.top)
        {
            continue;
        }
        let edges = if subject.object.shape == Shape::Instance { case.references(&subject.object) } else { Vec::new() };
        let parts = edges.iter().filter_map(|edge| case.found(edge.target)).filter(|part| {
            let is_beside = case.retention.dominator(part.number) == case.retention.dominator(subject.number);
            is_beside && sample.entries.len() > 2 && case.code.role(part.object.class) == Role::Data
        });
        for part in parts.chain([subject]) {
            uses.entry(part.number).or_insert((0, entry.weight)).0 += 1;
        }
    }
    uses.into_iter()
        .filter(|&(_, (uses, _))| uses == 1)
        .map(|(object, (_, weight))| case.size(object).times(weight))
        .sum()
}
