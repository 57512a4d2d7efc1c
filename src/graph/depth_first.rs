//! The depth-first search that dominators start from: preorder numbers, the search tree, and the non-tree edges.
//!
//! A virtual root, with the preorder number 0, has an edge to each root. The reachable objects are numbered from 1.

use super::Strength;
use super::levels::Level;
use super::links::{NO_ROW, Row};
use super::scratch::{Marks, Stack};
use crate::error::Result;
use crate::index::{FlatMut, Pages, Store, prefetch};

pub(super) const VIRTUAL_ROOT: u32 = 0;
/// So many entries of four bytes fill a cache line.
const CACHE_LINE: u32 = 16;
const BATCH: usize = 256;

/// Where the search starts, and what it follows.
pub(super) struct Start<'a> {
    /// No object may be here twice, or also in `class_held`.
    pub roots: &'a [u32],
    /// Further roots. What only they lead to takes nothing from the objects in `parts_of_classes`.
    pub class_held: &'a [u32],
    pub parts_of_classes: Option<Marks>,
    /// If only strong references are to be followed, this is the most weaker ones that there can be.
    pub most_referents: Option<usize>,
}

impl<'a> Start<'a> {
    pub fn plain(roots: &'a [u32]) -> Self {
        Self { roots, class_held: &[], parts_of_classes: None, most_referents: None }
    }
}

pub(super) struct Search {
    /// The preorder number of each object in `seen`. Any other object still has the start of its row here.
    pub preorders: FlatMut<u32>,
    pub seen: Marks,
    /// The parent in the search tree, by preorder number and as one.
    pub parents: FlatMut<u32>,
    /// The edges that are not in the search tree, as the preorder numbers of target and source.
    pub non_tree_edges: Stack<[u32; 2]>,
    /// The references that were too weak to follow, unless their target had been seen.
    pub referents: Stack<Referent>,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Referent {
    pub source_preorder: u32,
    pub target: u32,
    level: u32,
}

impl Referent {
    /// The level of the paths that end with this reference.
    pub fn level(&self) -> Level {
        Level(self.level as u8)
    }
}

/// `preorders` arrives with the start of each object's row. A start is read once, and the preorder number replaces it.
pub(super) fn search(store: &Store, mut preorders: FlatMut<u32>, entries: &[u32], start: &Start) -> Result<Search> {
    let count = preorders.len();
    let mut parents = store.zeroed::<u32>(count + 1)?;
    let mut referents = Stack::new(store, start.most_referents.unwrap_or(0))?;
    let mut non_tree_edges = NonTreeEdges {
        list: Stack::new(store, entries.len())?,
        translated: 0,
        under_virtual_root: Marks::new(store, count)?,
        spared: None,
    };
    // The search keeps just one thread busy, so another gets its memory ready: no more than it is likely to use.
    let likely_edges = entries.len().saturating_sub(count).min(count / 2);
    let pages = [parents.pages(count), non_tree_edges.list.pages(likely_edges)];
    let (outcome, ()) = rayon::join(
        || descend(store, &mut preorders, entries, start, &mut parents, &mut non_tree_edges, &mut referents),
        || Pages::populate(&pages),
    );
    let (last_preorder, seen) = outcome?;
    parents.truncate(last_preorder as usize + 1);
    Ok(Search { preorders, seen, parents, non_tree_edges: non_tree_edges.list, referents })
}

/// Returns the last preorder number, and the objects that have one.
fn descend<'a>(
    store: &Store,
    preorders: &mut [u32],
    entries: &[u32],
    start: &'a Start,
    parents: &mut [u32],
    non_tree_edges: &mut NonTreeEdges<'a>,
    referents: &mut Stack<Referent>,
) -> Result<(u32, Marks)> {
    let phase = store.monitor().phase("Following references", preorders.len() as u64);
    let (mut unfinished, mut seen) =
        (Stack::<[u32; 2]>::new(store, preorders.len())?, Marks::new(store, preorders.len())?);
    let (roots, defers) = (start.roots.iter().chain(start.class_held), start.most_referents.is_some());
    for &root in roots.clone() {
        seen.insert(root);
        non_tree_edges.under_virtual_root.insert(root);
    }
    let mut last_preorder = VIRTUAL_ROOT;
    for (nth, &root) in roots.enumerate() {
        last_preorder += 1;
        if nth == start.roots.len() {
            non_tree_edges.spared = start.parts_of_classes.as_ref().map(|parts| (parts, last_preorder));
        }
        phase.pass(last_preorder as usize)?;
        let (root_preorder, mut preorder) = (last_preorder, last_preorder);
        let mut row = Row { entries, at: std::mem::replace(&mut preorders[root as usize], preorder) };
        loop {
            let Some((target, strength)) = row.next() else {
                let Some(resumed) = unfinished.pop() else { break };
                [preorder, row.at] = resumed;
                row.distant().into_iter().for_each(|target| prefetch_visit(target, preorders, &seen));
                continue;
            };
            if strength != Strength::Strong && defers {
                if !seen.contains(target) {
                    let level = Level::STRONG.through(strength).0.into();
                    referents.push(Referent { source_preorder: preorder, target, level });
                }
            } else if seen.insert(target) {
                if row.at != NO_ROW {
                    unfinished.push([preorder, row.at]);
                }
                last_preorder += 1;
                phase.pass(last_preorder as usize)?;
                parents[last_preorder as usize] = preorder;
                preorder = last_preorder;
                row.at = std::mem::replace(&mut preorders[target as usize], preorder);
                // Objects that refer to each other mostly lie close together.
                prefetch(entries, row.at.wrapping_add(CACHE_LINE));
                prefetch(preorders, target + CACHE_LINE);
                row.upcoming().for_each(|target| prefetch_visit(target, preorders, &seen));
            } else {
                non_tree_edges.add(target, preorder, preorders, root_preorder);
            }
        }
        non_tree_edges.translate_targets(preorders, root_preorder);
    }
    Ok((last_preorder, seen))
}

