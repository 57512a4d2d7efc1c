//! Reads objects from records that the survey has checked.

use super::android::Android;
use super::outline::{HEADER_SIZE, SEGMENT_TAG};
use super::parts::Parts;
use super::records::{self, ClassKey, ObjectRecord};
use super::sizes::STACK_CHUNK_CLASS;
use crate::format::cursor::Cursor;
use crate::heap::{
    Address, Chunk, ClassId, ClassSet, Layout, Locator, Model, Object, Shape, Source, Totals, ValueType, WordMap,
};

pub(super) struct HprofSource {
    parts: Parts,
    id_size: usize,
    layout: Layout,
    by_id: WordMap<ClassFacts>,
    primitive_arrays: [Option<ClassId>; 9],
    /// The class of virtual threads' stacks, and the offset of its `size`.
    stack_chunk: Option<(ClassId, u32)>,
    android: Option<Android>,
}

#[derive(Clone, Copy)]
struct ClassFacts {
    id: ClassId,
    /// How many bytes of fields an instance's record must have.
    data_length: u32,
    instance_size: u64,
}

impl HprofSource {
    pub fn new(parts: Parts, model: &Model, android: Option<Android>) -> Self {
        let mut source = Self {
            parts,
            id_size: model.info.id_size.into(),
            layout: model.info.layout,
            by_id: WordMap::default(),
            primitive_arrays: [None; 9],
            stack_chunk: None,
            android,
        };
        for (id, class) in (0..).map(ClassId).zip(&model.classes).filter(|(_, class)| class.instances.count > 0) {
            if let Some(element) = class.element.filter(|&element| element != ValueType::Object) {
                source.primitive_arrays[element as usize] = Some(id);
                continue;
            }
            let mut lineage =
                std::iter::successors(Some(class), |class| Some(&model.classes[class.super_class?.index()]));
            let data_length =
                lineage.find_map(|class| class.fields.iter().map(|field| field.offset).max()).unwrap_or(0);
            let facts = ClassFacts { id, data_length, instance_size: class.instance_size.unwrap_or(0) };
            source.by_id.insert(class.address.map_or(0, Address::get), facts);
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
        let object = |class, shape, size, data| Object {
            address: record.address,
            class,
            shape,
            size,
            data,
            locator: Locator(at as u64),
        };
        let (class, element) = match record.class {
            ClassKey::PrimitiveArray(element) => (self.primitive_arrays[element as usize]?, element),
            ClassKey::ObjectArray(id) => (self.by_id.get(id)?.id, ValueType::Object),
            ClassKey::Instance(id) => {
                let class = self.by_id.get(id).filter(|class| is_wanted(class.id))?;
                let data = if record.length == class.data_length { record.data } else { &[] };
                return Some(object(class.id, Shape::Instance, self.instance_size(class, data), data));
            }
        };
        let length = record.length;
        is_wanted(class)
            .then(|| object(class, Shape::Array { length }, self.array_size(record, element, at), record.data))
    }

    #[inline(always)]
    fn array_size(&self, array: &ObjectRecord, element: ValueType, at: usize) -> u64 {
        let tail_size = self.android.as_ref().and_then(|android| {
            android.tail_size(
                array.address,
                u64::from(array.length) * self.layout.width(element),
                self.string_before(at, android),
            )
        });
        tail_size.unwrap_or_else(|| self.layout.array_size(element, array.length))
    }

    #[cold]
    fn string_before(&self, at: usize, android: &Android) -> Option<Address> {
        let class = android.inline_string?.0.get();
        let length = records::instance_header_length(4) + self.by_id.get(class)?.data_length as usize;
        let record = records::object::<4>(&mut Cursor::new(self.parts.get(&(at.checked_sub(length)?..at))))?;
        (record.class == ClassKey::Instance(class)).then_some(record.address)
    }

    #[inline(always)]
    fn instance_size(&self, class: &ClassFacts, data: &[u8]) -> u64 {
        match self.stack_chunk {
            Some((id, offset)) if id == class.id => {
                let words = records::encoding(self.id_size).read_field(ValueType::Int, offset, data);
                let words = words.and_then(|words| words.integer()?.try_into().ok());
                self.layout.stack_chunk_size(class.instance_size, words.unwrap_or(0))
            }
            _ => class.instance_size,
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
            if let Some(record) = records::object::<ID>(&mut cursor) {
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

    fn object(&self, at: Locator) -> Option<Object<'_>> {
        let mut cursor = Cursor::new(self.bytes_at(at));
        let record = match self.id_size {
            4 => records::object::<4>(&mut cursor),
            _ => records::object::<8>(&mut cursor),
        };
        self.resolve(&record?, at.0 as usize, |_| true)
    }

    #[inline]
    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.parts.from(at.0 as usize)
    }
}
