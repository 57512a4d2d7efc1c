//! Finds common dominators in the core, by jump pointers (Myers, 1983), with which any climb takes O(log n) steps.

use std::hint::select_unpredictable;

use super::depth_first::VIRTUAL_ROOT;
use super::semi_nca::CoreTree;
use crate::error::Result;
use crate::index::Store;

/// For each preorder number: that of the immediate dominator, and that of one further up.
#[derive(Clone, Copy)]
pub(super) struct Ancestors<'a>(&'a [[u32; 2]]);

impl<'a> Ancestors<'a> {
    /// They live in the tree's spare array.
    pub fn new(store: &Store, CoreTree { dominators, spare }: &'a mut CoreTree) -> Result<Self> {
        let steps: &mut [[u32; 2]] = bytemuck::cast_slice_mut(&mut spare[..2 * dominators.len()]);
        // A jump of rank r goes up 2^r - 1 levels.
        let mut ranks = store.zeroed::<u8>(steps.len())?;
        let phase = store.monitor().phase(super::LINKING, steps.len() as u64);
        steps[VIRTUAL_ROOT as usize] = [VIRTUAL_ROOT; 2];
        for (node, &dominator) in dominators.iter().enumerate().skip(1) {
            phase.pass(node)?;
            let (rank, jump) = (ranks[dominator as usize], steps[dominator as usize][1] as usize);
            let is_pair = rank == ranks[jump];
            ranks[node] = select_unpredictable(is_pair, rank + 1, 1);
            steps[node] = [dominator, select_unpredictable(is_pair, steps[jump][1], dominator)];
        }
        Ok(Self(steps))
    }

    /// A node counts as its own dominator here. An ancestor is lower than its descendants, so the higher node climbs.
    #[inline]
    pub fn nearest_common(self, [one, other]: [u32; 2]) -> u32 {
        let (mut low, mut high) = (one.min(other), one.max(other));
        while high != low {
            let [dominator, jump] = self.0[high as usize];
            let next = if jump >= low { jump } else { dominator };
            (low, high) = (low.min(next), low.max(next));
        }
        low
    }
}
