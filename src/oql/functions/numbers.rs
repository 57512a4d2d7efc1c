//! Makes fractions compare as in Java. Arrow orders NaN among the numbers, and -0 before 0.

use datafusion::arrow::array::AsArray;
use datafusion::arrow::datatypes::Float64Type;

use crate::sql::functions::{Function, Parameter, Returns};
use crate::sql::types::{SqlType, fraction_array};

/// NULL for NaN, and 0 for -0.
pub(in crate::oql) const ORDERED: Function = Function {
    name: "ordered",
    parameters: &[Parameter::Any],
    returns: Returns::Always(SqlType::Fraction),
    evaluate: |call| {
        let ordered = |number: Option<f64>| Some(number? + 0.0).filter(|number| !number.is_nan());
        Ok(fraction_array(call.array(0)?.as_primitive::<Float64Type>().iter().map(ordered)))
    },
    ..Function::OF_REFERENCE
};
