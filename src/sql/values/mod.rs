//! What references mean in a plan: values go by their text or box, and addresses by identity.
//!
//! DataFusion would compare the bytes of a reference. So wherever it compares, groups or sorts a value, it is given
//! the value's key instead. The resolver does that for operands, whose types must be right while a plan is built.
//! The rules here see to the rest.

mod comparisons;
mod grouping;
mod misuse;
mod showing;

pub(super) use comparisons::{Comparisons, is_comparison};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::DFSchema;
use datafusion::logical_expr::{Expr, ExprSchemable};
pub(super) use grouping::ByValue;
pub(super) use misuse::RefuseMisuse;
pub(crate) use showing::Showing;

use super::Snapshots;
use super::functions::Function;
use super::reference::has_values;

/// An expression without a valid type counts as NULL here. DataFusion reports it later, in its own words.
pub(super) fn type_of(expr: &Expr, schema: &DFSchema) -> DataType {
    expr.get_type(schema).unwrap_or(DataType::Null)
}

/// Applies `function` if the expression has values in it.
pub(super) fn on_values(function: &'static Function, expr: Expr, schema: &DFSchema, snapshots: &Snapshots) -> Expr {
    if has_values(&type_of(&expr, schema)) { function.call(snapshots, vec![expr]) } else { expr }
}
