//! What the first pass learns about the objects of each class.
//!
//! The JVM's layout is not known until that pass is over, so a tally holds enough to give exact
//! totals under any layout, and the distances between objects, from which the layout is inferred.

use std::ops::RangeInclusive;

use super::class_map::ClassMap;
use super::objects::{ClassCode, ClassKey};
use crate::error::Result;
use crate::format::check_class_count;
use crate::heap::{ChunkId, Layout, ValueType};

/// An array's padding depends on its length modulo the alignment, which is at most 256.
const RESIDUES: usize = 256;
const MAX_ARRAY_SAMPLES: usize = 32;

pub(super) struct Tally {
    pub key: ClassKey,
    place: Place,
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
    /// How many objects have each length, modulo the number of entries.
    length_residues: Vec<u64>,
    /// A gap from 1 up to this is news: a shorter one for an instance, and any while arrays are sampled.
    watched_gap: u64,
}

impl Tally {
    fn new(key: ClassKey, offset: usize, place: Place) -> Self {
        Self {
            key,
            place,
            count: 0,
            chunks: Vec::new(),
            last_chunk: u32::MAX,
            offset,
            length_sum: 0,
            min_gap: u64::MAX,
            min_gap_count: 0,
            array_samples: Vec::new(),
            length_residues: Vec::new(),
            watched_gap: u64::MAX,
        }
    }

    #[cold]
    fn enter(&mut self, chunk: u32) {
        self.last_chunk = chunk;
        self.chunks.push(ChunkId(chunk));
    }

    #[inline(always)]
    fn note_gap(&mut self, length: u32, gap: u64) {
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
    fn merge(&mut self, later: Self, first_chunk: u32) {
        self.length_sum += later.length_sum;
        self.chunks.extend(later.chunks.iter().map(|chunk| ChunkId(first_chunk + chunk.0)));
        self.note_min_gap(later.min_gap, later.min_gap_count);
        self.array_samples.extend(later.array_samples);
    }

    pub fn array_bytes(&self, element: ValueType, layout: &Layout) -> u64 {
        let width = layout.width(element);
        let overhead = |length: u32| layout.array_size(element, length) - u64::from(length) * width;
        self.length_sum * width
            + (0..).zip(&self.length_residues).map(|(length, count)| count * overhead(length)).sum::<u64>()
    }
}

/// The tallies of a run of records.
#[derive(Default)]
pub(super) struct Tallies {
    list: Vec<Tally>,
    places: ClassMap<Place>,
    /// Those of all classes, while objects are counted. If the way to them led through a tally, which the object
    /// before may still be writing, each object would wait for the last.
    length_residues: Vec<u64>,
}

/// Where the objects of one class are counted.
#[derive(Clone, Copy, Default)]
pub(super) struct Place {
    tally: u32,
    first_residue: u32,
    /// 0 for instances, which spares `count` a branch.
    residue_mask: u32,
}

impl Tallies {
    #[inline(always)]
    pub fn find(&self, class: ClassCode) -> Option<Place> {
        self.places.get(class).copied()
    }

    pub fn find_or_add(&mut self, key: ClassKey, offset: usize) -> Result<Place> {
        if let Some(place) = self.find(key.into()) {
            return Ok(place);
        }
        check_class_count(self.list.len(), offset)?;
        let residues = if matches!(key, ClassKey::Instance(_)) { 1 } else { RESIDUES };
        let (tally, first_residue) = (self.list.len() as u32, self.length_residues.len() as u32);
        let place = Place { tally, first_residue, residue_mask: residues as u32 - 1 };
        self.length_residues.resize(self.length_residues.len() + residues, 0);
        self.places.insert(key.into(), place);
        self.list.push(Tally::new(key, offset, place));
        Ok(place)
    }

    /// `gap` is the distance to the next object, if that is known yet.
    #[inline(always)]
    pub fn count(&mut self, place: Place, length: u32, chunk: u32, gap: Option<u64>) {
        self.length_residues[(place.first_residue + (length & place.residue_mask)) as usize] += 1;
        let tally = &mut self.list[place.tally as usize];
        tally.length_sum += u64::from(length);
        if tally.last_chunk != chunk {
            tally.enter(chunk);
        }
        if let Some(gap) = gap {
            tally.note_gap(length, gap);
        }
    }

    pub fn note_gap(&mut self, place: Place, length: u32, gap: u64) {
        self.list[place.tally as usize].note_gap(length, gap);
    }

    /// Adds those of later chunks, whose numbers count from `first_chunk`.
    pub fn merge(&mut self, later: Self, first_chunk: u32) -> Result<()> {
        for tally in later.list {
            let own = self.find_or_add(tally.key, tally.offset)?;
            let sums = self.length_residues[own.residues()].iter_mut();
            sums.zip(&later.length_residues[tally.place.residues()]).for_each(|(sum, more)| *sum += more);
            self.list[own.tally as usize].merge(tally, first_chunk);
        }
        Ok(())
    }

    pub fn finish(self) -> impl Iterator<Item = Tally> {
        self.list.into_iter().map(move |tally| {
            let length_residues = self.length_residues[tally.place.residues()].to_vec();
            Tally { count: length_residues.iter().sum(), length_residues, ..tally }
        })
    }
}

impl Place {
    fn residues(self) -> RangeInclusive<usize> {
        self.first_residue as usize..=(self.first_residue + self.residue_mask) as usize
    }
}
