//! Fields and subscripts. The last argument of each function names its `Reading`.

use std::ops::Range;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_datafusion_err};

use super::reading::{Cell, Reading};
use crate::heap::{Address, ClassId, Collection, FieldSlot, Heap, Item, Lookup, Object, Shape, Value, ValueType};
use crate::sql::field_values::PerClass;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::types::{SqlType, boolean_array, integer_array, list_array, list_of, text_array};
use crate::sql::withheld;

/// MAT takes these for maps, whose keys are the elements.
const SETS_OF_ENTRIES: [&str; 3] =
    ["java.util.HashSet", "java.util.TreeSet", "java.util.concurrent.ConcurrentSkipListSet"];

/// The name under which an array has its length, as in Java and jhat.
pub(in crate::oql) const ARRAY_LENGTH: &str = "length";

/// An instance's field, a class's static, or an array's length.
pub(in crate::oql) const FIELD: Function = Function {
    name: "readField",
    parameters: &[Parameter::Reference, Parameter::Text, Parameter::Text],
    returns: Returns::Computed(|_, literals| Ok(planned(literals).arrow())),
    evaluate: field,
    ..Function::OF_REFERENCE
};

/// Whether `FIELD` finds the name in the object.
pub(in crate::oql) const HAS_FIELD: Function = Function {
    name: "hasField",
    parameters: &[Parameter::Reference, Parameter::Text],
    returns: Returns::Always(SqlType::Boolean),
    evaluate: |call| {
        let (heap, name) = (call.heap, call.constant_text(1)?.unwrap_or_default());
        let has_field = |object: &Object| match object.shape {
            Shape::Class(class) => find_static(heap, class, name).is_some(),
            Shape::Array { .. } => name == ARRAY_LENGTH,
            Shape::Instance => find_field(heap, object.class, name).is_some(),
        };
        Ok(boolean_array(call.objects(0)?.iter().map(|object| object.as_ref().map(has_field))))
    },
    ..FIELD
};

/// `x[i]`
pub(in crate::oql) const ELEMENT: Function = Function {
    name: "readElement",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Text],
    evaluate: element,
    ..FIELD
};

/// `x[i:j]`. Read for its type, it gives the one type of all elements.
pub(in crate::oql) const SLICE: Function = Function {
    name: "readSlice",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Integer, Parameter::Text],
    returns: Returns::Computed(|_, literals| {
        Ok(match planned(literals) {
            Reading::Type => Reading::Type.arrow(),
            reading => list_of(reading.arrow()),
        })
    }),
    evaluate: slice,
    ..FIELD
};

/// The subscript by which SQL finds the element at a Java index. It finds none at 0.
pub(in crate::oql) const LIST_POSITION: Function = Function {
    name: "listPosition",
    parameters: &[Parameter::Integer],
    returns: Returns::Always(SqlType::Integer),
    evaluate: |call| Ok(integer_array(call.integers(0)?.iter().map(|index| Some(index?.saturating_add(1).max(0))))),
    ..FIELD
};

fn planned(literals: &[Option<&str>]) -> Reading {
    Reading::named(literals.last().copied().flatten())
}

fn reading(call: &Call) -> Result<Reading> {
    Ok(Reading::named(call.constant_text(call.arguments.len() - 1)?))
}

/// Where a class and its superclass both have the name, MAT reads the superclass's field, unlike Java.
pub(in crate::oql) fn find_field(heap: &Heap, class: ClassId, name: &str) -> Option<FieldSlot> {
    heap.fields_of(class).iter().copied().find(|&slot| heap.field(slot).name == name)
}

/// As in Java, a class inherits the statics of its superclasses.
fn find_static(heap: &Heap, class: ClassId, name: &str) -> Option<Value> {
    heap.lineage(class).find_map(|class| heap.class(class).static_value(name))
}

fn field(call: &Call) -> Result<ArrayRef> {
    let (heap, name) = (call.heap, call.constant_text(1)?.unwrap_or_default());
    let mut slots = PerClass::new(|class| find_field(heap, class, name));
    let mut cell = |object: &Object| match object.shape {
        Shape::Class(class) => find_static(heap, class, name).map(Cell::Value),
        Shape::Array { .. } if name == ARRAY_LENGTH => Some(Cell::Value(Value::Int(object.length()?.try_into().ok()?))),
        _ => heap.read(object, slots.get(object.class)?).map(Cell::Value),
    };
    let objects = call.objects(0)?;
    let is_withheld = |object: &Object| match object.shape {
        Shape::Class(class) => heap
            .class(class)
            .statics
            .iter()
            .any(|field| field.name == name && field.value.value_type() != ValueType::Object),
        _ => find_field(heap, object.class, name).is_some_and(|slot| slot.value_type != ValueType::Object),
    };
    if call.snapshot.withholds_values() && objects.iter().flatten().any(is_withheld) {
        return Err(withheld::refusal(&format!("the field {name}"), None));
    }
    reading(call)?.array(call, objects.iter().map(|object| cell(object.as_ref()?)).collect())
}

