//! Some of the entries of a structure, each with the number of entries that it stands for.

use std::collections::VecDeque;

use foldhash::{HashMap, HashSet};

use super::entry::{Entry, near};
use crate::analysis::case::{Case, Found};

use crate::analysis::words::stable_name;
use crate::heap::{Address, Collection, CollectionKind, ObjectIndex, Shape};

/// A container with fewer entries is more likely a part of something than a store of things.
pub(super) const CROWD: u64 = 16;
/// For each entry that is wanted, so many are walked past.
const WINDOW: usize = 64;
/// The elements of an array are cheap to list, so many more of them are.
const ARRAY_WINDOW: usize = 64 * WINDOW;

#[derive(Default)]
pub(super) struct Sample<'a> {
    pub entries: Vec<Entry<'a>>,
    /// The known collections that were opened, with their sizes.
    pub collections: Vec<(Found<'a>, u64)>,
    /// Whether the weights add up to the true number of entries.
    pub is_exact: bool,
    /// Whether all entries are those of the known collections that the field itself refers to.
    pub is_flat: bool,
    /// The walk gave up on containers that lead to ever more containers.
    pub is_endless: bool,
}

#[derive(Clone, Copy)]
struct Task<'a> {
    found: Found<'a>,
    top: ObjectIndex,
    weight: f64,
    wanted: usize,
    /// Whether a container above has handed over only some of its entries.
    is_entry: bool,
}

struct Sampler<'c, 'a> {
    case: &'c Case<'a>,
    sample: Sample<'a>,
    pending: VecDeque<Task<'a>>,
    seen: HashSet<ObjectIndex>,
}

/// Up to `wanted` items from all over the slice, at uneven steps, so that no period in the data misleads.
pub(super) fn spread<T: Copy>(items: &[T], wanted: usize) -> Vec<T> {
    if items.len() <= wanted {
        return items.to_vec();
    }
    let stride = items.len() as f64 / wanted as f64;
    let stretch = |nth: usize| (nth as f64 * stride) as usize;
    let offset =
        |nth: usize| ((stretch(nth + 1) - stretch(nth)) as f64 * (0.5 + nth as f64 * 0.618_034).fract()) as usize;
    (0..wanted).map(|nth| items[(stretch(nth) + offset(nth)).min(items.len() - 1)]).collect()
}

impl<'a> Sample<'a> {
    pub fn take(case: &Case<'a>, tops: &[ObjectIndex], wanted: usize) -> Self {
        let chosen = spread(tops, wanted.div_ceil(4));
        let (weight, each) = (tops.len() as f64 / chosen.len() as f64, wanted / chosen.len().max(1));
        let task = |&top| Some(Task { found: case.numbered(top)?, top, weight, wanted: each, is_entry: false });
        let sample = Self { is_exact: chosen.len() == tops.len(), is_flat: true, ..Self::default() };
        let pending = chosen.iter().filter_map(task).collect();
        let mut sampler = Sampler { case, sample, pending, seen: chosen.into_iter().collect() };
        for _ in 0..wanted * 8 {
            let Some(task) = sampler.pending.pop_front() else { break };
            sampler.open(task);
        }
        sampler.sample.is_endless = !sampler.pending.is_empty();
        sampler.finish()
    }

    /// Objects that are entries themselves, such as the links of a chain.
    pub fn of_objects(case: &Case<'a>, objects: &[ObjectIndex], count: u64, wanted: usize) -> Self {
        let chosen = spread(objects, wanted);
        let weight = count as f64 / chosen.len() as f64;
        let entry = |top| Entry { parts: [case.numbered(top), None], top, weight, near: Vec::new() };
        let sample = Self { entries: chosen.into_iter().map(entry).collect(), is_exact: true, ..Self::default() };
        Sampler { case, sample, pending: VecDeque::new(), seen: HashSet::default() }.finish()
    }

    pub fn count(&self) -> f64 {
        self.entries.iter().map(|entry| entry.weight).sum()
    }

