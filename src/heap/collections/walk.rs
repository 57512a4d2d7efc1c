//! Visits the items of each shape of collection, in the order in which Java iterates.

use super::description::Part;
use super::path::{Path, reference};
use super::shapes::{Buckets, Chain, Storage, Tree, Wrapper};
use super::visited::Visited;
use super::{Collection, Contents, Item};
use crate::heap::{Address, Lookup, Object, Value};

/// A key or value is unwrapped at most so many times.
const MAX_UNWRAPS: usize = 4;
/// The nodes of a longer hash table are fetched ahead, for so many buckets at a time.
const LONG_TABLE: u32 = 4096;
const FETCHED_BUCKETS: u32 = 128;

/// Its methods give `None` when the snapshot lacks something, or a link leads where it must not.
pub(super) struct Walk<'c, 'a> {
    pub collection: &'c Collection<'a>,
    pub lookup: Lookup<'a>,
    visited: Visited,
    contents: Contents,
    count: usize,
    /// `None` if items are only counted.
    limit: Option<usize>,
}

pub(super) fn contents(collection: &Collection, limit: usize) -> Contents {
    let mut contents = Walk::finished(collection, Some(limit)).contents;
    let recorded_size = || collection.number(collection.binding.description.size.as_ref()?);
    // Other collections can be caught in the middle of a change, when their size is off by one.
    let is_exact = matches!(collection.binding.description.shape, Storage::Trie(_));
    let count = contents.items.len();
    contents.is_damaged |= (count == 0 || is_exact) && count < limit && recorded_size() > Some(count as u64);
    contents
}

pub(super) fn count(collection: &Collection) -> Option<u64> {
    let walk = Walk::finished(collection, None);
    (!walk.contents.is_damaged).then_some(walk.count as u64)
}

/// The hash table, or that of each segment.
pub(super) fn tables<'a>(collection: &Collection<'a>, shape: &Buckets) -> Option<Vec<Object<'a>>> {
    let Some(segments) = &shape.segments else { return Some(Vec::from_iter(collection.follow(&shape.table)?)) };
    let (lookup, segments) = (collection.lookup, collection.follow(segments)??);
    let table = |segment| lookup.object(shape.table.reference(lookup, &lookup.object(segment)?)??);
    let segments = lookup.heap().elements(&segments, 0..lookup.heap().readable_length(&segments)?);
    segments.filter_map(|segment| segment.address()).map(table).collect()
}

impl<'c, 'a> Walk<'c, 'a> {
    fn finished(collection: &'c Collection<'a>, limit: Option<usize>) -> Self {
        let lookup = collection.lookup;
        let run = |visited| {
            let mut walk = Self { collection, lookup, visited, contents: Contents::default(), count: 0, limit };
            walk.attempt(Self::storage);
            walk
        };
        let quick = run(Visited::sampled(lookup.index_end()));
        if quick.visited.noticed_late() { run(Visited::exact()) } else { quick }
    }

    /// Damage ends this part of the walk, but not the rest.
    fn attempt(&mut self, part: impl FnOnce(&mut Self) -> Option<()>) {
        if part(self).is_none() {
            self.contents.is_damaged = true;
        }
    }

    pub fn is_full(&self) -> bool {
        self.limit.is_some_and(|limit| self.count >= limit)
    }

    fn storage(&mut self) -> Option<()> {
        match &self.collection.binding.description.shape {
            Storage::Empty => Some(()),
            Storage::Fields(fields) => self.fields(fields),
            Storage::Array(shape) => self.array(shape),
            Storage::Counters(shape) => self.counters(shape),
            Storage::Bits { at, universe } => self.bits(at, universe),
            Storage::Chain(shape) => self.chain(shape),
            Storage::Buckets(shape) => self.buckets(shape),
            Storage::Tree(shape) => self.tree(shape),
            Storage::Trie(branches) => self.trie(branches),
            Storage::Wrapper(shape) => self.wrapper(shape),
        }
    }

    fn fields(&mut self, fields: &[Path]) -> Option<()> {
        let collection = self.collection;
        for paths in fields.chunks(if collection.is_map() { 2 } else { 1 }) {
            let value = paths.get(1).map_or(Some(None), |path| collection.reference(path))?;
            self.place(Item { value, ..Item::of(collection.reference(&paths[0])?) });
        }
        Some(())
    }

