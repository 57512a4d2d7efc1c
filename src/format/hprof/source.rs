//! Reads objects from records that the survey has checked.

use std::cmp::Reverse;
use std::hint::select_unpredictable as select;

use serde::{Deserialize, Serialize};

use super::android::Android;
use super::class_map::ClassMap;
use super::objects::{self, ClassKey, ObjectRecord};
use super::outline::{HEADER_SIZE, SEGMENT_TAG};
use super::parts::Parts;
use super::{records, shortened};
use crate::format::cursor::Cursor;
use crate::heap::{
    Address, Chunk, ClassId, ClassSet, Layout, Locator, Model, Object, STACK_CHUNK_CLASS, Shape, Source, Totals,
    ValueType,
};

pub(super) struct HprofSource {
    parts: Parts,
    id_size: usize,
    layout: Layout,
    classes: ClassMap<ClassFacts>,
    /// The class of virtual threads' stacks, and the offset of its `size`.
    stack_chunk: Option<(ClassId, u32)>,
    sizing: Sizing,
}

/// What it takes to size objects, beyond the layout.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Sizing {
    pub android: Option<Android>,
    /// The sizes of the arrays that the dumper shortened.
    pub shortened: Vec<(Address, u64)>,
}

#[derive(Clone, Copy, Default)]
struct ClassFacts {
    id: u32,
    /// How many bytes of fields an instance's record must have.
    data_length: u32,
    /// A record whose length exceeds `data_length` by less than this is read and sized in the usual way.
    usual_lengths: u32,
    /// The size of an instance; for an array, that of its header, with all the padding that it might need.
    base_size: u64,
    /// What rounds a size down to the alignment.
    size_mask: i16,
    /// Of an array's elements, in the JVM. It is 0 for an instance.
    width: u8,
    /// An array's elements were overwritten, and are not handed out.
    is_blanked: bool,
}

impl HprofSource {
    pub fn new(parts: Parts, model: &Model, sizing: Sizing) -> Self {
        let mut source = Self {
            parts,
            id_size: model.info.id_size.into(),
            layout: model.info.layout,
            classes: ClassMap::default(),
            stack_chunk: None,
            sizing,
        };
        let mut used: Vec<_> =
            (0..).map(ClassId).zip(&model.classes).filter(|(_, class)| class.instances.count > 0).collect();
        used.sort_by_key(|(_, class)| Reverse(class.instances.count));
        for (id, class) in used {
            let address = class.address.map_or(0, Address::get);
            let key = match class.element {
                None => ClassKey::Instance(address),
                Some(ValueType::Object) => ClassKey::ObjectArray(address),
                Some(element) => ClassKey::PrimitiveArray(element),
            };
            let mut lineage =
                std::iter::successors(Some(class), |class| Some(&model.classes[class.super_class?.index()]));
            let data_length =
                lineage.find_map(|class| class.fields.iter().map(|field| field.offset).max()).unwrap_or(0);
            let is_blanked = class.is_blanked && class.element.is_some();
            let (usual_lengths, base_size, size_mask, width) = match class.element {
                None => (u32::from(class.name != STACK_CHUNK_CLASS), class.instance_size.unwrap_or(0), !0, 0),
                Some(element) => {
                    let is_usual = !is_blanked && source.sizing.android.is_none();
                    let (width, padding) = (source.layout.width(element), source.layout.alignment - 1);
                    let base_size = source.layout.elements_start(width) + u64::from(padding);
                    (if is_usual { shortened::MIN_LENGTH } else { 0 }, base_size, !(padding as i16), width as u8)
                }
            };
            let data_length = if class.element.is_none() { data_length } else { 0 };
            let facts = ClassFacts { id: id.0, data_length, usual_lengths, base_size, size_mask, width, is_blanked };
            source.classes.insert(key.into(), facts);
            if class.name == STACK_CHUNK_CLASS {
                source.stack_chunk =
                    class.fields.iter().find(|field| field.name == "size").map(|size| (id, size.offset));
            }
        }
        source
    }

    /// Stack chunks are the only instances whose sizes differ, so only a scan gives their total.
    pub fn total_stack_chunks(&self, model: &mut Model) {
        let Some((id, _)) = self.stack_chunk else { return };
        let (wanted, class) = (ClassSet::from_iter([id]), &mut model.classes[id.index()]);
        let mut objects = Vec::new();
        class.instances = Totals::default();
        for chunk in &class.chunks {
            self.scan(&model.chunks[chunk.0 as usize], &wanted, &mut objects);
            objects.drain(..).for_each(|object| class.instances.add(object.size));
        }
    }