enum Sequence<'a> {
    Array(Object<'a>),
    Collection(Collection<'a>, Address),
}

impl<'a> Sequence<'a> {
    fn of(lookup: Lookup<'a>, object: Object<'a>) -> Result<Self> {
        if object.length().is_some() {
            return Ok(Self::Array(object));
        }
        let collection = lookup.collection(&object).filter(|collection| !collection.has_primitives());
        let backing_map = collection
            .as_ref()
            .and_then(Collection::wraps)
            .filter(|_| SETS_OF_ENTRIES.iter().any(|set| lookup.heap().descends_from(object.class, set)));
        let backing_map = backing_map.and_then(|map| lookup.collection(&lookup.object(map)?));
        backing_map.or(collection).map(|collection| Self::Collection(collection, object.address)).ok_or_else(|| {
            let (class, address) = (&lookup.heap().class(object.class).name, object.address);
            exec_datafusion_err!(
                "{class} @ {address} is neither an array nor a known collection of objects, so it has no elements"
            )
        })
    }

    fn all(call: &Call<'a>) -> Result<impl Iterator<Item = Result<Option<Self>>>> {
        let (lookup, objects) = (call.values()?, call.objects(0)?);
        let is_withheld = |object: &Object| call.heap.class(object.class).element != Some(ValueType::Object);
        if call.snapshot.withholds_values() && objects.iter().flatten().any(is_withheld) {
            return Err(withheld::refusal("the elements of a primitive array or a collection", None));
        }
        Ok(objects.into_iter().map(move |object| object.map(|object| Self::of(lookup, object)).transpose()))
    }

    fn reading(&self, call: &Call) -> Option<Reading> {
        match self {
            Self::Array(array) => call.heap.class(array.class).element.map(Reading::from),
            Self::Collection(collection, _) => Some(if collection.is_map() { Reading::Entry } else { Reading::Object }),
        }
    }

    fn cell(&self, item: Item) -> Cell {
        match self {
            Self::Collection(map, address) if map.is_map() => {
                Cell::Entry(Item { node: item.node.or(Some(*address)), ..item })
            }
            _ => Cell::Value(Value::Object(item.key)),
        }
    }
}

fn element(call: &Call) -> Result<ArrayRef> {
    let cell = |sequence: Sequence, index: i64| match (&sequence, u32::try_from(index).ok()?) {
        (Sequence::Array(array), index) => call.heap.element(array, index).map(Cell::Value),
        (Sequence::Collection(collection, _), index) => {
            Some(sequence.cell(*collection.first(index as usize + 1).items.get(index as usize)?))
        }
    };
    let indexes = call.integers(1)?;
    let cells = Sequence::all(call)?
        .zip(&indexes)
        .map(|(sequence, index)| Ok(sequence?.zip(index).and_then(|(sequence, index)| cell(sequence, index))));
    reading(call)?.array(call, cells.collect::<Result<_>>()?)
}

/// The last position is included, a negative one counts from the end, and both are kept within the length.
fn range(first: i64, last: i64, length: usize) -> Range<usize> {
    let from_start = |position: i64| if position < 0 { position + length as i64 } else { position };
    let start = from_start(first).clamp(0, length as i64);
    start as usize..from_start(last).saturating_add(1).clamp(start, length as i64) as usize
}

fn slice(call: &Call) -> Result<ArrayRef> {
    let reading = reading(call)?;
    if reading == Reading::Type {
        let types =
            Sequence::all(call)?.map(|sequence| Ok(sequence?.and_then(|one| one.reading(call)).map(<&str>::from)));
        return Ok(text_array(types.collect::<Result<Vec<_>>>()?));
    }
    let (firsts, lasts) = (call.integers(1)?, call.integers(2)?);
    let (mut cells, mut lengths) = (Vec::new(), Vec::new());
    for ((sequence, first), last) in Sequence::all(call)?.zip(&firsts).zip(&lasts) {
        let before = cells.len();
        let given = sequence?.zip(first.zip(last));
        match &given {
            None => {}
            Some((Sequence::Array(array), (first, last))) => {
                let Range { start, end } = range(*first, *last, array.length().unwrap_or(0) as usize);
                cells.extend(call.heap.elements(array, start as u32..end as u32).map(|value| Some(Cell::Value(value))));
            }
            Some((sequence @ Sequence::Collection(collection, _), (first, last))) => {
                let items = collection.items();
                cells.extend(items[range(*first, *last, items.len())].iter().map(|&item| Some(sequence.cell(item))));
            }
        }
        lengths.push(given.map(|_| cells.len() - before));
    }
    list_array(reading.array(call, cells)?, &lengths)
}
