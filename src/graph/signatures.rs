//! Paths without addresses, indexes and repeats, so that objects held in the same way get the same text.
//!
//! An object's signature is its parent's and one more step, and is remembered. No signature has more than a fixed
//! number of steps. So all the nodes of a list, however long and mixed, take time in proportion to their number.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::path_text::{ARROW, Detail, MAX_PERIOD};
use super::paths::Paths;
use super::scratch::Stack;
use super::{Graph, Step, Strength, Via};
use crate::error::Result;
use crate::heap::{FieldSlot, ObjectIndex};
use crate::index::{FlatMut, Lazy};

/// The prefix without steps, which is that of a root.
const EMPTY: u32 = 0;
/// The step that stands for those that are left out.
const GAP: u32 = 0;
/// A prefix of so many steps ends in a gap.
const MAX_STEPS: usize = 64;

#[derive(Default)]
pub(super) struct SharedSignatures(Lazy<Mutex<Signatures>>);

struct Signatures {
    /// The prefix of steps that leads to each object. `EMPTY` also means that they are not known yet.
    leading_to: FlatMut<u32>,
    unknown: Stack<u32>,
    prefixes: Prefixes,
}

/// A step repeats another that has the same key.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Key {
    /// The nodes of a list may be of many classes that inherit one link.
    Field(FieldSlot, Strength),
    /// The step's own number.
    Other(u32),
}

/// A sequence of steps, as a shorter one and a last step.
#[derive(Clone, Copy)]
struct Prefix {
    number: u32,
    shorter: u32,
    step: u32,
    is_repeat: bool,
}

struct Prefixes {
    /// Prefix `n` is at `n - 1`.
    nodes: Vec<Prefix>,
    /// Maps a prefix and a step to the prefix that they make.
    numbers: HashMap<(u32, u32), u32>,
    steps: Vec<(Arc<str>, Key)>,
    step_numbers: HashMap<Arc<str>, u32>,
}

impl Prefixes {
    fn new() -> Self {
        let steps = vec![("...".into(), Key::Other(GAP))];
        Self { nodes: Vec::new(), numbers: HashMap::default(), steps, step_numbers: HashMap::default() }
    }

    /// The prefix, and then each shorter one.
    fn backwards(&self, prefix: u32) -> impl Iterator<Item = Prefix> {
        let node = |prefix: u32| Some(self.nodes[prefix.checked_sub(1)? as usize]);
        std::iter::successors(node(prefix), move |prefix| node(prefix.shorter))
    }

    fn ends_in_gap(&self, prefix: u32) -> bool {
        self.backwards(prefix).next().is_some_and(|last| last.step == GAP)
    }

    fn step_number(&mut self, text: &str, step: &Step) -> u32 {
        self.step_numbers.get(text).copied().unwrap_or_else(|| {
            let (text, number) = (Arc::<str>::from(text), self.steps.len() as u32);
            let key = match step.onward.filter(|_| step.root.is_none()).map(|edge| (edge.via, edge.strength)) {
                Some((Via::Field(slot), strength)) => Key::Field(slot, strength),
                _ => Key::Other(number),
            };
            self.steps.push((text.clone(), key));
            self.step_numbers.insert(text, number);
            number
        })
    }

    fn extend(&mut self, prefix: u32, step: u32) -> u32 {
        if let Some(&known) = self.numbers.get(&(prefix, step)) {
            return known;
        }
        let longer = self.work_out(prefix, step);
        self.numbers.insert((prefix, step), longer);
        longer
    }

    /// A step that the prefix has not had yet is always kept, as long as there is room.
    fn work_out(&mut self, prefix: u32, step: u32) -> u32 {
        if step == GAP {
            return if self.ends_in_gap(prefix) { prefix } else { self.push(prefix, GAP, false) };
        }
        let earlier: Vec<Prefix> = self.backwards(prefix).collect();
        let key = self.steps[step as usize].1;
        let same = earlier.iter().position(|other| self.steps[other.step as usize].1 == key);
        let repeats = earlier.iter().take_while(|other| other.is_repeat).count();
        match same {
            // The path has gone round a loop that showed nothing new.
            Some(same) if same <= repeats => earlier[same].number,
            Some(_) if self.ends_in_gap(prefix) => prefix,
            // The path wanders among the same steps in no order, which would give each object a text of its own.
            Some(_) if repeats + 1 >= MAX_PERIOD => self.extend(earlier[repeats].number, GAP),
            _ if earlier.len() + 1 >= MAX_STEPS => self.extend(prefix, GAP),
            _ => self.push(prefix, step, same.is_some()),
        }
    }

    fn push(&mut self, shorter: u32, step: u32, is_repeat: bool) -> u32 {
        let number = self.nodes.len() as u32 + 1;
        self.nodes.push(Prefix { number, shorter, step, is_repeat });
        number
    }

    fn text(&self, prefix: u32, last: &str) -> String {
        let mut steps = vec![last];
        steps.extend(self.backwards(prefix).map(|prefix| &*self.steps[prefix.step as usize].0));
        steps.reverse();
        steps.join(ARROW)
    }
}

impl Graph<'_> {
    /// The signature of each object, or `None` if no path leads to it.
    pub fn signatures(&self, paths: &Paths, objects: &[Option<ObjectIndex>]) -> Result<Vec<Option<String>>> {
        let signatures = paths.signatures.0.get_or_build(|| {
            Ok(Mutex::new(Signatures {
                leading_to: self.store().zeroed(self.lookup.index_end())?,
                unknown: Stack::new(self.store(), self.lookup.index_end())?,
                prefixes: Prefixes::new(),
            }))
        })?;
        let mut signatures = signatures.lock();
        let reached = objects.iter().map(|object| object.filter(|&object| paths.reaches(object)));
        reached.map(|object| object.map_or(Ok(None), |object| self.signature(paths, &mut signatures, object))).collect()
    }

    fn signature(&self, paths: &Paths, known: &mut Signatures, end: ObjectIndex) -> Result<Option<String>> {
        let Signatures { leading_to, unknown, prefixes } = known;
        unknown.truncate(0);
        let mut source = end;
        while let Some(parent) = paths.parent(source).filter(|_| leading_to[source.index()] == EMPTY) {
            unknown.push(source.0);
            source = parent;
        }
        let (mut text, Some(mut object)) = (String::new(), self.lookup.numbered(source)) else { return Ok(None) };
        while let Some(number) = unknown.pop().map(ObjectIndex) {
            self.heap().monitor().check()?;
            let Some(target) = self.lookup.numbered(number) else { return Ok(None) };
            let step = self.step(paths, source, object, Some(target.address))?;
            self.write_step(&mut text, &step, Detail::Signature);
            let step = prefixes.step_number(&text, &step);
            leading_to[number.index()] = prefixes.extend(leading_to[source.index()], step);
            (source, object) = (number, target);
            text.clear();
        }
        // The object's direct holder is never left out.
        let prefix = leading_to[end.index()];
        for step in self.last_steps(paths, end, if prefixes.ends_in_gap(prefix) { 2 } else { 1 })?.iter().flatten() {
            text += if text.is_empty() { "" } else { ARROW };
            self.write_step(&mut text, step, Detail::Signature);
        }
        Ok(Some(prefixes.text(prefix, &text)))
    }
}
