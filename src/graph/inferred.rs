//! Makes up for roots that a snapshot does not record.

use super::Graph;
use super::links::Links;
use super::roots::{has_class_roots, is_incomplete};
use super::scratch::{Marks, Stack};
use crate::error::Result;
use crate::index::FlatMut;
use crate::monitor::Phase;

impl Graph<'_> {
    pub(super) fn infer_roots(&self, recorded: Vec<u32>) -> Result<FlatMut<u32>> {
        let mut likely = if has_class_roots(self) { Vec::new() } else { self.classes_and_threads()? };
        likely.retain(|root| recorded.binary_search(root).is_err());
        likely.sort_unstable();
        likely.dedup();
        let sources =
            is_incomplete(self).then(|| self.sources_beyond(&[&recorded[..], &likely].concat())).transpose()?;
        let sources = sources.as_ref().map_or(&[][..], Stack::items);
        let mut roots = self.store().zeroed(likely.len() + sources.len())?;
        roots.iter_mut().zip(likely.iter().chain(sources)).for_each(|(slot, &root)| *slot = root);
        Ok(roots)
    }

    /// A snapshot that is otherwise whole needs only the classes that are never unloaded.
    fn classes_and_threads(&self) -> Result<Vec<u32>> {
        let (lookup, takes_all) = (self.lookup, is_incomplete(self));
        let classes = lookup.classes().map(|(_, class)| class);
        let classes = classes.filter(|class| takes_all || (class.loader.is_none() && class.element.is_none()));
        let mut roots: Vec<_> = classes.filter_map(|class| class.address).collect();
        if takes_all {
            let threads = lookup.par_scan("Reading threads", &lookup.subtypes("java.lang.Thread"), |threads| {
                threads.iter().map(|thread| thread.address).collect::<Vec<_>>()
            })?;
            roots.extend(threads.into_iter().flatten());
        }
        Ok(roots.into_iter().filter_map(|address| Some(lookup.index_of(address)?.0)).collect())
    }

    /// The fewest further roots that reach everything: each object that nothing points to, and one
    /// member of each cycle that nothing else points to.
    fn sources_beyond(&self, known: &[u32]) -> Result<Stack<u32>> {
        let (links, count) = (self.links()?, self.index_end());
        let phase = self.monitor().phase("Inferring roots", 2 * count as u64);
        let sweep = |candidates: &mut dyn Iterator<Item = u32>| -> Result<Stack<u32>> {
            let mut flood = Flood {
                links,
                reached: Marks::new(self.store(), count)?,
                pending: Stack::new(self.store(), count)?,
                steps: 0,
            };
            known.iter().try_for_each(|&root| flood.spread(root, &phase).map(drop))?;
            let mut needed = Stack::new(self.store(), count)?;
            for candidate in candidates {
                if flood.spread(candidate, &phase)? {
                    needed.push(candidate);
                }
            }
            Ok(needed)
        };
        // A candidate can be reached only from later ones, so going backwards weeds out the needless.
        let candidates = sweep(&mut (0..count as u32))?;
        sweep(&mut candidates.items().iter().rev().copied())
    }
}

struct Flood<'a> {
    links: &'a Links,
    reached: Marks,
    pending: Stack<u32>,
    steps: usize,
}

impl Flood<'_> {
    /// Marks all that `start` leads to. False if it was marked already.
    fn spread(&mut self, start: u32, phase: &Phase) -> Result<bool> {
        if !self.reached.insert(start) {
            return Ok(false);
        }
        self.pending.push(start);
        while let Some(object) = self.pending.pop() {
            self.steps += 1;
            phase.pass(self.steps)?;
            for target in self.links.targets(object).filter(|&target| self.reached.insert(target)) {
                self.pending.push(target);
            }
        }
        Ok(true)
    }
}
