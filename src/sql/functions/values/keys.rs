//! Keys: bytes that are equal when two values are, and that sort as the values do.
//!
//! | Value | Key |
//! | --- | --- |
//! | Boolean | `00 01`, then 0 or 1 |
//! | Number | `00 02`, the nearest double, and the distance from that double |
//! | String | Its UTF-8, with `00 FF` for NUL. The empty string is `00 03` |
//! | Enum constant, `Character` | As a string, then `00 01` and the class |
//! | Any other object | `FF`, which no UTF-8 starts with, and the reference |
//!
//! So most strings are their own keys, and numbers and addresses fit into the 12 bytes of an Arrow view.

use std::sync::Arc;

use datafusion::arrow::array::{
    Array, ArrayRef, AsArray, BinaryViewBuilder, BooleanArray, Decimal128Array, LargeListArray,
};
use datafusion::arrow::compute::{cast, filter};
use datafusion::arrow::datatypes::{DataType, Decimal128Type};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::{Result, internal_err};
use foldhash::HashSet;

use super::CONVERSION;
use crate::heap::{Heap, Plain, Text, Value};
use crate::sql::Content;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::{Reference, VALUE, WIDTH, array_of_kind, is_value, references};
use crate::sql::types::list_array;

const BOOLEAN: [u8; 2] = [0, 1];
const NUMBER: [u8; 2] = [0, 2];
const EMPTY_TEXT: [u8; 2] = [0, 3];
const NUL: [u8; 2] = [0, 0xff];
const CLASS_FOLLOWS: [u8; 2] = [0, 1];
/// Sorts before whatever else can follow a key's text.
const REFERENCE_FOLLOWS: [u8; 2] = [0, 0];
const OBJECT: u8 = 0xff;
const PACKED_TYPE: DataType = DataType::Decimal128(38, 0);

pub(crate) const KEY: Function = Function {
    name: "__key",
    parameters: &[Parameter::Any],
    returns: Returns::ForEach { of: is_value, gives: |_| Ok(DataType::BinaryView) },
    content: |_| Some(Content::Text),
    evaluate: |call| keys(call, |_, _| {}),
    ..CONVERSION
};

/// A key with its reference behind it, so that `min` and the like can give the reference back.
pub(crate) const CARRIER: Function = Function {
    name: "__carrier",
    evaluate: |call| {
        keys(call, |key, reference| {
            key.extend(REFERENCE_FOLLOWS);
            key.extend(reference.to_bytes());
        })
    },
    ..KEY
};

pub(crate) const CARRIED: Function = Function {
    name: "__carried",
    returns: Returns::ForEach { of: |of| *of == DataType::BinaryView, gives: |_| Ok(VALUE) },
    parts: &[],
    evaluate: |call| {
        let reference = |carrier: &[u8]| Reference::from_bytes(carrier.last_chunk::<WIDTH>()?);
        Ok(array_of_kind(&VALUE, call.array(0)?.as_binary_view().iter().map(|carrier| reference(carrier?))))
    },
    ..KEY
};

/// A value's reference as a number, for which DataFusion has a fast `min` by group.
pub(crate) const PACKED: Function = Function {
    name: "__packed",
    returns: Returns::ForEach { of: is_value, gives: |_| Ok(PACKED_TYPE) },
    parts: &[],
    evaluate: |call| {
        let number = |Reference { snapshot, address }| i128::from(snapshot.0) << 64 | i128::from(address.get());
        let numbers: Decimal128Array = references(&call.array(0)?).map(|reference| reference.map(number)).collect();
        Ok(Arc::new(numbers.with_data_type(PACKED_TYPE)))
    },
    ..KEY
};

pub(crate) const UNPACKED: Function = Function {
    name: "__unpacked",
    returns: Returns::ForEach { of: |of| *of == PACKED_TYPE, gives: |_| Ok(VALUE) },
    parts: &[],
    evaluate: |call| {
        let reference = |number: i128| Reference::from_bytes(number.to_be_bytes().last_chunk::<WIDTH>()?);
        let numbers = call.array(0)?;
        Ok(array_of_kind(&VALUE, numbers.as_primitive::<Decimal128Type>().iter().map(|number| reference(number?))))
    },
    ..KEY
};

/// The first item of a list for each of its keys, which the second argument lists.
pub(crate) const DISTINCT_ITEMS: Function = Function {
    name: "__distinct_items",
    parameters: &[Parameter::Any, Parameter::Any],
    returns: Returns::AsFirstArgument,
    heading: Some(|arguments| Some(format!("distinct {}", arguments[0].schema_name()))),
    parts: &[],
    evaluate: distinct_items,
    ..Function::OF_REFERENCE
};

