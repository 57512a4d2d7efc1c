//! `map_get`

use datafusion::arrow::array::{ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Float64Type};
use datafusion::common::{Result, exec_err};

use super::bytes::is_named;
use super::{Call, Function, Parameter, Returns};
use crate::heap::{Key, Object, Value};
use crate::sql::container::Container;
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, type_name};

pub(crate) const MAP_GET: Function = Function {
    name: "map_get",
    usage: "r, key",
    description: "A map's value for a key: text, a number, a boolean or a reference. \
                  A `Properties` falls back to its defaults.",
    parameters: &[Parameter::Reference, Parameter::Any],
    returns: Returns::Computed(|_, _| Ok(SqlType::Reference.of_java_value())),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, maps, keys) = (call.values()?, call.objects(0)?, keys(call)?);
    let mut rows: Vec<(usize, Object)> = (0..).zip(maps).filter_map(|(row, map)| Some((row, map?))).collect();
    rows.sort_by_key(|(_, map)| map.address);
    let mut values = vec![None; call.rows];
    // Each map is read once, for all the rows that ask it.
    for rows in rows.chunk_by(|one, other| one.1.address == other.1.address) {
        call.heap.monitor().check()?;
        let map = &rows[0].1;
        if is_named(call) {
            Container::Map.expect_kind_at(lookup, map.address)?;
        }
        let Some(index) = lookup.key_index(map) else { continue };
        for &(row, _) in rows {
            values[row] = match keys[row].iter().flatten().find_map(|key| index.get(lookup, key)) {
                None => None,
                Some(Value::Object(address)) => address,
                Some(_) => {
                    return exec_err!(
                        "the values of the {} at {} are primitives\n\
                         hint: the table map_entries has them as value_long or value_double",
                        lookup.heap().class(map.class).name,
                        map.address
                    );
                }
            };
        }
    }
    Ok(reference_array(call.id, values))
}

/// The keys to try in turn for each row. A reference finds the very object, or else an equal string, box or other value.
fn keys<'a>(call: &Call<'a>) -> Result<Vec<[Option<Key<'a>>; 2]>> {
    let (lookup, given) = (call.heap.lookup()?, call.array(1)?);
    let only = |key| [key, None];
    Ok(match SqlType::of_arrow(given.data_type()) {
        Some(SqlType::Reference) => {
            let keys = |object: Object<'a>| {
                let equal = lookup.heap().is_value(object.class).then(|| lookup.value_key(&object)).flatten();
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
