//! `map_get`

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::{Result, exec_err};
use foldhash::HashMap;

use super::{Call, Function, Parameter};
use crate::heap::{Address, Item, Key, Lookup, Object};
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, type_name};

pub(crate) const MAP_GET: Function = Function {
    name: "map_get",
    usage: "r, key",
    description: "A map's value for a key: text, a number, a boolean or a reference. \
                  A `Properties` falls back to its defaults.",
    parameters: &[Parameter::Reference, Parameter::Any],
    evaluate,
    ..Function::OF_REFERENCE
};

/// A row, and the keys to try for it in turn.
type Wanted<'a> = (usize, [Option<Key<'a>>; 2]);

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, maps) = (call.heap.lookup()?, call.objects(0)?);
    let mut rows: Vec<Wanted> = keys(call)?.into_iter().enumerate().collect();
    let address = |row: &Wanted| maps[row.0].map(|map| map.address);
    rows.sort_by_key(address);
    let mut values = vec![None; call.rows];
    let mut found = HashMap::default();
    // Each map is read once, for all the rows that ask it.
    for rows in rows.chunk_by(|one, other| address(one) == address(other)) {
        call.heap.monitor().check()?;
        let Some(map) = maps[rows[0].0].and_then(|map| lookup.collection(&map)).filter(|map| map.is_map()) else {
            continue;
        };
        found.clear();
        found.extend(rows.iter().flat_map(|row| row.1.iter().flatten()).map(|key| (key.clone(), None)));
        map.with_defaults().for_each(|map| search(lookup, &map.items(), &mut found));
        for (row, keys) in rows {
            values[*row] = keys.iter().flatten().find_map(|key| found[key]).flatten();
        }
    }
    Ok(reference_array(call.id, values))
}

/// Gives each wanted key that has no value yet the value of its first entry.
fn search<'a>(lookup: Lookup<'a>, entries: &[Item], wanted: &mut HashMap<Key<'a>, Option<Option<Address>>>) {
    for entry in entries {
        let Some(object) = entry.key.and_then(|key| lookup.object(key)) else { continue };
        for key in [Some(Key::Identity(object.address)), value_key(lookup, &object)].into_iter().flatten() {
            if let Some(value) = wanted.get_mut(&key) {
                value.get_or_insert(entry.value);
            }
        }
    }
}

fn value_key<'a>(lookup: Lookup<'a>, object: &Object<'a>) -> Option<Key<'a>> {
    lookup.box_key(object).or_else(|| lookup.text(object).map(Key::Text))
}

/// A reference finds the very object, or else an equal string, box or other value.
fn keys<'a>(call: &Call<'a>) -> Result<Vec<[Option<Key<'a>>; 2]>> {
    let (lookup, given) = (call.heap.lookup()?, call.array(1)?);
    let only = |key| [key, None];
    Ok(match SqlType::of_arrow(given.data_type()) {
        Some(SqlType::Reference) => {
            let keys = |object: Object<'a>| {
                let equal = lookup.is_value(object.class).then(|| value_key(lookup, &object)).flatten();
                [Some(Key::Identity(object.address)), equal]
            };
            call.objects(1)?.into_iter().map(|object| object.map_or(only(None), keys)).collect()
        }
        Some(SqlType::Text) => {
            call.texts(1)?.iter().map(|text| only(text.map(|text| Key::Text(text.to_owned().into())))).collect()
        }
        Some(SqlType::Integer) => call.integers(1)?.iter().map(|number| only(number.map(Key::Integer))).collect(),
        Some(SqlType::Fraction) => {
            let numbers = cast(&given, &DataType::Float64)?;
            numbers.as_primitive::<Float64Type>().iter().map(|number| only(number.map(Key::number))).collect()
        }
        Some(SqlType::Boolean) => {
            cast(&given, &DataType::Boolean)?.as_boolean().iter().map(|value| only(value.map(Key::Boolean))).collect()
        }
        None if given.data_type().is_null() => vec![only(None); call.rows],
        None => return exec_err!("the key in map_get(r, key) cannot be {}", type_name(given.data_type())),
    })
}
