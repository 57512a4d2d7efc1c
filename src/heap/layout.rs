//! How HotSpot lays objects out, which gives their sizes from their fields and lengths.

use serde::{Deserialize, Serialize};

use super::ValueType;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub header_size: u8,
    pub reference_size: u8,
    pub alignment: u16,
    /// Where the elements of an `int[]` start. Those of 8 bytes start at the next multiple of 8.
    pub array_header_size: u8,
    pub packing: Packing,
}

/// What the user knows better than the snapshot tells.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct LayoutOverrides {
    pub header_size: Option<u8>,
    pub reference_size: Option<u8>,
    pub alignment: Option<u16>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Packing {
    /// Before JDK 15: a class's fields follow those of its superclass, padded to a reference.
    ByClass,
    /// A field takes the smallest hole that fits it, also among inherited fields.
    FillHoles,
}

/// The space that the fields of a class and its superclasses take.
#[derive(Clone, Debug)]
pub(crate) struct Footprint {
    end: u64,
    /// Start and end of the unused stretches.
    holes: Vec<(u64, u64)>,
}

/// Real classes have one or two; this bounds what a forged hierarchy costs.
const MAX_HOLES: usize = 8;

impl Layout {
    #[inline]
    pub fn align(&self, size: u64) -> u64 {
        let mask = u64::from(self.alignment) - 1;
        (size + mask) & !mask
    }

    #[inline]
    pub fn width(&self, of: ValueType) -> u64 {
        of.width(self.reference_size.into()) as u64
    }

    #[inline]
    pub fn array_size(&self, element: ValueType, length: u32) -> u64 {
        self.size_of_elements(self.width(element), length)
    }

    /// The size of an array whose elements are so wide.
    #[inline]
    pub fn size_of_elements(&self, width: u64, length: u32) -> u64 {
        self.align(self.elements_start(width) + width * u64::from(length))
    }

    #[inline]
    pub fn elements_start(&self, width: u64) -> u64 {
        (u64::from(self.array_header_size) + width - 1) & !(width - 1)
    }

    /// The size of a virtual thread's stack chunk: its fields, the stack, and a bit for each possible reference.
    pub fn stack_chunk_size(&self, instance_size: u64, stack_words: u32) -> u64 {
        let stack_bytes = u64::from(stack_words) * 8;
        self.align(instance_size + stack_bytes + (stack_bytes / u64::from(self.reference_size)).div_ceil(64) * 8)
    }

    pub fn instance_size(&self, footprint: &Footprint) -> u64 {
        self.align(footprint.end)
    }

    pub fn header(&self) -> Footprint {
        Footprint { end: self.header_size.into(), holes: Vec::new() }
    }

    /// The footprint of a class that adds `fields` to `inherited`.
    pub fn extend(&self, inherited: &Footprint, fields: impl Iterator<Item = ValueType>) -> Footprint {
        let mut fields: Vec<ValueType> = fields.collect();
        fields.sort_by_key(|&field| (field == ValueType::Object, std::cmp::Reverse(self.width(field))));
        let mut footprint = inherited.clone();
        if self.packing == Packing::ByClass {
            footprint.holes.clear();
            footprint.end = footprint.end.next_multiple_of(self.reference_size.into());
        }
        for field in fields {
            footprint.place(self.width(field));
        }
        footprint
    }
}

impl Footprint {
    fn place(&mut self, width: u64) {
        let fitting = (0..self.holes.len())
            .filter(|&hole| self.holes[hole].0.next_multiple_of(width) + width <= self.holes[hole].1)
            .min_by_key(|&hole| self.holes[hole].1 - self.holes[hole].0);
        let (start, end) = match fitting {
            Some(hole) => self.holes.swap_remove(hole),
            None => (self.end, self.end.next_multiple_of(width) + width),
        };
        let offset = start.next_multiple_of(width);
        self.holes.extend([(start, offset), (offset + width, end)].into_iter().filter(|(start, end)| start < end));
        self.holes.truncate(MAX_HOLES);
        self.end = self.end.max(end);
    }
}