    /// The share of the entries that pass, from 0 to 1.
    pub fn share(&self, test: impl Fn(&Entry<'a>) -> bool) -> f64 {
        self.entries.iter().filter(|entry| test(entry)).map(|entry| entry.weight).sum::<f64>() / self.count().max(1.0)
    }

    /// A subject of the class that has most of the bytes, and the share of the entries that have that class.
    pub fn typical(&self, case: &Case<'a>) -> Option<(Found<'a>, f64)> {
        let mut by_class: HashMap<_, (f64, f64, Found)> = HashMap::default();
        for entry in &self.entries {
            let Some(subject) = entry.subject(case) else { continue };
            let totals = by_class.entry(case.name(subject.found.object.class)).or_insert((0.0, 0.0, subject.found));
            *totals = (totals.0 + entry.weight * subject.bytes as f64, totals.1 + entry.weight, totals.2);
        }
        let (_, (_, count, example)) =
            by_class.into_iter().max_by_key(|&(name, (bytes, ..))| (bytes as u64, stable_name(name)))?;
        Some((example, count / self.count().max(1.0)))
    }
}

impl<'a> Sampler<'_, 'a> {
    fn open(&mut self, task: Task<'a>) {
        let (case, object) = (self.case, task.found.object);
        let known = case.lookup.collection(&object).and_then(|collection| Some((case.entries(&object)?, collection)));
        if let Some((size, collection)) = known {
            return self.open_collection(task, &collection, size);
        }
        self.sample.is_flat = false;
        if object.shape != Shape::Instance {
            let mut elements = Vec::new();
            case.heap.visit_references(&object, |_, element| elements.push(element));
            let chosen = spread(&elements, task.wanted);
            let task = task.divided(elements.len() as u64, chosen.len());
            for element in chosen {
                self.take(task, [case.found(element), None], elements.len() as u64, true);
            }
        } else {
            self.open_unknown(task);
        }
    }

    fn open_collection(&mut self, task: Task<'a>, collection: &Collection<'a>, size: u64) {
        self.sample.collections.push((task.found, size));
        let is_array = collection.kind() == CollectionKind::List && collection.capacity().is_some();
        let mut items = collection.first(task.wanted * if is_array { ARRAY_WINDOW } else { WINDOW }).items;
        // Many small collections of one layout must not each give the same entry.
        let turn = (task.found.number.0.wrapping_mul(0x9E37_79B9) >> 16) as usize % items.len().max(1);
        items.rotate_left(if task.is_entry { turn } else { 0 });
        let (chosen, case) = (spread(&items, task.wanted), self.case);
        let found = |address: Option<Address>| case.found(address?);
        for item in &chosen {
            self.take(task.divided(size, chosen.len()), [found(item.key), found(item.value)], size, false);
        }
    }

    /// Without a description, whatever lies beyond the container's own classes counts as an entry.
    fn open_unknown(&mut self, task: Task<'a>) {
        let (case, mut is_bare) = (self.case, true);
        for child in case.references(&task.found.object).iter().filter_map(|edge| case.found(edge.target)) {
            let is_part = match task.is_entry {
                true => case.retention.dominator(child.number) == Some(task.found.number),
                false => case.is_within(child.number, task.top),
            };
            if case.code.is_carrier(&child.object) {
                if is_part && self.seen.insert(child.number) {
                    self.pending.push_back(Task { found: child, ..task });
                    is_bare = false;
                }
            } else if is_part || (task.is_entry && !case.code.is_hub(&child.object)) {
                self.add(task, [Some(child), None]);
                is_bare = false;
            }
        }
        self.sample.is_exact &= !task.is_entry;
        if is_bare && task.is_entry {
            self.add(task, [Some(task.found), None]);
        }
    }

    /// An entry that is a collection gives way to its own entries.
    fn take(&mut self, task: Task<'a>, parts: [Option<Found<'a>>; 2], siblings: u64, is_in_array: bool) {
        let case = self.case;
        let is_container = |inner: &Found<'a>| match case.entries(&inner.object) {
            Some(size) => size > 0 && case.heap.find_field(inner.object.class, "this$0").is_none(),
            None if inner.object.length().is_some() => siblings < CROWD && case.code.is_carrier(&inner.object),
            None => {
                is_in_array
                    && case.code.is_carrier(&inner.object)
                    && self.sample.collections.is_empty()
                    && task.found.number != task.top
            }
        };
        let inner = parts[1].or(parts[0]).filter(is_container);
        match inner.filter(|inner| self.seen.insert(inner.number)) {
            Some(inner) => {
                self.sample.is_flat = false;
                self.sample.is_exact &= task.weight < 1.001;
                self.pending.push_back(Task { found: inner, is_entry: task.is_entry || siblings >= CROWD, ..task });
            }
            None => self.add(task, parts),
        }
    }

    fn add(&mut self, task: Task<'a>, parts: [Option<Found<'a>>; 2]) {
        self.sample.entries.push(Entry { parts, top: task.top, weight: task.weight, near: Vec::new() });
    }

    fn finish(mut self) -> Sample<'a> {
        let mut uses: HashMap<ObjectIndex, usize> = HashMap::default();
        for entry in &mut self.sample.entries {
            entry.near = near(self.case, entry.parts);
            entry.near.iter().for_each(|near| *uses.entry(near.found.number).or_default() += 1);
        }
        let most = (self.sample.entries.len() / 64).max(1);
        self.sample.entries.iter_mut().for_each(|entry| entry.near.retain(|near| uses[&near.found.number] <= most));
        self.sample
    }
}

impl Task<'_> {
    fn divided(self, size: u64, chosen: usize) -> Self {
        Self { weight: self.weight * size as f64 / chosen as f64, wanted: (self.wanted / chosen.max(1)).max(1), ..self }
    }
}