    fn chain(&mut self, shape: &Chain) -> Option<()> {
        let own = Some(self.collection.object.address);
        let mut first = shape.first.as_ref().map_or(Some(own), |path| self.collection.reference(path))?;
        if let Some(rewind) = &shape.rewind {
            let mut visited = Visited::sampled(self.lookup.index_end());
            while let Some(node) = first {
                let Some(earlier) = rewind.reference(self.lookup, &self.lookup.object(node)?)? else { break };
                first = Some(visited.enter(earlier).then_some(earlier)?);
            }
        }
        // A ring may close at the collection itself.
        let unnamed = own.filter(|_| shape.first.is_some());
        let stop = shape.stop.as_ref().map_or(Some(unnamed), |path| self.collection.reference(path))?;
        self.links(first, &shape.next, stop)
    }

    fn links(&mut self, mut next: Option<Address>, link: &Path, stop: Option<Address>) -> Option<()> {
        let end = self.collection.binding.end;
        while let Some(address) = next.filter(|_| next != stop && next != end && !self.is_full()) {
            let node = self.enter(address)?;
            self.node(&node)?;
            next = link.reference(self.lookup, &node)?;
        }
        Some(())
    }

    fn buckets(&mut self, shape: &Buckets) -> Option<()> {
        if let Some(extra) = &shape.extra {
            self.place(Item::of(self.collection.reference(extra)?));
        }
        let mut tables = tables(self.collection, shape)?;
        if shape.reversed {
            tables.reverse();
        }
        for table in tables {
            self.visited.enter(table.address).then_some(())?;
            let length = self.lookup.heap().readable_length(&table)?;
            for step in 0..length {
                if self.is_full() {
                    break;
                }
                let index = if shape.reversed { length - 1 - step } else { step };
                if length > LONG_TABLE && !shape.reversed && index.is_multiple_of(FETCHED_BUCKETS) {
                    // Hashing scatters the nodes. Reading them in a batch brings them into the processor's cache.
                    let heads = self.lookup.heap().elements(&table, index..index.saturating_add(FETCHED_BUCKETS));
                    self.lookup.objects(heads.filter_map(|head| head.address().map(Some)));
                }
                self.attempt(|walk| walk.bucket(shape, &table, index));
            }
        }
        Some(())
    }

    /// Each call within this one is for a table twice as long, so calls nest at most 32 deep.
    fn bucket(&mut self, shape: &Buckets, table: &Object, index: u32) -> Option<()> {
        let lookup = self.lookup;
        let Some(head) = reference(lookup.heap().element(table, index)?)? else { return Some(()) };
        if shape.bin.is_none() && shape.forward.is_none() {
            return self.links(Some(head), &shape.next, None);
        }
        let node = lookup.object(head)?;
        let lead = |path: &Option<Path>| path.as_ref()?.reference(lookup, &node);
        let Some(doubled) = lead(&shape.forward) else {
            return self.links(lead(&shape.bin).unwrap_or(Some(head)), &shape.next, None);
        };
        let (length, doubled) = (table.length()?, lookup.object(doubled?)?);
        (doubled.length()? == length.checked_mul(2)?).then_some(())?;
        self.bucket(shape, &doubled, index)?;
        self.bucket(shape, &doubled, index + length)
    }

    fn tree(&mut self, shape: &Tree) -> Option<()> {
        let (mut next, mut ancestors) = (self.collection.reference(&shape.root)?, Vec::new());
        while !self.is_full() {
            while let Some(address) = next.take() {
                self.attempt(|walk| {
                    let node = walk.enter(address)?;
                    next = shape.left.reference(walk.lookup, &node)?;
                    ancestors.push(node);
                    Some(())
                });
            }
            let Some(node) = ancestors.pop() else { break };
            self.node(&node)?;
            next = shape.right.reference(self.lookup, &node)?;
        }
        Some(())
    }

