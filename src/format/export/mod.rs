//! Writes a heap as an HPROF dump.

mod constants;
mod metadata;
mod records;
mod withheld;

use std::io::{self, Write};

use rayon::prelude::*;

use crate::error::{IoContext, Result};
use crate::heap::{
    ChunkId, Class, ClassId, ClassSet, Facet, FieldSlot, Heap, Object, STACK_CHUNK_CLASS, Shape, Value, ValueType,
};
use constants::Constants;
use metadata::Metadata;
use records::{Body, HeapTag, NO_TRACE, Tag};
pub(crate) use withheld::withhold_values;

const WRITING: &str = "write the dump";
/// So many chunks are encoded at once for each thread.
const CHUNKS_PER_THREAD: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Redaction {
    None,
    /// Primitive values become zeros, and no reference tells which constant it was to.
    Primitives,
}

impl Redaction {
    /// A reader needs a few numbers, which say nothing about the program, to work out the objects' sizes.
    fn keeps(self, class: &Class, field: &str, of: ValueType) -> bool {
        let tells_layout = || match class.name.as_str() {
            "jdk.internal.misc.Unsafe" | "sun.misc.Unsafe" => field.starts_with("ARRAY_") || field == "ADDRESS_SIZE",
            STACK_CHUNK_CLASS => field == "size",
            _ => false,
        };
        self == Self::None || of == ValueType::Object || tells_layout()
    }
}

/// `scan` appends the wanted objects of a chunk that are to be in the dump.
pub(crate) fn write_hprof<'a>(
    heap: &'a Heap,
    scan: impl Fn(ChunkId, &ClassSet, &mut Vec<Object<'a>>) -> Result<()> + Sync,
    redaction: Redaction,
    out: &mut dyn Write,
) -> Result<()> {
    heap.require(Facet::FieldValues)?;
    let (info, classes) = (heap.info(), heap.all_classes());
    let constants = &if redaction == Redaction::None { Constants::default() } else { Constants::find(heap)? };
    let mut header = Body::new(info.id_size);
    header.put(b"JAVA PROFILE 1.0.2\0").u32(info.id_size.into()).put(&info.taken_at.unwrap_or(0).to_be_bytes());
    out.write_all(&header.bytes).and_then(|()| Metadata::write(heap, redaction, constants, out)).trying_to(WRITING)?;

    let (encoder, chunks) = (ObjectEncoder::new(heap, redaction, constants), heap.chunks_with(&classes));
    let phase = heap.monitor().phase("Writing the dump", chunks.len() as u64);
    let encode = |&chunk: &ChunkId| {
        phase.advance(1)?;
        let (mut objects, mut body) = (Vec::new(), Body::new(info.id_size));
        scan(chunk, &classes, &mut objects)?;
        objects.iter().try_for_each(|object| encoder.encode(object, &mut body)).trying_to(WRITING)?;
        Ok(body)
    };
    for batch in chunks.chunks(rayon::current_num_threads() * CHUNKS_PER_THREAD) {
        let mut bodies: Vec<Body> = batch.par_iter().map(encode).collect::<Result<_>>()?;
        bodies.retain(|body| !body.bytes.is_empty());
        bodies.iter_mut().try_for_each(|body| body.write(Tag::Segment, out)).trying_to(WRITING)?;
    }
    // Without its end, the dump tells a reader that it is incomplete too.
    if info.truncated { Ok(()) } else { Body::new(info.id_size).write(Tag::End, out).trying_to(WRITING) }
}

/// No object has an odd address, so such an id serves a class without a class object.
fn class_id(heap: &Heap, class: ClassId) -> u64 {
    heap.class(class).address.map_or(u64::from(class.0) * 2 + 1, |address| address.get())
}

struct ObjectEncoder<'a> {
    heap: &'a Heap,
    redaction: Redaction,
    constants: &'a Constants,
    /// By class: its fields, a subclass's first, each with whether its value is kept.
    fields: Vec<Vec<(FieldSlot, bool)>>,
}

impl<'a> ObjectEncoder<'a> {
    fn new(heap: &'a Heap, redaction: Redaction, constants: &'a Constants) -> Self {
        let fields = |(id, class): (ClassId, &Class)| {
            let slots = if class.instances.count > 0 { heap.fields_of(id) } else { &[] };
            let slots = slots.chunk_by(|one, other| one.declared_in == other.declared_in).rev().flatten();
            slots.map(|&slot| (slot, redaction.keeps(class, &heap.field(slot).name, slot.value_type))).collect()
        };
        Self { heap, redaction, constants, fields: heap.classes().map(fields).collect() }
    }

    fn encode(&self, object: &Object, body: &mut Body) -> io::Result<()> {
        match (object.shape, self.heap.class(object.class).element) {
            (Shape::Array { length }, Some(element)) => return self.array(object, element, length, body),
            (Shape::Instance, _) => self.instance(object, body),
            _ => {}
        }
        Ok(())
    }

    fn instance(&self, object: &Object, body: &mut Body) {
        let fields = &self.fields[object.class.index()];
        let length: usize = fields.iter().map(|(slot, _)| body.width(slot.value_type)).sum();
        body.tag(HeapTag::Instance).id(object.address.get()).u32(NO_TRACE);
        body.id(class_id(self.heap, object.class)).u32(length as u32);
        if object.data.is_empty() && length > 0 {
            self.warn_of_zeros();
        }
        for &(slot, is_kept) in fields {
            match self.heap.read(object, slot).filter(|_| is_kept) {
                Some(value) => body.value(self.constants.in_object(object.address, value)),
                None => body.zeros(body.width(slot.value_type)),
            };
        }
    }

    fn array(&self, array: &Object, element: ValueType, length: u32, body: &mut Body) -> io::Result<()> {
        let heap = self.heap;
        // HotSpot's filler is an `int[]` under another name, and only an object array's record names a class.
        if element == ValueType::Int && heap.class(array.class).element_name() != Some(element.name()) {
            let length = length / u32::from(heap.info().layout.reference_size / 4);
            let byte_count = length as usize * body.width(ValueType::Object);
            body.tag(HeapTag::ObjectArray).id(array.address.get()).u32(NO_TRACE).u32(length);
            body.id(class_id(heap, array.class)).zeros(byte_count);
            return Ok(());
        }
        let byte_count = length as usize * body.width(element);
        u32::try_from(body.bytes.len() + byte_count).map_err(|_| records::too_large())?;
        let tag = if element == ValueType::Object { HeapTag::ObjectArray } else { HeapTag::PrimitiveArray };
        body.tag(tag).id(array.address.get()).u32(NO_TRACE).u32(length);
        if element == ValueType::Object {
            body.id(class_id(heap, array.class))
        } else {
            body.value_type(element)
        };
        if element != ValueType::Object && self.redaction == Redaction::Primitives {
            body.zeros(byte_count);
        } else if heap.readable_length(array).is_none() {
            self.warn_of_zeros();
            body.zeros(byte_count);
        } else if element == ValueType::Byte {
            body.put(&array.data[..byte_count]);
        } else if self.redaction == Redaction::Primitives {
            let mut references: Vec<_> = heap.elements(array, 0..length).map(Value::address).collect();
            self.constants.hide(array, &mut references);
            references.into_iter().fold(body, Body::reference);
        } else {
            heap.elements(array, 0..length).fold(body, Body::value);
        }
        Ok(())
    }

    fn warn_of_zeros(&self) {
        self.heap.monitor().warn("the snapshot lacks the content of some objects, which have zeros in the dump");
    }
}
