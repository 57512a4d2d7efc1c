//! What the first pass learns about the objects of one class.
//!
//! The JVM's layout is not known until that pass is over, so a tally holds enough to give exact
//! totals under any layout, and the distances between objects, from which the layout is inferred.

use super::objects::ClassKey;
use crate::heap::{ChunkId, Layout, ValueType};

/// An array's padding depends on its length modulo the alignment, which is at most 256.
const RESIDUES: usize = 256;
const MAX_ARRAY_SAMPLES: usize = 32;

pub(super) struct Tally {
    pub key: ClassKey,
    pub count: u64,
    pub chunks: Vec<ChunkId>,
    last_chunk: u32,
    /// Of the first object, for error messages.
    pub offset: usize,
    /// The sum of the records' lengths.
    pub length_sum: u64,
    /// The shortest distance from an instance to the next object in the file, and how often it was seen.
    pub min_gap: u64,
    pub min_gap_count: u64,
    /// Lengths of arrays, each with the distance to the next object.
    pub array_samples: Vec<(u32, u64)>,
    /// Instances are counted in one place, which spares `add` a branch.
    length_residues: Vec<u64>,
    /// A gap from 1 up to this is news: a shorter one for an instance, and any while arrays are sampled.
    watched_gap: u64,
}

impl Tally {
    pub fn new(key: ClassKey, offset: usize) -> Self {
        Self {
            key,
            count: 0,
            chunks: Vec::new(),
            last_chunk: u32::MAX,
            offset,
            length_sum: 0,
            min_gap: u64::MAX,
            min_gap_count: 0,
            array_samples: Vec::new(),
            length_residues: vec![0; if matches!(key, ClassKey::Instance(_)) { 1 } else { RESIDUES }],
            watched_gap: u64::MAX,
        }
    }

    #[inline(always)]
    pub fn add(&mut self, length: u32, chunk: u32) {
        self.count += 1;
        self.length_sum += u64::from(length);
        let residue = length as usize & (self.length_residues.len() - 1);
        self.length_residues[residue] += 1;
        if self.last_chunk != chunk {
            self.last_chunk = chunk;
            self.chunks.push(ChunkId(chunk));
        }
    }

    #[inline(always)]
    pub fn note_gap(&mut self, length: u32, gap: u64) {
        if gap.wrapping_sub(1) < self.watched_gap {
            self.note_new_gap(length, gap);
        }
        self.min_gap_count += u64::from(gap == self.min_gap);
    }

    #[cold]
    fn note_new_gap(&mut self, length: u32, gap: u64) {
        if matches!(self.key, ClassKey::Instance(_)) {
            self.note_min_gap(gap, 0);
            self.watched_gap = gap - 1;
        } else {
            self.array_samples.push((length, gap));
            self.watched_gap = if self.array_samples.len() < MAX_ARRAY_SAMPLES { u64::MAX } else { 0 };
        }
    }

    fn note_min_gap(&mut self, gap: u64, count: u64) {
        if gap < self.min_gap && gap > 0 {
            (self.min_gap, self.min_gap_count) = (gap, 0);
        }
        self.min_gap_count += count * u64::from(gap == self.min_gap);
    }

    /// Adds a tally of later chunks, whose numbers count from `first_chunk`.
    pub fn merge(&mut self, later: Self, first_chunk: u32) {
        self.count += later.count;
        self.length_sum += later.length_sum;
        self.chunks.extend(later.chunks.iter().map(|chunk| ChunkId(first_chunk + chunk.0)));
        self.note_min_gap(later.min_gap, later.min_gap_count);
        self.array_samples.extend(later.array_samples);
        self.length_residues.iter_mut().zip(later.length_residues).for_each(|(sum, more)| *sum += more);
    }

    pub fn array_bytes(&self, element: ValueType, layout: &Layout) -> u64 {
        let width = layout.width(element);
        let overhead = |length: u32| layout.array_size(element, length) - u64::from(length) * width;
        self.length_sum * width
            + (0..).zip(&self.length_residues).map(|(length, count)| count * overhead(length)).sum::<u64>()
    }
}
