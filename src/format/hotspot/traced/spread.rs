//! Marks all that some objects lead to, on all threads.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use parking_lot::Mutex;

use super::slots::Slots;
use super::starts::bit_of;
use crate::format::hotspot::barrier::Barrier;
use crate::format::hotspot::header::{Header, Headers, is_moved};
use crate::format::hotspot::places::{Places, Window};
use crate::heap::{ClassId, Shape, ValueType};
use crate::index::prefetch;
use crate::monitor::Phase;

/// After so many steps, a thread offers half of its work to the others.
const STEPS_ALONE: u64 = 1024;
/// The bytes of an array of references that one step takes.
const ARRAY_STEP: usize = 2048;
/// So many objects wait for their memory at a time.
const FETCH_AHEAD: usize = 16;

/// What all rounds of marking share.
#[derive(Clone, Copy)]
pub(super) struct Marker<'a> {
    pub places: &'a Places,
    pub headers: &'a Headers,
    pub barrier: &'a Barrier,
    pub slots: &'a Slots,
    pub stack_chunk_class: Option<ClassId>,
    pub marks: &'a [AtomicU64],
    /// The marks as they were before this round.
    pub settled: &'a [AtomicU64],
    pub phase: &'a Phase<'a>,
}

#[derive(Default)]
pub(super) struct Round {
    /// The words of the bitmap that got new marks.
    pub changed: Vec<usize>,
    /// What weak references point to.
    pub referents: Vec<u64>,
    pub stack_chunks: Vec<u64>,
    pub steps: u64,
    /// A reference led to no object, or the work was cancelled. The round ended there.
    pub is_broken: bool,
}

#[derive(Clone, Copy)]
enum Step<'a> {
    /// Its address, and the bytes from there on.
    Object(u64, &'a [u8]),
    Elements(&'a [u8]),
}

#[derive(Default)]
struct Shared {
    round: Mutex<Round>,
    is_broken: AtomicBool,
    busy: AtomicUsize,
}

struct Worker<'a> {
    marker: Marker<'a>,
    near: Window<'a>,
    pending: Vec<Step<'a>>,
    round: Round,
}

impl<'a> Marker<'a> {
    pub fn spread(self, starts: impl IntoIterator<Item = u64>) -> Round {
        let (mut worker, shared) = (self.worker(Vec::new()), Shared::default());
        starts.into_iter().for_each(|start| worker.reach(start));
        shared.busy.store(1, Relaxed);
        rayon::in_place_scope(|scope| worker.run(scope, &shared));
        Round { is_broken: shared.is_broken.into_inner(), ..shared.round.into_inner() }
    }

    /// The object at the start of `bytes`, unless it is unsound or is the old copy of one that has moved.
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8]) -> Option<Header> {
        self.headers.decode(bytes).filter(|_| !is_moved(bytes))
    }

    fn worker(self, pending: Vec<Step<'a>>) -> Worker<'a> {
        Worker { marker: self, near: Window::default(), pending, round: Round::default() }
    }
}

impl<'a> Worker<'a> {
    fn run<'s>(mut self, scope: &rayon::Scope<'s>, shared: &'s Shared)
    where
        'a: 's,
    {
        let (mut batch, mut next_offer) = (Vec::new(), STEPS_ALONE);
        while !self.pending.is_empty() && !self.round.is_broken {
            // The steps of one batch do not depend on each other, so their cache misses overlap.
            batch.extend(self.pending.drain(self.pending.len().saturating_sub(FETCH_AHEAD)..));
            self.round.steps += batch.len() as u64;
            batch.drain(..).for_each(|step| self.take(step));
            if self.round.steps >= next_offer {
                next_offer += STEPS_ALONE;
                self.round.is_broken |= shared.is_broken.load(Relaxed) || self.marker.phase.advance(0).is_err();
                if self.pending.len() > 1 && shared.busy.load(Relaxed) < rayon::current_num_threads() {
                    shared.busy.fetch_add(1, Relaxed);
                    let helper = self.marker.worker(self.pending.drain(..self.pending.len() / 2).collect());
                    scope.spawn(move |scope| helper.run(scope, shared));
                }
            }
        }
        shared.busy.fetch_sub(1, Relaxed);
        shared.is_broken.fetch_or(self.round.is_broken, Relaxed);
        let mut round = shared.round.lock();
        round.changed.append(&mut self.round.changed);
        round.referents.append(&mut self.round.referents);
        round.stack_chunks.append(&mut self.round.stack_chunks);
        round.steps += self.round.steps;
    }

    #[inline(always)]
    fn take(&mut self, step: Step<'a>) {
        let Marker { headers, slots, stack_chunk_class, .. } = self.marker;
        match step {
            Step::Object(address, bytes) => match self.marker.decode(bytes) {
                None => self.round.is_broken = true,
                Some(header) if !slots.has_any(header.class) => {}
                Some(header) if header.shape == Shape::Instance => {
                    if Some(header.class) == stack_chunk_class {
                        self.round.stack_chunks.push(address);
                    }
                    let fields = &bytes[..header.size];
                    slots.visit_fields(header.class, |slot| match fields.get(slot.offset as usize..) {
                        Some(field) if slot.is_weak => self.round.referents.push(self.load(field)),
                        Some(field) => self.reach(self.load(field)),
                        None => {}
                    });
                }
                Some(header) => self.pending.push(Step::Elements(&bytes[header.data_start..header.data_end])),
            },
            Step::Elements(elements) => {
                let (now, later) = elements.split_at(elements.len().min(ARRAY_STEP));
                // Halves can be handed to other threads.
                let (near, far) = later.split_at(later.len() / 2 / ARRAY_STEP * ARRAY_STEP);
                self.pending.extend([far, near].into_iter().filter(|part| !part.is_empty()).map(Step::Elements));
                for element in now.chunks_exact(headers.encoding.width(ValueType::Object)) {
                    self.reach(self.load(element));
                }
            }
        }
    }

    #[inline(always)]
    fn load(&self, slot: &[u8]) -> u64 {
        self.marker.barrier.load(self.marker.headers.stored_reference(slot))
    }

    #[inline(always)]
    fn reach(&mut self, address: u64) {
        if address == 0 {
            return;
        }
        let Marker { places, marks, settled, .. } = self.marker;
        let Some((at, bytes)) = places.at_address(address, &mut self.near).filter(|_| address.is_multiple_of(8)) else {
            self.round.is_broken = true;
            return;
        };
        let (word, bit) = bit_of(at);
        if marks[word].load(Relaxed) & bit != 0 {
            return;
        }
        prefetch(bytes, 0);
        let before = marks[word].fetch_or(bit, Relaxed);
        if before & bit == 0 {
            if before == settled[word].load(Relaxed) {
                self.round.changed.push(word);
            }
            self.pending.push(Step::Object(address, bytes));
        }
    }
}
