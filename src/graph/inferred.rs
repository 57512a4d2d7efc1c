//! Makes up for roots that a snapshot does not record.

use super::gaps::Gap;
use super::links::LinkView;
use super::rows::Order;
use super::scratch::{Marks, Stack};
use super::{Graph, RetentionRule};
use crate::error::Result;
use crate::heap::{Address, RootKind};
use crate::index::{Bytes, FlatMut};
use crate::monitor::Phase;

impl Graph<'_> {
    /// The strong roots, with the recorded ones among them; the class-held ones; and the unknown ones.
    pub(super) fn infer_roots(&self, mut strong: Vec<u32>) -> Result<[Bytes; 3]> {
        let gap = self.gap_to_fill()?;
        if !self.heap().roots().iter().any(|root| root.kind == RootKind::StickyClass) {
            strong.extend(self.numbers(self.classes_and_threads(matches!(gap, Some(Gap::Partial | Gap::NoRoots)))?));
        }
        strong.sort_unstable();
        strong.dedup();
        let mut class_held: Vec<u32> = self.numbers(self.rules()?.class_held().iter().copied()).collect();
        class_held.retain(|root| strong.binary_search(root).is_err());
        class_held.sort_unstable();
        class_held.dedup();
        let rest = gap.map(|_| self.sources_beyond(&[&strong[..], &class_held].concat())).transpose()?;
        let rest = rest.as_ref().map_or(&[][..], Stack::items);
        // In a format without roots, these stand in for the stacks. To call them unknown would leave nothing to judge.
        let is_trusted = gap == Some(Gap::NoRoots) || self.rule() == RetentionRule::Mat;
        let (trusted, unknown) = rest.split_at(if is_trusted { rest.len() } else { 0 });
        Ok([self.sorted(&strong, trusted)?, self.sorted(&class_held, &[])?, self.sorted(unknown, &[])?])
    }

    fn numbers(&self, addresses: impl IntoIterator<Item = Address>) -> impl Iterator<Item = u32> {
        addresses.into_iter().filter_map(|address| Some(self.lookup.index_of(address)?.0))
    }

    fn sorted(&self, some: &[u32], more: &[u32]) -> Result<Bytes> {
        let mut all: FlatMut<u32> = self.store().zeroed(some.len() + more.len())?;
        all.iter_mut().zip(some.iter().chain(more)).for_each(|(slot, &root)| *slot = root);
        all.sort_unstable();
        Ok(all.freeze())
    }

    /// A snapshot that is otherwise whole needs only the classes that are never unloaded.
    fn classes_and_threads(&self, takes_all: bool) -> Result<Vec<Address>> {
        let classes = self.heap().classes().map(|(_, class)| class);
        let classes = classes.filter(|class| takes_all || (class.loader.is_none() && class.element.is_none()));
        let mut roots: Vec<_> = classes.filter_map(|class| class.address).collect();
        if takes_all {
            let threads =
                self.heap().par_scan("Reading threads", &self.heap().subtypes("java.lang.Thread"), |threads| {
                    threads.iter().map(|thread| thread.address).collect::<Vec<_>>()
                })?;
            roots.extend(threads.into_iter().flatten());
        }
        Ok(roots)
    }

    /// The fewest further roots that reach everything: each object that nothing points to, and one
    /// member of each cycle that nothing else points to.
    fn sources_beyond(&self, known: &[u32]) -> Result<Stack<u32>> {
        let (all, count) = (self.collect_links(Order::OfElements, |_, _, _| true)?, self.lookup.index_end());
        let links = all.view();
        let phase = self.heap().monitor().phase("Inferring roots", 2 * count as u64);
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
    links: LinkView<'a>,
    reached: Marks,
    pending: Stack<u32>,
    steps: usize,
}

impl Flood<'_> {
    /// Marks all that `start` leads to. Returns false if `start` was marked already.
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
