//! What the first pass learns about the objects of one class.
//!
//! The JVM's layout is not known until that pass is over, so a tally holds enough to give exact
//! totals under any layout, and the distances between objects, from which the layout is inferred.

use super::records::ClassKey;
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
    length_residues: Vec<u64>,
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
            length_residues: vec![0; if matches!(key, ClassKey::Instance(_)) { 0 } else { RESIDUES }],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, length: u32, chunk: u32) {
        self.count += 1;
        self.length_sum += u64::from(length);
        if let Some(residue) = self.length_residues.get_mut(length as usize % RESIDUES) {
            *residue += 1;
        }
        if self.last_chunk != chunk {
            self.last_chunk = chunk;
            self.chunks.push(ChunkId(chunk));
        }
    }

    #[inline(always)]
    pub fn note_gap(&mut self, length: u32, gap: u64) {
        if self.length_residues.is_empty() {
            self.note_min_gap(gap, 1);
        } else if self.array_samples.len() < MAX_ARRAY_SAMPLES {
            self.array_samples.push((length, gap));
        }
    }

    #[inline(always)]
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
