//! Numbers without the surprises of their binary forms: overflow, NaN, -0 and the digits that a float lacks.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, Int64Array};
use datafusion::arrow::compute::try_binary;
use datafusion::arrow::datatypes::Float64Type;
use datafusion::arrow::error::ArrowError;
use datafusion::common::{Result, exec_err};

use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::types::{SqlType, fraction_array};

/// NULL for NaN, and 0 for -0. Arrow would order NaN among the numbers, and -0 before 0.
pub(in crate::oql) const ORDERED: Function = Function {
    name: "ordered",
    parameters: &[Parameter::Any],
    returns: Returns::Always(SqlType::Fraction),
    parts: &[],
    evaluate: |call| {
        let ordered = |number: Option<f64>| Some(number? + 0.0).filter(|number| !number.is_nan());
        Ok(fraction_array(call.array(0)?.as_primitive::<Float64Type>().iter().map(ordered)))
    },
    ..Function::OF_REFERENCE
};

/// A float as the double that prints the same: 0.1, and not 0.10000000149011612.
pub(in crate::oql) const WIDENED: Function = Function {
    name: "widened",
    evaluate: |call| {
        let widened =
            |exact: f64| if exact.fract() == 0.0 { Some(exact) } else { (exact as f32).to_string().parse().ok() };
        Ok(fraction_array(call.array(0)?.as_primitive::<Float64Type>().iter().map(|number| widened(number?))))
    },
    ..ORDERED
};

pub(in crate::oql) const ADD: Function = Function {
    name: "add",
    parameters: &[Parameter::Integer, Parameter::Integer],
    returns: Returns::Always(SqlType::Integer),
    parts: &[],
    evaluate: |call| exact(call, '+', i64::checked_add),
    ..Function::OF_REFERENCE
};

pub(in crate::oql) const SUBTRACT: Function =
    Function { name: "subtract", evaluate: |call| exact(call, '-', i64::checked_sub), ..ADD };

pub(in crate::oql) const MULTIPLY: Function =
    Function { name: "multiply", evaluate: |call| exact(call, '*', i64::checked_mul), ..ADD };

fn exact(call: &Call, sign: char, compute: impl Fn(i64, i64) -> Option<i64>) -> Result<ArrayRef> {
    let overflow = |left, right| ArrowError::ArithmeticOverflow(format!("{left} {sign} {right}"));
    let result: Result<Int64Array, _> = try_binary(&call.integers(0)?, &call.integers(1)?, |left, right| {
        compute(left, right).ok_or_else(|| overflow(left, right))
    });
    match result {
        Err(ArrowError::ArithmeticOverflow(sum)) => {
            exec_err!("{sum} does not fit in a long\nhint: to compute with doubles, write 1.0 * before it")
        }
        result => Ok(Arc::new(result?)),
    }
}
