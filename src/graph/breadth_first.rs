//! The breadth-first search that reaches each object by the shortest path of its best level.

use std::ops::Range;

use super::Graph;
use super::levels::Level;
use super::links::LinkView;
use super::scratch::Stack;
use crate::error::Result;
use crate::index::{FlatMut, prefetch};
use crate::monitor::{Monitor, Phase};

pub(super) const NO_PARENT: u32 = u32::MAX;

/// A reference that was too weak to follow when it was met. The order of the fields is the order of their turns.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Entrance {
    level: u32,
    depth: u32,
    source: u32,
    target: u32,
}

pub(super) struct Search<'a> {
    links: LinkView<'a>,
    monitor: &'a Monitor,
    /// The level of each object.
    pub levels: FlatMut<u8>,
    /// The parent of each object on its path, if paths are wanted.
    pub parents: Option<&'a mut [u32]>,
    /// The objects in the order in which they were reached.
    pub queue: Stack<u32>,
    entrances: Stack<Entrance>,
}

impl<'a> Search<'a> {
    /// The search leaves alone the objects that have a level already.
    pub fn new(graph: &Graph<'a>, links: LinkView<'a>, levels: FlatMut<u8>) -> Result<Self> {
        Ok(Self {
            links,
            monitor: graph.heap().monitor(),
            parents: None,
            queue: Stack::new(graph.store(), levels.len())?,
            entrances: Stack::new(graph.store(), graph.rules()?.most_referents())?,
            levels,
        })
    }

    /// Adds a weak reference whose source the search will not visit.
    pub fn enter(&mut self, target: u32, level: Level) {
        self.defer(Entrance { level: level.0.into(), depth: 0, source: NO_PARENT, target });
    }

    pub fn run<const N: usize>(&mut self, roots: [(Level, &[u32]); N], phase: &str) -> Result<()> {
        let phase = self.monitor.phase(phase, self.levels.len() as u64);
        for (level, roots) in roots {
            roots.iter().for_each(|&root| self.mark(NO_PARENT, root, level));
        }
        let mut entered = 0;
        for level in Level::all() {
            let first = self.queue.len();
            for (_, roots) in roots.into_iter().filter(|&(own, _)| own == level) {
                roots.iter().for_each(|&root| self.queue.push(root));
            }
            let waiting = &mut self.entrances.items_mut()[entered..];
            waiting.sort_unstable();
            let due = entered..entered + waiting.partition_point(|entrance| entrance.level == u32::from(level.0));
            entered = due.end;
            self.spread(level, first, due, &phase)?;
        }
        Ok(())
    }

    /// Reaches all objects of this level, one depth at a time, from the queue at `next` and from these entrances.
    fn spread(&mut self, level: Level, mut next: usize, due: Range<usize>, phase: &Phase) -> Result<()> {
        let (mut due, mut depth) = (due.peekable(), 0);
        loop {
            if next == self.queue.len() {
                let Some(&at) = due.peek() else { return Ok(()) };
                depth = self.entrances.items()[at].depth;
            }
            while let Some(at) = due.next_if(|&at| self.entrances.items()[at].depth == depth) {
                let Entrance { source, target, .. } = self.entrances.items()[at];
                self.reach(source, target, level);
            }
            depth += 1;
            let front = next..self.queue.len();
            next = front.end;
            for at in front {
                phase.pass(at)?;
                let source = self.queue.items()[at];
                self.prefetch(at);
                for (target, strength) in self.links.row(source) {
                    match level.through(strength) {
                        same if same == level => self.reach(source, target, level),
                        worse => self.defer(Entrance { level: worse.0.into(), depth, source, target }),
                    }
                }
            }
        }
    }

    /// The targets of one row mostly lie together, so the first stands for all.
    #[inline(always)]
    fn prefetch(&self, at: usize) {
        let upcoming = &self.queue.items()[at..];
        self.links.prefetch(upcoming);
        if let Some(&source) = upcoming.get(4) {
            for target in self.links.row(source).upcoming().take(1) {
                prefetch(&self.levels, target);
                self.parents.iter().for_each(|parents| prefetch(parents, target));
            }
        }
    }

    fn defer(&mut self, entrance: Entrance) {
        if Level(self.levels[entrance.target as usize]) == Level::UNREACHED {
            self.entrances.push(entrance);
        }
    }

    #[inline(always)]
    fn reach(&mut self, source: u32, target: u32, level: Level) {
        if Level(self.levels[target as usize]) == Level::UNREACHED {
            self.mark(source, target, level);
            self.queue.push(target);
        }
    }

    #[inline(always)]
    fn mark(&mut self, source: u32, target: u32, level: Level) {
        self.levels[target as usize] = level.0;
        if let Some(parents) = &mut self.parents {
            parents[target as usize] = source;
        }
    }
}
