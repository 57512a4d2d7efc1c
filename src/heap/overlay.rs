//! A second heap over the same objects, with other references, and without the elements of blanked arrays.
//!
//! Only the objects whose references differ are copied, into a file of the cache. Readers of the first heap pay nothing.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Address, ByteOrder, Chunk, ClassId, ClassSet, Encoding, FieldOrigin, Heap, Locator, Model, Object};
use super::{ReferenceEncoding, Shape, Source, Value, ValueType};
use crate::error::{IoContext, Result};
use crate::index::Bytes;
use crate::monitor::Monitor;

/// So many chunks are copied at once for each thread.
const CHUNKS_PER_THREAD: usize = 4;

/// The locator of a copied object, and where in its block the copy starts.
type Entry = [[u8; 8]; 2];

/// The copies from one chunk, as they lie in the file.
#[derive(Serialize, Deserialize)]
struct Block {
    span: Range<u64>,
    data: Range<usize>,
    /// In the order of their locators.
    entries: Range<usize>,
}

#[derive(Default)]
struct Copies {
    data: Vec<u8>,
    entries: Vec<Entry>,
    classes: ClassSet,
}

struct Overlay {
    below: Heap,
    file: Bytes,
    /// In the order of their spans.
    blocks: Vec<Block>,
    /// The classes of the copied objects.
    copied: ClassSet,
    blanked_arrays: ClassSet,
}

impl Heap {
    /// `change_model` must leave the classes' fields and the chunks as they are. `change_references` gets each object
    /// with all its references, nulls too. `name` sets the new heap's index apart from this one's.
    pub fn overlaid(
        &self,
        name: &str,
        phase: &str,
        change_model: impl FnOnce(&mut Model),
        change_references: impl Fn(&Object, &mut [Option<Address>]) + Sync,
    ) -> Result<Self> {
        let store = self.store.variant(name);
        let (file, (blocks, copied)) = store.file(name, |file| self.write_copies(file, phase, &change_references))?;
        let mut model = self.model_as_read();
        change_model(&mut model);
        let is_blanked_array = |class: &ClassId| {
            let class = &model.classes[class.index()];
            class.element.is_some_and(|element| !class.has_values_of(element))
        };
        let overlay = Overlay {
            below: self.for_query(Monitor::default()),
            file,
            blocks,
            copied: ClassSet::from_iter(copied),
            blanked_arrays: self.classes().map(|(id, _)| id).filter(is_blanked_array).collect(),
        };
        let mut heap = Self::new(model, Box::new(overlay), store)?;
        let data = Arc::get_mut(&mut heap.data).expect("a new heap has one handle");
        // Each object has the locator that it had.
        data.addresses = self.addresses.clone();
        data.added_collections = self.added_collections.clone();
        Ok(heap)
    }

    /// The model without the class objects, which `Heap::new` adds.
    fn model_as_read(&self) -> Model {
        let mut model = self.model.clone();
        let class = &mut model.classes[self.class_class.index()];
        class.chunks.pop();
        for object in self.classes().filter_map(|(id, _)| self.class_object(id)) {
            class.instances.count -= 1;
            class.instances.bytes = class.instances.bytes.saturating_sub(object.size);
        }
        model
    }

    fn write_copies(
        &self,
        mut file: &File,
        phase: &str,
        change: &(impl Fn(&Object, &mut [Option<Address>]) + Sync),
    ) -> Result<(Vec<Block>, Vec<ClassId>)> {
        let wanted = self.classes_where(|class| class.element.is_none_or(|element| element == ValueType::Object));
        let phase = self.monitor().phase(phase, self.model.chunks.len() as u64);
        let copy = |chunk: &Chunk| phase.advance(1).map(|()| self.copies(chunk, &wanted, change));
        let mut length = 0;
        let mut append = |bytes: &[u8]| {
            file.write_all(bytes).trying_to("write the index")?;
            length += bytes.len();
            Result::<_>::Ok(length - bytes.len()..length)
        };
        // An empty file cannot be mapped everywhere.
        append(&[0])?;
        let (mut blocks, mut classes) = (Vec::new(), ClassSet::default());
        for chunks in self.model.chunks.chunks(rayon::current_num_threads() * CHUNKS_PER_THREAD) {
            let batch: Vec<Copies> = chunks.par_iter().map(copy).collect::<Result<_>>()?;
            for (chunk, copies) in chunks.iter().zip(batch).filter(|(_, copies)| !copies.entries.is_empty()) {
                let (data, entries) = (append(&copies.data)?, append(copies.entries.as_flattened().as_flattened())?);
                blocks.push(Block { span: chunk.span.clone(), data, entries });
                copies.classes.iter().for_each(|class| classes.insert(class));
            }
        }
        self.store.check_reads()?;
        blocks.sort_by_key(|block| block.span.start);
        Ok((blocks, classes.iter().collect()))
    }

