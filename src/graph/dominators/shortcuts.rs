//! A short search from all roots at once, which spares the solver millions of edges and changes no dominator.
//!
//! Where the searches from two roots meet, no node is on every path, so that node is as good as a root. Edges to it
//! can be dropped, and so can all but one of those to any node that the trees of two roots share. Every object refers
//! to its class, so it pays to reach the class objects first, through their loaders.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::Start;
use crate::graph::links::LinkView;

/// The search visits one node in so many, and `LEAST_VISITS` more.
const VISITED_SHARE: usize = 256;
const LEAST_VISITS: usize = 1 << 14;
/// So much of a row is read, or one large array would use up the search.
const ROW_SAMPLE: usize = 256;

#[derive(Clone, Copy)]
struct Visit {
    node: u32,
    /// The positions of the visit that led here, and of the root's.
    parent: usize,
    root: usize,
    is_top: bool,
}

/// The roots, and further nodes that no other dominates. Those that lead to most hubs come first.
pub(super) fn tops(links: LinkView, start: &Start) -> Vec<u32> {
    let most = links.starts.len() / VISITED_SHARE + LEAST_VISITS;
    if start.all_roots().count() >= most {
        return start.roots.to_vec();
    }
    let at_root = |(root, &node): (usize, &u32)| Visit { node, parent: root, root, is_top: true };
    let mut visits = Vec::from_iter(start.roots.iter().enumerate().map(at_root));
    // The search does not enter a class-held root, which has no visit.
    let mut positions: HashMap<u32, Option<usize>> = start.class_held.iter().map(|&node| (node, None)).collect();
    positions.extend(visits.iter().map(|visit| (visit.node, Some(visit.root))));
    let mut next = 0;
    while let Some(&Visit { node, root, .. }) = visits.get(next) {
        for target in start.targets(links.row(node)).take(ROW_SAMPLE) {
            match positions.get(&target) {
                Some(&Some(known)) => visits[known].is_top |= visits[known].root != root,
                None if visits.len() < most => {
                    positions.insert(target, Some(visits.len()));
                    visits.push(Visit { node: target, parent: next, root, is_top: false });
                }
                _ => {}
            }
        }
        next += 1;
    }

    // Each visit hands the hubs at and below it up to the nearest top.
    let (mut hubs_below, mut is_hub) = (vec![0u32; visits.len()], vec![false; visits.len()]);
    start.hubs.iter().filter_map(|hub| *positions.get(hub)?).for_each(|hub| is_hub[hub] = true);
    for (at, visit) in visits.iter().enumerate().rev().filter(|(_, visit)| !visit.is_top) {
        hubs_below[visit.parent] += hubs_below[at] + u32::from(is_hub[at]);
    }
    let mut tops = Vec::from_iter((0..visits.len()).filter(|&at| visits[at].is_top));
    tops.sort_by_key(|&top| Reverse(hubs_below[top]));
    tops.into_iter().map(|top| visits[top].node).collect()
}