#[inline(always)]
fn prefetch_visit(object: u32, preorders: &[u32], seen: &Marks) {
    prefetch(preorders, object);
    seen.prefetch(object);
}

/// Collects the non-tree edges. The preorder numbers of their targets are fetched in batches, so that the search does
/// not wait for memory.
///
/// Many edges need not be kept. An edge into the tree of an earlier root shows that two roots reach its target by paths
/// with no other object in common. The target's semidominator is then the virtual root, and none is lower. So that
/// edge is kept as one from the virtual root, and later edges to the same target are dropped, as are edges to roots.
struct NonTreeEdges<'a> {
    list: Stack<[u32; 2]>,
    /// From this position on, the targets in the list are still object numbers.
    translated: usize,
    /// The objects that only the virtual root dominates, so that further edges to them change nothing.
    under_virtual_root: Marks,
    /// References to these objects do not count, if their preorder number is below this one.
    spared: Option<(&'a Marks, u32)>,
}

impl NonTreeEdges<'_> {
    #[inline(always)]
    fn add(&mut self, target: u32, source_preorder: u32, preorders: &[u32], root_preorder: u32) {
        self.list.push([target, source_preorder]);
        if self.list.items().len() - self.translated == BATCH {
            self.translate_targets(preorders, root_preorder);
        }
    }

    #[inline(never)]
    fn translate_targets(&mut self, preorders: &[u32], root_preorder: u32) {
        let batch = &mut self.list.items_mut()[self.translated..];
        for &[target, _] in &*batch {
            prefetch(preorders, target);
            self.under_virtual_root.prefetch(target);
        }
        let mut kept = 0;
        for at in 0..batch.len() {
            let [target, source_preorder] = batch[at];
            let target_preorder = preorders[target as usize];
            let is_spared = self.spared.is_some_and(|(spared, end)| target_preorder < end && spared.contains(target));
            let is_wanted = !self.under_virtual_root.contains(target) & !is_spared;
            let has_two_roots = target_preorder < root_preorder;
            if is_wanted & has_two_roots {
                self.under_virtual_root.insert(target);
            }
            batch[kept] = [target_preorder, if has_two_roots { VIRTUAL_ROOT } else { source_preorder }];
            kept += usize::from(is_wanted);
        }
        self.translated += kept;
        self.list.truncate(self.translated);
    }
}
