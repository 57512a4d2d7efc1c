//! The field visitor: the typed values of instance fields, statics and array elements.

use std::ops::Range;

use super::{Address, ClassId, Encoding, Field, Heap, Object, Shape, Static, Value, ValueType};

/// An instance field, with all that it takes to read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct FieldSlot {
    pub declared_in: ClassId,
    pub value_type: ValueType,
    position: u32,
    offset: u32,
}

impl FieldSlot {
    /// For `Encoding::read_field`.
    pub fn offset(self) -> u32 {
        self.offset
    }
}

/// Where in an object a value is.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Slot<'a> {
    Field(FieldSlot),
    Static(&'a Static),
    Element(u32),
    /// A reference whose field or index the snapshot does not record.
    Unnamed,
}

/// A class's own and inherited instance fields.
pub(super) struct FieldTable {
    all: Vec<FieldSlot>,
    references: Vec<FieldSlot>,
}

impl Heap {
    #[inline]
    fn field_table(&self, class: ClassId) -> &FieldTable {
        self.field_tables[class.index()].get_or_init(|| {
            let lineage: Vec<ClassId> = self.lineage(class).collect();
            let all: Vec<FieldSlot> = lineage.into_iter().rev().flat_map(|class| self.declared_fields(class)).collect();
            let references = all.iter().copied().filter(|slot| slot.value_type == ValueType::Object).collect();
            FieldTable { all, references }
        })
    }

    fn declared_fields(&self, class: ClassId) -> impl Iterator<Item = FieldSlot> {
        (0..self.class(class).fields.len()).map(move |position| self.slot(class, position))
    }

    #[inline]
    fn slot(&self, class: ClassId, position: usize) -> FieldSlot {
        let declaring = self.class(class);
        let field = &declaring.fields[position];
        FieldSlot {
            declared_in: class,
            value_type: field.value_type,
            position: position as u32,
            // No object has data so far out, so a blanked field costs the readers no test.
            offset: if declaring.has_values_of(field.value_type) { field.offset } else { u32::MAX },
        }
    }

    /// All instance fields of a class, from those of `Object` down to its own.
    #[inline]
    pub fn fields_of(&self, class: ClassId) -> &[FieldSlot] {
        &self.field_table(class).all
    }

    #[inline]
    pub fn field(&self, slot: FieldSlot) -> &Field {
        &self.class(slot.declared_in).fields[slot.position as usize]
    }

    /// The field that Java code in `class` means by `name`: its own hides an inherited one.
    pub fn find_field(&self, class: ClassId, name: &str) -> Option<FieldSlot> {
        self.lineage(class).find_map(|class| {
            let position = self.class(class).fields.iter().position(|field| field.name == name)?;
            Some(self.slot(class, position))
        })
    }

    /// `None` if the snapshot lacks the value. The slot must be one of the object's class.
    #[inline(always)]
    pub fn read(&self, object: &Object, slot: FieldSlot) -> Option<Value> {
        self.model.encoding.read_field(slot.value_type, slot.offset, object.data)
    }

    /// An instance field by name. For many objects, `find_field` once and `read` is faster.
    pub fn get(&self, object: &Object, name: &str) -> Option<Value> {
        self.read(object, self.find_field(object.class, name)?)
    }

    #[inline]
    pub fn element(&self, array: &Object, index: u32) -> Option<Value> {
        self.elements(array, index..index.checked_add(1)?).next()
    }

    /// An array's length, unless the snapshot lacks its elements.
    #[inline]
    pub fn readable_length(&self, array: &Object) -> Option<u32> {
        let width = self.model.encoding.width(self.class(array.class).element?);
        array.length().filter(|&length| self.has_values && length as usize * width <= array.data.len())
    }

    /// The elements in `range`, as far as the array and its data go.
    #[inline]
    pub fn elements<'a>(&self, array: &Object<'a>, range: Range<u32>) -> impl Iterator<Item = Value> + use<'a> {
        let encoding = self.model.encoding;
        let element = self.class(array.class).element.unwrap_or(ValueType::Byte);
        let width = encoding.width(element);
        let end = range.end.min(array.length().filter(|_| self.has_values).unwrap_or(0)) as usize;
        let data = array.data.get(range.start as usize * width..array.data.len().min(end * width)).unwrap_or(&[]);
        data.chunks_exact(width).filter_map(move |bytes| encoding.read(element, bytes))
    }

    pub fn encoding(&self) -> Encoding {
        self.model.encoding
    }

    /// Hands over each field of an instance, static of a class object, or element of an array.
    #[inline]
    pub fn visit<'a>(&'a self, object: &Object, visitor: impl FnMut(Slot<'a>, Value)) {
        self.visit_slots(object, |table| &table.all, visitor);
    }

    /// Like `visit`, for the references that are not null.
    #[inline]
    pub fn visit_references<'a>(&'a self, object: &Object, mut visitor: impl FnMut(Slot<'a>, Address)) {
        if self.class(object.class).element.is_none_or(|element| element == ValueType::Object) {
            self.visit_slots(
                object,
                |table| &table.references,
                |slot, value| {
                    if let Some(target) = value.address() {
                        visitor(slot, target);
                    }
                },
            );
        }
    }

    #[inline(always)]
    fn visit_slots<'a>(
        &'a self,
        object: &Object,
        fields: impl Fn(&FieldTable) -> &Vec<FieldSlot>,
        mut visitor: impl FnMut(Slot<'a>, Value),
    ) {
        match object.shape {
            Shape::Instance | Shape::Array { .. } if !self.has_values => {
                let encoding = &self.model.encoding;
                let references = object.data.chunks_exact(encoding.width(ValueType::Object));
                references
                    .filter_map(|bytes| encoding.read(ValueType::Object, bytes))
                    .for_each(|value| visitor(Slot::Unnamed, value));
            }
            Shape::Instance if object.data.is_empty() => {}
            Shape::Instance => {
                for &slot in fields(self.field_table(object.class)) {
                    if let Some(value) = self.read(object, slot) {
                        visitor(Slot::Field(slot), value);
                    }
                }
            }
            Shape::Array { length } => {
                for (index, value) in (0..length).zip(self.elements(object, 0..length)) {
                    visitor(Slot::Element(index), value);
                }
            }
            Shape::Class(class) => {
                for field in self.class(class).readable_statics() {
                    visitor(Slot::Static(field), field.value);
                }
            }
        }
    }
}
