//! Marks a value whose computation can fail, so that it is computed only for the rows that reach it.
//!
//! The mark is a volatile function: the optimizer neither shares it nor moves filters past it.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, exec_err};
use datafusion::logical_expr::expr::ScalarFunction;
use datafusion::logical_expr::{
    ColumnarValue, Expr, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature, Volatility,
};

const NAME: &str = "checked";

pub(in crate::oql) fn checked(value: Expr) -> Expr {
    call(value, None)
}

/// Fails with `complaint` where the value is NULL.
pub(in crate::oql) fn non_null(value: Expr, complaint: String) -> Expr {
    call(value, Some(complaint))
}

/// The value under a mark, if it has one.
pub(in crate::oql) fn unchecked(value: &mut Expr) -> &mut Expr {
    let is_marked = matches!(value, Expr::ScalarFunction(call) if call.name() == NAME);
    match (is_marked, value) {
        (true, Expr::ScalarFunction(call)) => &mut call.args[0],
        (_, other) => other,
    }
}

fn call(value: Expr, if_null: Option<String>) -> Expr {
    let function = ScalarUDF::new_from_impl(Checked { if_null, signature: Signature::any(1, Volatility::Volatile) });
    Expr::ScalarFunction(ScalarFunction::new_udf(Arc::new(function), vec![value]))
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Checked {
    if_null: Option<String>,
    signature: Signature,
}

impl ScalarUDFImpl for Checked {
    fn name(&self) -> &str {
        NAME
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        Ok(arguments[0].clone())
    }

    fn invoke_with_args(&self, mut call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let value = call.args.swap_remove(0);
        let has_null = match &value {
            ColumnarValue::Array(array) => array.logical_null_count() > 0,
            ColumnarValue::Scalar(constant) => constant.is_null() && call.number_rows > 0,
        };
        match &self.if_null {
            Some(complaint) if has_null => exec_err!("{complaint}"),
            _ => Ok(value),
        }
    }
}