fn keys(call: &Call, append: impl Fn(&mut Vec<u8>, Reference)) -> Result<ArrayRef> {
    let (lookup, addresses) = (call.values()?, call.addresses(0)?);
    let objects = lookup.objects(addresses.iter().copied());
    let (mut keys, mut key) = (BinaryViewBuilder::with_capacity(call.rows), Vec::new());
    for (address, value) in addresses.iter().zip(lookup.plain_values(&objects)) {
        let Some(address) = *address else {
            keys.append_null();
            continue;
        };
        let reference = Reference { snapshot: call.id, address };
        key.clear();
        match value {
            Some(value) => write_value(&mut key, value, call.heap),
            None => key.extend([OBJECT].into_iter().chain(reference.to_bytes())),
        }
        append(&mut key, reference);
        keys.try_append_value(&key)?;
    }
    Ok(Arc::new(keys.finish()))
}

#[inline]
fn write_value(key: &mut Vec<u8>, value: Plain, heap: &Heap) {
    match value {
        Plain::String(text) => write_text(key, text),
        Plain::Constant(text, class) => {
            write_text(key, text);
            // A class is known by its name, so that constants are equal across snapshots. Loaders may share a name.
            let name = &heap.class(class).name;
            let namesake = heap.classes_named(name).iter().position(|&other| other == class).unwrap_or(0);
            key.extend(CLASS_FOLLOWS.iter().chain(name.as_bytes()).chain(&(namesake as u32).to_be_bytes()));
        }
        Plain::Boxed(Value::Char(unit)) => {
            write_units(key, [unit].into_iter());
            key.extend(CLASS_FOLLOWS);
        }
        Plain::Boxed(Value::Boolean(value)) => key.extend(BOOLEAN.into_iter().chain([value.into()])),
        Plain::Boxed(number) => write_number(key, number),
    }
}

#[inline]
fn write_text(key: &mut Vec<u8>, text: Text) {
    match text {
        _ if text.length() == 0 => key.extend(EMPTY_TEXT),
        Text::Latin1(bytes) if bytes.iter().fold(true, |is_plain, &byte| is_plain & (byte as i8 > 0)) => {
            key.extend_from_slice(bytes);
        }
        _ => write_units(key, text.units()),
    }
}

/// A lone surrogate keeps its own code, since strings that differ in one are not equal.
fn write_units(key: &mut Vec<u8>, units: impl Iterator<Item = u16>) {
    for decoded in char::decode_utf16(units) {
        match decoded.map_err(|error| error.unpaired_surrogate()) {
            Ok('\0') => key.extend(NUL),
            Ok(character) if character.is_ascii() => key.push(character as u8),
            Ok(character) => key.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes()),
            Err(unit) => key.extend([0xed, 0x80 | (unit >> 6) as u8 & 0x3f, 0x80 | unit as u8 & 0x3f]),
        }
    }
}

/// A `long` is at most 512 from the nearest double. All NaNs are one, and sort last; the two zeros are one.
fn write_number(key: &mut Vec<u8>, number: Value) {
    let (nearest, distance) = match (number.integer(), number.fraction()) {
        (Some(integer), _) => (integer as f64, (i128::from(integer) - integer as f64 as i128) as i16),
        (_, Some(fraction)) if !fraction.is_nan() => (fraction + 0.0, 0),
        _ => (f64::NAN.abs(), 0),
    };
    let ordered = if nearest.is_sign_negative() { !nearest.to_bits() } else { nearest.to_bits() | 1 << 63 };
    key.extend(NUMBER.into_iter().chain(ordered.to_be_bytes()).chain((distance as u16 ^ 1 << 15).to_be_bytes()));
}

fn distinct_items(call: &Call) -> Result<ArrayRef> {
    let large = |position| -> Result<LargeListArray> {
        let lists = call.array(position)?;
        let (DataType::List(item) | DataType::LargeList(item)) = lists.data_type() else {
            return internal_err!("only a list has distinct items");
        };
        Ok(cast(&lists, &DataType::LargeList(item.clone()))?.as_list().clone())
    };
    let (lists, keys) = (large(0)?, large(1)?);
    let rows = RowConverter::new(vec![SortField::new(keys.value_type())])?.convert_columns(&[keys.values().clone()])?;
    let (mut is_kept, mut lengths) = (vec![false; lists.values().len()], Vec::with_capacity(lists.len()));
    for list in 0..lists.len() {
        let items = |of: &LargeListArray| of.value_offsets()[list] as usize..of.value_offsets()[list + 1] as usize;
        let mut seen = HashSet::default();
        for (item, key) in items(&lists).zip(items(&keys)).filter(|_| lists.is_valid(list)) {
            is_kept[item] = seen.insert(rows.row(key));
        }
        lengths.push(lists.is_valid(list).then_some(seen.len()));
    }
    Ok(cast(&list_array(filter(lists.values(), &BooleanArray::from(is_kept))?, &lengths)?, call.returns)?)
}