    fn wrapper(&mut self, shape: &Wrapper) -> Option<()> {
        let collection = self.collection;
        let number = |path: &Option<Path>, unset| path.as_ref().map_or(Some(unset), |path| collection.number(path));
        let (start, count) = (number(&shape.start, 0)? as usize, number(&shape.count, u64::MAX)? as usize);
        let is_reversed = shape.reversed_if.as_ref().map_or(Some(shape.reversed), |path| collection.is_set(path))?;
        let limit = self.limit.filter(|_| !is_reversed && collection.binding.description.is_dense());
        let needed = start.saturating_add(count.min(limit.unwrap_or(usize::MAX)));
        let Contents { mut items, mut primitives, is_damaged } = collection.wrapped[0].first(needed);
        self.contents.is_damaged |= is_damaged || (shape.count.is_some() && items.len() < needed);
        if let Some(values) = collection.wrapped.get(1).map(|values| values.first(needed)) {
            (!is_damaged && !values.is_damaged && values.items.len() == items.len()).then_some(())?;
            items.iter_mut().zip(values.items).for_each(|(item, value)| item.value = value.key);
        }
        (start <= items.len()).then_some(())?;
        if !primitives.is_empty() {
            primitives.resize(items.len(), [None; 2]);
        }
        for step in start..items.len() {
            let index = if is_reversed { items.len() - 1 - (step - start) } else { step };
            let (item, view) = (items[index].swapped_if(shape.swapped), shape.view.unwrap_or(Part::Key));
            let Some(&primitives) = primitives.get(index) else {
                self.place(if collection.is_map() { item } else { Item::of(item.part(view)) });
                continue;
            };
            let [key, value] = items[index].values(primitives);
            let [key, value] = if shape.swapped { [value, key] } else { [key, value] };
            let shown = if view == Part::Key { key } else { value };
            self.place_values(if collection.is_map() { [key, value] } else { [shown, Value::Object(None)] });
        }
        Some(())
    }

    pub fn enter(&mut self, address: Address) -> Option<Object<'a>> {
        self.visited.enter(address).then(|| self.lookup.object(address))?
    }

    /// Takes what a field, an array or an inner collection holds: an item, or the node of one.
    pub fn place(&mut self, item: Item) {
        match (&self.collection.binding.description.key, item.key) {
            (None, _) => self.add(item),
            (Some(_), Some(node)) => self.attempt(|walk| walk.node(&walk.lookup.object(node)?)),
            (Some(_), None) => {}
        }
    }

    fn node(&mut self, node: &Object) -> Option<()> {
        let (lookup, description) = (self.lookup, &self.collection.binding.description);
        let read = |path: &Option<Path>| path.as_ref().map_or(Some(None), |path| path.reference(lookup, node));
        if description.only_if.as_ref().map_or(Some(true), |path| path.read(lookup, node)?.boolean())? {
            self.add(Item { key: read(&description.key)?, value: read(&description.value)?, node: Some(node.address) });
        }
        Some(())
    }

    /// The same as `place`, where the key or the value may be a primitive.
    #[inline]
    pub fn place_values(&mut self, [key, value]: [Value; 2]) {
        let item = Item { key: key.address(), value: value.address(), node: None };
        match [key, value].map(|part| reference(part).is_none().then_some(part)) {
            [None, None] => self.place(item),
            primitives => {
                let position = self.contents.items.len();
                self.add(item);
                if self.contents.items.len() > position {
                    self.contents.primitives.resize(position, [None; 2]);
                    self.contents.primitives.push(primitives);
                }
            }
        }
    }

    pub fn add(&mut self, mut item: Item) {
        let binding = self.collection.binding;
        if !binding.description.unwrap.is_empty() {
            let Some((key, value)) = self.unwrapped(item.key).zip(self.unwrapped(item.value)) else {
                self.contents.is_damaged = true;
                return;
            };
            item = Item { key, value, ..item };
        }
        // Concurrent collections also mark a dead node by making it its own content.
        let is_dead = |part| item.part(part).is_none() || item.part(part) == item.node;
        let is_absent = item.key.is_some_and(|key| binding.absent.contains(&key));
        if is_absent || binding.description.skip_null.is_some_and(is_dead) || self.is_full() {
            return;
        }
        self.count += 1;
        if self.limit.is_some() {
            let unmask = |stored: Option<Address>| stored.filter(|_| stored != binding.null);
            self.contents.items.push(Item { key: unmask(item.key), value: unmask(item.value), node: item.node });
        }
    }

    fn unwrapped(&self, mut stored: Option<Address>) -> Option<Option<Address>> {
        let (lookup, binding) = (self.lookup, self.collection.binding);
        for _ in 0..MAX_UNWRAPS {
            let Some(object) = stored.and_then(|address| lookup.object(address)) else { break };
            let Some(rule) = binding.unwraps.positions(lookup.heap(), object.class).next() else { break };
            stored = binding.description.unwrap[rule].at.reference(lookup, &object)?;
        }
        Some(stored)
    }
}
