//! Visits the items of a trie: a tree whose nodes have items and other nodes, as persistent collections are.

use super::Item;
use super::path::{Path, reference};
use super::shapes::Branch;
use super::walk::Walk;
use crate::heap::{Address, Object};

/// Colliding keys can form a list of nodes. A deeper trie is taken for a loop.
const MAX_DEPTH: u32 = 10_000;
/// A trie may have one node in several places, so its size is bounded by this many places for each object of the heap.
const PLACES_PER_OBJECT: usize = 64;

enum Task<'d, 'a> {
    Node(Object<'a>),
    /// An array that a branch leads to.
    Array(&'d Branch, Object<'a>),
    Item(Item),
}

impl<'a> Walk<'_, 'a> {
    pub(super) fn trie(&mut self, branches: &[Branch]) -> Option<()> {
        let collection = self.collection;
        let mut found = Vec::new();
        for branch in branches.iter().filter(|branch| branch.of.is_empty()) {
            self.branch(branch, &collection.object, &mut found)?;
        }
        if branches.iter().all(|branch| !branch.of.is_empty()) {
            found.push(Task::Node(collection.object));
        }
        let mut allowance = self.lookup.index_end().saturating_mul(PLACES_PER_OBJECT);
        let mut tasks: Vec<_> = found.drain(..).rev().map(|task| (task, 0)).collect();
        while let Some((task, depth)) = tasks.pop().filter(|_| !self.is_full()) {
            match task {
                Task::Item(item) => self.add(item),
                Task::Array(branch, array) => {
                    allowance = allowance.checked_sub(array.length()? as usize)?;
                    self.slots(branch, &array, &mut found)?;
                }
                Task::Node(node) => {
                    allowance = allowance.checked_sub(1).filter(|_| depth < MAX_DEPTH)?;
                    for position in collection.binding.branches.positions(self.lookup.heap(), node.class) {
                        self.branch(&branches[position], &node, &mut found)?;
                    }
                }
            }
            tasks.extend(found.drain(..).rev().map(|task| (task, depth + 1)));
        }
        Some(())
    }

    fn branch<'d>(&self, branch: &'d Branch, node: &Object<'a>, found: &mut Vec<Task<'d, 'a>>) -> Option<()> {
        let lookup = self.lookup;
        if !branch.only_if.as_ref().map_or(Some(true), |path| path.read(lookup, node)?.boolean())? {
            return Some(());
        }
        if branch.at.is_empty() && branch.has_entries() {
            found.push(Task::Item(self.entry(branch, node)?));
        }
        for path in &branch.at {
            let Some(address) = path.reference(lookup, node)? else { continue };
            let target = lookup.object(address)?;
            found.push(match target.length() {
                Some(_) => Task::Array(branch, target),
                None => Task::Node(self.is_node(&target).then_some(target)?),
            });
        }
        Some(())
    }

    fn slots<'d>(&self, branch: &'d Branch, array: &Object<'a>, found: &mut Vec<Task<'d, 'a>>) -> Option<()> {
        let (lookup, heap) = (self.lookup, self.lookup.heap());
        let has_arrays = heap.class(array.class).name.ends_with("[][]");
        let mut slots = heap.elements(array, 0..heap.readable_length(array)?);
        // The nulls after a child node are the places for further ones.
        let mut skips_null = branch.sparse || has_arrays;
        while let Some(slot) = slots.next() {
            let slot: Option<Address> = reference(slot)?;
            match slot.and_then(|address| lookup.object(address)) {
                None if slot.is_none() && skips_null => {}
                object if has_arrays => found.push(Task::Array(branch, object?)),
                object if branch.has_entries() => found.push(Task::Item(self.entry(branch, &object?)?)),
                Some(node) if self.is_node(&node) => {
                    skips_null = true;
                    found.push(Task::Node(node));
                }
                // What the snapshot lacks may be a node.
                None if slot.is_some() => return None,
                _ => {
                    let value = if self.collection.is_map() { reference(slots.next()?)? } else { None };
                    found.push(Task::Item(Item { key: slot, value, node: None }));
                }
            }
        }
        Some(())
    }

    fn is_node(&self, object: &Object) -> bool {
        self.collection.binding.branches.positions(self.lookup.heap(), object.class).next().is_some()
    }

    fn entry(&self, branch: &Branch, node: &Object) -> Option<Item> {
        let read = |path: &Option<Path>| path.as_ref().map_or(Some(None), |path| path.reference(self.lookup, node));
        Some(Item { key: read(&branch.key)?, value: read(&branch.value)?, node: None })
    }
}
