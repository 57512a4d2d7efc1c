//! What each class as a whole retains.

use rayon::prelude::*;

use super::grouping::group_pairs;
use super::scratch::Stack;
use super::{Graph, Part};
use crate::error::Result;

impl<'a> Graph<'a> {
    /// For each class, the bytes that would be freed if all its instances went.
    pub fn retained_totals(&self) -> Result<&'a [u64]> {
        self.warn_of_missing_roots()?;
        Ok(self
            .part(&self.parts.retained_totals, |graph| graph.store().record("freed", || graph.sum_retained_sets()))?)
    }

    fn sum_retained_sets(&self) -> Result<Vec<u64>> {
        // The workers below must find these parts built.
        self.prepare(&Part::RetainedSets)?;
        let mut ends = self.store().zeroed::<u32>(self.heap().classes().len())?;
        let outermost = self.outermost_instances()?;
        let mut positions = self.store().zeroed::<u32>(outermost.len())?;
        group_pairs(self.store(), outermost.items(), ends.shared(), positions.shared(), "Sorting by class")?;
        drop(outermost);
        let phase = self.heap().monitor().phase("Summing by class", positions.len() as u64);
        let sum = |class: usize| {
            let instances =
                &positions[class.checked_sub(1).map_or(0, |before| ends[before]) as usize..ends[class] as usize];
            phase.advance(instances.len() as u64)?;
            self.freed_bytes(instances.iter().copied())
        };
        (0..ends.len()).into_par_iter().with_max_len(1).map(sum).collect()
    }

    /// The class, and the position in the tree, of each object that no other instance of its class dominates.
    fn outermost_instances(&self) -> Result<Stack<[u32; 2]>> {
        let (lookup, tree, classes) = (self.lookup, self.tree()?, self.object_classes()?);
        let phase = self.heap().monitor().phase("Grouping by class", lookup.index_end() as u64);
        let (mut outermost, mut covered) =
            (Stack::new(self.store(), tree.end())?, vec![0; self.heap().classes().len()]);
        for (object, span) in tree.preorder() {
            phase.pass(span.start as usize)?;
            let class = classes.of(object).0;
            if span.start >= covered[class as usize] {
                covered[class as usize] = span.end;
                outermost.push([class, span.start]);
            }
        }
        Ok(outermost)
    }
}