    fn copies(&self, chunk: &Chunk, wanted: &ClassSet, change: &impl Fn(&Object, &mut [Option<Address>])) -> Copies {
        let (encoding, mut copies) = (self.model.encoding, Copies::default());
        let (mut objects, mut places, mut references) = (Vec::new(), Vec::new(), Vec::new());
        self.source.scan(chunk, wanted, &mut objects);
        for object in &objects {
            self.place_references(object, &mut places);
            let read = |&at: &usize| encoding.read(ValueType::Object, &object.data[at..]).and_then(Value::address);
            references.clear();
            references.extend(places.iter().map(read));
            change(object, &mut references);
            if places.iter().map(read).eq(references.iter().copied()) {
                continue;
            }
            let start = copies.data.len();
            copies.data.extend_from_slice(object.data);
            for (&at, &target) in places.iter().zip(&references) {
                write_reference(encoding, target, &mut copies.data[start + at..]);
            }
            copies.entries.push([object.locator.0, start as u64].map(u64::to_le_bytes));
            copies.classes.insert(object.class);
        }
        copies.entries.sort_by_key(locator);
        copies
    }

    /// Fills `places` with the offsets of the references that the object's data has whole.
    fn place_references(&self, object: &Object, places: &mut Vec<usize>) {
        let (encoding, length) = (self.model.encoding, object.data.len());
        let width = encoding.width(ValueType::Object);
        places.clear();
        if self.has_values && object.shape == Shape::Instance {
            let fields = self.fields_of(object.class).iter().filter(|slot| slot.value_type == ValueType::Object);
            let starts = fields.filter_map(|&slot| match (encoding.field_origin, self.field(slot).offset as usize) {
                (FieldOrigin::Start, offset) => Some(offset),
                (FieldOrigin::End, offset) => length.checked_sub(offset),
            });
            places.extend(starts.filter(|start| start + width <= length));
        } else {
            let count = object.length().filter(|_| self.has_values).map_or(usize::MAX, |count| count as usize);
            places.extend((0..count.min(length / width)).map(|index| index * width));
        }
    }
}

fn write_reference(encoding: Encoding, target: Option<Address>, bytes: &mut [u8]) {
    let bits = target.map_or(0, |target| match encoding.references {
        ReferenceEncoding::Wide => target.get(),
        ReferenceEncoding::Narrow { base, shift } => target.get().wrapping_sub(base).wrapping_shr(shift.into()),
    });
    let width = encoding.width(ValueType::Object);
    bytes[..width].copy_from_slice(&bits.to_le_bytes()[..width]);
    if encoding.order == ByteOrder::Big {
        bytes[..width].reverse();
    }
}

fn locator(entry: &Entry) -> u64 {
    u64::from_le_bytes(entry[0])
}

impl Overlay {
    /// The data and the entries of the block that would have a copy of the object.
    fn block(&self, at: u64) -> Option<(&[u8], &[Entry])> {
        let block = self.blocks[..self.blocks.partition_point(|block| block.span.start <= at)].last()?;
        Some((self.file.get(block.data.clone())?, self.file.get(block.entries.clone())?.as_chunks().0.as_chunks().0))
    }

    fn cover<'a>(&self, object: &mut Object<'a>, block: impl FnOnce() -> Option<(&'a [u8], &'a [Entry])>) {
        if self.blanked_arrays.contains(object.class) {
            object.data = &[];
        } else if self.copied.contains(object.class)
            && let Some((data, entries)) = block()
            && let Ok(position) = entries.binary_search_by_key(&object.locator.0, locator)
        {
            let copy = data.get(u64::from_le_bytes(entries[position][1]) as usize..);
            object.data = copy.and_then(|copy| copy.get(..object.data.len())).unwrap_or_default();
        }
    }
}

impl Source for Overlay {
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        let (earlier, block) = (out.len(), self.block(chunk.span.start));
        self.below.source.scan(chunk, wanted, out);
        out[earlier..].iter_mut().for_each(|object| self.cover(object, || block));
    }

    fn locate(&self, chunk: &Chunk, all: &ClassSet, out: &mut Vec<(Address, Locator)>) {
        self.below.source.locate(chunk, all, out);
    }

    fn object(&self, at: Locator) -> Option<Object<'_>> {
        let mut object = self.below.source.object(at)?;
        self.cover(&mut object, || self.block(at.0));
        Some(object)
    }

    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.below.source.bytes_at(at)
    }
}
