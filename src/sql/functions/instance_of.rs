//! `instance_of`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;
use foldhash::HashMap;

use super::{Call, Function, Parameter, Returns};
use crate::sql::class_names::{resolve, resolve_supertype};
use crate::sql::types::{SqlType, boolean_array};

pub(crate) const INSTANCE_OF: Function = Function {
    name: "instance_of",
    usage: "r, 'class'",
    description: "Whether the object is of that class or a subclass.",
    parameters: &[Parameter::Reference, Parameter::Text],
    returns: Returns::Computed(|heap, literals| {
        if let [_, Some(class)] = literals {
            resolve_supertype(heap, class)?;
        }
        Ok(SqlType::Boolean.arrow())
    }),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let names = call.texts(1)?;
    let (mut resolved, mut verdicts) = (HashMap::default(), HashMap::default());
    let mut results = Vec::with_capacity(call.rows);
    for (object, written) in call.objects(0)?.into_iter().zip(&names) {
        if let Some(written) = written.filter(|written| !resolved.contains_key(written)) {
            // Of several snapshots, some may lack the class.
            let is_absent = call.is_one_of_many && resolve(call.heap, written).is_err();
            resolved.insert(written, if is_absent { written } else { resolve_supertype(call.heap, written)? });
        }
        results.push(object.zip(written).map(|(object, written)| {
            *verdicts
                .entry((object.class, written))
                .or_insert_with(|| call.heap.is_assignable(object.class, resolved[written]))
        }));
    }
    Ok(boolean_array(results))
}
