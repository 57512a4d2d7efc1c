//! Paths without addresses, indexes and repeats, so that objects held in the same way get the same text.
//!
//! An object's signature is its parent's and one more step, and is remembered. So all the nodes of
//! a list, however long, take time in proportion to their number.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Graph;
use super::path_text::{ARROW, Detail, MAX_PERIOD};
use super::paths::Paths;
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{FlatMut, Lazy};

/// The prefix without steps, which is that of a root.
const EMPTY: u32 = 0;

#[derive(Default)]
pub(super) struct SharedSignatures(Lazy<Mutex<Signatures>>);

struct Signatures {
    /// By object: the steps that lead to it. `EMPTY` also means that they are not known yet.
    leading_to: FlatMut<u32>,
    prefixes: Prefixes,
}

/// Sequences of steps, each held as a shorter one and a last step.
#[derive(Default)]
struct Prefixes {
    /// Prefix `n` is at `n - 1`.
    nodes: Vec<(u32, u32)>,
    numbers: HashMap<(u32, u32), u32>,
    steps: Vec<Arc<str>>,
    step_numbers: HashMap<Arc<str>, u32>,
}

impl Prefixes {
    /// From the last step back: each step, and the prefix before it.
    fn backwards(&self, prefix: u32) -> impl Iterator<Item = (u32, u32)> {
        let node = |prefix: u32| Some(self.nodes[prefix.checked_sub(1)? as usize]);
        std::iter::successors(node(prefix), move |&(shorter, _)| node(shorter))
    }

    fn extend(&mut self, prefix: u32, step: &str) -> u32 {
        let step = self.step_numbers.get(step).copied().unwrap_or_else(|| {
            let (text, number) = (Arc::<str>::from(step), self.steps.len() as u32);
            self.steps.push(text.clone());
            self.step_numbers.insert(text, number);
            number
        });
        if let Some(&known) = self.numbers.get(&(prefix, step)) {
            return known;
        }
        let longer = self.without_repeat(prefix, step).unwrap_or_else(|| {
            self.nodes.push((prefix, step));
            self.nodes.len() as u32
        });
        self.numbers.insert((prefix, step), longer);
        longer
    }

    /// If the step completes a pattern for the second time in a row, the prefix that has it once.
    fn without_repeat(&self, prefix: u32, step: u32) -> Option<u32> {
        let last = std::iter::once((prefix, step)).chain(self.backwards(prefix)).take(2 * MAX_PERIOD);
        let (shorter, steps): (Vec<u32>, Vec<u32>) = last.unzip();
        let period = (1..=steps.len() / 2).find(|&period| steps[..period] == steps[period..2 * period])?;
        Some(shorter[period - 1])
    }

    fn text(&self, prefix: u32, last: &str) -> String {
        let mut steps = vec![last];
        steps.extend(self.backwards(prefix).map(|(_, step)| &*self.steps[step as usize]));
        steps.reverse();
        steps.join(ARROW)
    }
}

impl Graph<'_> {
    /// One for each object; `None` if it is unreachable.
    pub fn signatures(&self, objects: &[Option<ObjectIndex>]) -> Result<Vec<Option<String>>> {
        let paths = self.paths(None)?;
        let signatures = self.parts.signatures.0.get_or_build(|| {
            Ok(Mutex::new(Signatures {
                leading_to: self.store().zeroed(self.index_end())?,
                prefixes: Prefixes::default(),
            }))
        })?;
        let mut signatures = signatures.lock();
        let reachable = objects.iter().map(|object| object.filter(|&object| paths.strength(object).is_some()));
        reachable
            .map(|object| object.map_or(Ok(None), |object| self.signature(&paths, &mut signatures, object)))
            .collect()
    }

    fn signature(&self, paths: &Paths, known: &mut Signatures, end: ObjectIndex) -> Result<Option<String>> {
        let mut unknown = Vec::new();
        let mut source = end;
        while let Some(parent) = paths.parent(source).filter(|_| known.leading_to[source.index()] == EMPTY) {
            unknown.push(source);
            source = parent;
        }
        let (mut text, Some(mut object)) = (String::new(), self.numbered(source)) else { return Ok(None) };
        while let Some(number) = unknown.pop() {
            self.monitor().check()?;
            let Some(target) = self.numbered(number) else { return Ok(None) };
            self.write_step(&mut text, &self.step(paths, source, object, Some(target.address))?, Detail::Signature);
            known.leading_to[number.index()] = known.prefixes.extend(known.leading_to[source.index()], &text);
            (source, object) = (number, target);
            text.clear();
        }
        self.write_step(&mut text, &self.step(paths, end, object, None)?, Detail::Signature);
        Ok(Some(known.prefixes.text(known.leading_to[end.index()], &text)))
    }
}
