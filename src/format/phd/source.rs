//! Reads objects from a transcript.

use serde::{Deserialize, Serialize};

use super::sizes::array_size;
use super::transcript::Row;
use crate::format::cursor::Cursor;
use crate::heap::{Chunk, ClassId, ClassSet, Layout, Locator, Object, Shape, Source, UNKNOWN_LENGTH, ValueType};
use crate::index::Bytes;

/// What a row's kind stands for.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Binding {
    pub class: ClassId,
    pub element: Option<ValueType>,
    pub instance_size: u64,
}

pub(super) struct TranscriptSource {
    pub rows: Bytes,
    pub bindings: Vec<Binding>,
    pub layout: Layout,
}

impl TranscriptSource {
    #[inline]
    fn read<'a>(&self, cursor: &mut Cursor<'a>) -> Option<Object<'a>> {
        let locator = Locator((self.rows.len() - cursor.rest().len()) as u64);
        let (Row { address, size, kind, length }, data) = Row::read(cursor)?;
        let binding = self.bindings.get(kind as usize)?;
        let (shape, estimate) = match binding.element {
            None => (Shape::Instance, binding.instance_size),
            Some(element) => {
                let slots = if length == UNKNOWN_LENGTH { (data.len() / 8) as u32 } else { length };
                (Shape::Array { length }, array_size(element, slots, &self.layout))
            }
        };
        Some(Object { address, class: binding.class, shape, size: size.unwrap_or(estimate), data, locator })
    }
}

impl Source for TranscriptSource {
    fn scan<'a>(&'a self, chunk: &Chunk, wanted: &ClassSet, out: &mut Vec<Object<'a>>) {
        let mut cursor = Cursor::new(self.bytes_at(Locator(chunk.span.start)));
        let objects =
            std::iter::from_fn(|| self.read(&mut cursor)).take_while(|object| object.locator.0 < chunk.span.end);
        out.extend(objects.filter(|object| wanted.contains(object.class)));
    }

    fn object(&self, at: Locator) -> Option<Object<'_>> {
        self.read(&mut Cursor::new(self.bytes_at(at)))
    }

    fn bytes_at(&self, at: Locator) -> &[u8] {
        self.rows.get(at.0 as usize..).unwrap_or(&[])
    }
}