    #[inline(always)]
    fn resolve<'a>(
        &self,
        record: &ObjectRecord<'a>,
        at: usize,
        is_wanted: impl Fn(ClassId) -> bool,
    ) -> Option<Object<'a>> {
        let (is_instance, length) = (record.class.is_instance(), record.length);
        let class = self.classes.get(record.class).filter(|class| is_wanted(ClassId(class.id)))?;
        let (size, data) = match length.wrapping_sub(class.data_length) < class.usual_lengths {
            true => {
                ((class.base_size + u64::from(class.width) * u64::from(length)) & class.size_mask as u64, record.data)
            }
            false => self.unusual(class, record.address, length, record.data, at),
        };
        let shape = select(is_instance, Shape::Instance, Shape::Array { length });
        Some(Object {
            address: record.address,
            class: ClassId(class.id),
            shape,
            size,
            data,
            locator: Locator(at as u64),
        })
    }

    /// The size, and the data that may be read.
    #[inline(never)]
    #[cold]
    fn unusual<'a>(
        &self,
        class: &ClassFacts,
        address: Address,
        length: u32,
        data: &'a [u8],
        at: usize,
    ) -> (u64, &'a [u8]) {
        if class.width == 0 {
            let data = if length == class.data_length { data } else { &[] };
            return (self.instance_size(class, data), data);
        }
        (self.array_size(address, length, class.width.into(), at), if class.is_blanked { &[] } else { data })
    }

    fn array_size(&self, array: Address, length: u32, width: u64, at: usize) -> u64 {
        if length >= shortened::MIN_LENGTH
            && let Some(&(_, size)) = self.sizing.shortened.iter().find(|&&(address, _)| address == array)
        {
            return size;
        }
        let tail_size =
            self.sizing.android.as_ref().and_then(|android| {
                android.tail_size(array, u64::from(length) * width, self.string_before(at, android))
            });
        tail_size.unwrap_or_else(|| self.layout.size_of_elements(width, length))
    }

    fn string_before(&self, at: usize, android: &Android) -> Option<Address> {
        let class = ClassKey::Instance(android.inline_string?.0.get());
        let length = objects::instance_header_length(4) + self.classes.get(class.into())?.data_length as usize;
        let ending_at = |end: usize| {
            let record = objects::object::<4>(&mut Cursor::new(self.parts.get(&(end.checked_sub(length)?..end))))?;
            (record.class == class.into()).then_some(record.address)
        };
        // In a copy of the dump, a new segment may start between the two.
        let segment = at.checked_sub(HEADER_SIZE).filter(|&start| self.parts.from(start).first() == Some(&SEGMENT_TAG));
        ending_at(at).or_else(|| ending_at(segment?))
    }

    fn instance_size(&self, class: &ClassFacts, data: &[u8]) -> u64 {
        match self.stack_chunk {
            Some((id, offset)) if id.0 == class.id => {
                let words = records::encoding(self.id_size).read_field(ValueType::Int, offset, data);
                let words = words.and_then(|words| words.integer()?.try_into().ok());
                self.layout.stack_chunk_size(class.base_size, words.unwrap_or(0))
            }
            _ => class.base_size,
        }
    }

    /// Hands over each object's record with its offset.
    #[inline(always)]
    fn for_each_record<'a, const ID: usize>(&'a self, chunk: &Chunk, mut visit: impl FnMut(ObjectRecord<'a>, usize)) {
        let end = chunk.span.end as usize;
        let mut cursor = Cursor::new(self.parts.get(&(chunk.span.start as usize..end)));
        while !cursor.rest().is_empty() {
            cursor.fetch_ahead();
            let at = end - cursor.rest().len();
            if let Some(record) = objects::object::<ID>(&mut cursor) {
                visit(record, at);
            } else if let Some(rest) = skip_other(cursor, ID) {
                cursor = rest;
            } else {
                return;
            }
        }
    }

    fn scan_with<'a, const ID: usize>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        self.for_each_record::<ID>(
            chunk,
            #[inline(always)]
            |record, at| {
                if let Some(object) = self.resolve(&record, at, |class| wanted.contains(class)) {
                    out.push(object);
                }
            },
        );
    }
}

#[cold]
fn skip_other(mut cursor: Cursor, id_size: usize) -> Option<Cursor> {
    if cursor.rest().first() == Some(&SEGMENT_TAG) {
        cursor.take(HEADER_SIZE)?;
    } else {
        records::other(&mut cursor, 0, id_size).ok()?;
    }
    Some(cursor)
}

impl Source for HprofSource {
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        match self.id_size {
            4 => self.scan_with::<4>(chunk, wanted, out),
            _ => self.scan_with::<8>(chunk, wanted, out),
        }
    }

    fn locate(&self, chunk: &Chunk, _: &ClassSet, out: &mut Vec<(Address, Locator)>) {
        let place = |record: ObjectRecord, at: usize| (record.address, Locator(at as u64));
        match self.id_size {
            4 => self.for_each_record::<4>(chunk, |record, at| out.push(place(record, at))),
            _ => self.for_each_record::<8>(chunk, |record, at| out.push(place(record, at))),
        }
    }

    #[inline(always)]
    fn object(&self, at: Locator) -> Option<Object<'_>> {
        let mut cursor = Cursor::new(self.bytes_at(at));
        let record = match self.id_size {
            4 => objects::object::<4>(&mut cursor),
            _ => objects::object::<8>(&mut cursor),
        };
        self.resolve(&record?, at.0 as usize, |_| true)
    }

    #[inline]
    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.parts.from(at.0 as usize)
    }
}
