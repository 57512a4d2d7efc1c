//! Gives the peeled nodes their dominators.
//!
//! A peeled node is on no cycle, so its dominator is the nearest common dominator of its referrers. In the reverse
//! order of peeling, a node's referrers all come before it, and each moves its dominator up as far as it must.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

use rayon::prelude::*;

use super::ancestors::Ancestors;
use super::extraction::Core;
use super::peeling::{LOOKAHEAD, Peeling};
use super::semi_nca::CoreTree;
use super::{Dominator, Start};
use crate::error::Result;
use crate::graph::links::LinkView;
use crate::graph::scratch::BLOCK;
use crate::index::{FlatMut, Store, prefetch};

/// This bit of a dominator says that only class-held roots lead to the node.
const CLASS_HELD: u32 = Dominator::SPARE_BIT;

/// Returns the dominators of all nodes. `nodes` has the node of each preorder number.
pub(super) fn attach(
    store: &Store,
    peeling: &Peeling,
    (tree, nodes): (&mut CoreTree, &[u32]),
    core: Core,
    links: LinkView,
    start: &Start,
) -> Result<FlatMut<u32>> {
    let mut result = store.zeroed::<u32>(links.starts.len())?;
    let dominators = result.shared();
    nodes.par_iter().zip(&*tree.dominators).skip(1).for_each(|(&node, &dominator)| {
        dominators[node as usize].store(Dominator::of_preorder(dominator, nodes).0, Relaxed);
    });
    let ancestors = Ancestors::new(store, tree)?;
    let phase = store.monitor().phase(super::ATTACHING, links.starts.len() as u64);
    let climber = || Climber { peeling, dominators, core: &core, nodes, ancestors, start, last: None };
    core.members.par_chunks(BLOCK).enumerate().try_for_each(|(block, nodes)| {
        let mut climber = climber();
        let members = (block * BLOCK..).zip(nodes).filter(|&(member, _)| core.search.reached.contains(member as u32));
        for (member, &node) in members {
            let held = if core.preorders[member] >= core.search.first_class_held { CLASS_HELD } else { 0 };
            let targets = start.targets(links.row(node));
            for target in targets.filter(|&target| peeling.turn(target).is_peeled()) {
                climber.add_referrer(target, Dominator::of(node).0 | held);
            }
        }
        phase.advance(nodes.len() as u64)
    })?;
    for sweep in peeling.sweeps().rev() {
        peeling.for_each_block(sweep, |nodes| {
            nodes.reverse();
            let mut climber = climber();
            for (at, &node) in nodes.iter().enumerate() {
                if let Some(&later) = nodes.get(at + LOOKAHEAD) {
                    links.row(later).upcoming().for_each(|target| prefetch(dominators, target));
                }
                let own = dominators[node as usize].load(Acquire);
                if Dominator(own) != Dominator::UNREACHED {
                    // Any target that is not peeled is a root, and stays at the top.
                    for target in start.targets(links.row(node)) {
                        climber.add_referrer(target, Dominator::of(node).0 | own & CLASS_HELD);
                    }
                }
            }
            phase.advance(nodes.len() as u64)
        })?;
    }
    Ok(result)
}

/// One thread's way up the dominator tree.
struct Climber<'a> {
    peeling: &'a Peeling,
    dominators: &'a [AtomicU32],
    core: &'a Core,
    nodes: &'a [u32],
    ancestors: Ancestors<'a>,
    start: &'a Start<'a>,
    /// The last question about the core, and its answer. Neighbours mostly ask the same.
    last: Option<([u32; 2], Dominator)>,
}

impl Climber<'_> {
    #[inline(always)]
    fn add_referrer(&mut self, target: u32, referrer: u32) {
        let slot = &self.dominators[target as usize];
        let mut known = slot.load(Acquire);
        loop {
            let merged = match Dominator(known) {
                Dominator::UNREACHED => referrer,
                Dominator::TOP => return,
                _ => self.merge(target, known, referrer),
            };
            if merged == known {
                return;
            }
            match slot.compare_exchange_weak(known, merged, AcqRel, Acquire) {
                Ok(_) => return,
                Err(newer) => known = newer,
            }
        }
    }

    fn merge(&mut self, target: u32, one: u32, other: u32) -> u32 {
        let is_spared = || self.start.parts_of_classes.as_ref().is_some_and(|parts| parts.contains(target));
        if (one ^ other) & CLASS_HELD != 0 && is_spared() {
            return if one & CLASS_HELD == 0 { one } else { other };
        }
        self.common_dominator(Dominator(one), Dominator(other)).0 | one & other & CLASS_HELD
    }

    /// A dominator is higher than what it dominates, so the lower of two nodes is the one to climb.
    fn common_dominator(&mut self, one: Dominator, other: Dominator) -> Dominator {
        let above = |node: u32| Dominator(self.dominators[node as usize].load(Acquire)).node();
        let height = |node: u32| self.peeling.turn(node).height();
        let (mut one, mut other) = (one.node(), other.node());
        loop {
            let Some((first, second)) = one.zip(other) else { return Dominator::TOP };
            if first == second {
                return Dominator::of(first);
            }
            match (height(first), height(second)) {
                (None, None) => return self.common_in_core([first, second]),
                (Some(low), high) if high.is_none_or(|high| low <= high) => one = above(first),
                _ => other = above(second),
            }
        }
    }

    fn common_in_core(&mut self, nodes: [u32; 2]) -> Dominator {
        if let Some((_, answer)) = self.last.filter(|&(question, _)| question == nodes) {
            return answer;
        }
        let common = self.ancestors.nearest_common(nodes.map(|node| self.core.preorder(node)));
        let answer = Dominator::of_preorder(common, self.nodes);
        self.last = Some((nodes, answer));
        answer
    }
}
