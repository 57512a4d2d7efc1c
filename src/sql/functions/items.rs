//! `items`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err};

use super::bytes::is_named;
use super::{Call, Function, Returns};
use crate::heap::{Address, Lookup, Object, Value, ValueType};
use crate::sql::reference::{VALUE, reference_array};
use crate::sql::types::{list_array, list_of};
use crate::sql::withheld;

pub(super) const ITEMS: Function = Function {
    name: "items",
    description: "The list of what is in an object array or a known collection of objects, else NULL. \
                  For a map these are its keys, followed by those of a `Properties`' defaults.",
    returns: Returns::Computed(|_, _| Ok(list_of(VALUE))),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let lookup = call.values()?;
    let (mut all, mut lengths) = (Vec::new(), Vec::new());
    for object in call.objects(0)? {
        call.heap.monitor().check()?;
        if call.snapshot.withholds_values() && object.is_some_and(|object| lookup.collection(&object).is_some()) {
            return Err(withheld::of_elements());
        }
        let found = object.and_then(|object| items(lookup, &object));
        if let Some(object) = object.filter(|_| found.is_none() && is_named(call)) {
            let class = &lookup.heap().class(object.class).name;
            return exec_err!("the {class} at {} is no object array or known collection of objects", object.address);
        }
        lengths.push(found.as_ref().map(Vec::len));
        all.extend(found.into_iter().flatten());
    }
    list_array(reference_array(call.id, all), &lengths)
}

fn items<'a>(lookup: Lookup<'a>, object: &Object<'a>) -> Option<Vec<Option<Address>>> {
    if lookup.heap().class(object.class).element == Some(ValueType::Object) {
        let elements = lookup.heap().elements(object, 0..lookup.heap().readable_length(object)?);
        return Some(elements.map(|element| element.address()).collect());
    }
    let keys = lookup.collection(object)?.with_defaults().flat_map(|level| level.contents().into_values());
    keys.map(|[key, _]| if let Value::Object(address) = key { Some(address) } else { None }).collect()
}
