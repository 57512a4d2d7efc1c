//! Refuses to treat a reference's bytes as text or a number, which DataFusion would do silently.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{DFSchema, Result, plan_err};
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{BinaryExpr, Cast, Expr, ExprSchemable, LogicalPlan, Operator, TryCast};
use datafusion::optimizer::AnalyzerRule;

use crate::sql::error::REFERENCE_HINT;
use crate::sql::nested::leaf_types;
use crate::sql::reference::is_reference;

/// Built-in functions that take bytes as they are, with no cast to give them away.
const BYTE_FUNCTIONS: &[&str] = &["concat", "concat_ws", "encode", "decode", "octet_length", "bit_length"];

/// Runs after type coercion, which makes each conversion a cast.
#[derive(Debug)]
pub(in crate::sql) struct RefuseMisuse;

impl AnalyzerRule for RefuseMisuse {
    fn name(&self) -> &str {
        "refuse_reference_misuse"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        plan.apply_with_subqueries(|node| {
            let schema = merge_schema(&node.inputs());
            let check = |expr: &Expr| {
                let operands: Vec<&Expr> = match expr {
                    Expr::Cast(Cast { expr, field }) | Expr::TryCast(TryCast { expr, field })
                        if kinds_in(expr, &schema) != kinds(field.data_type()) =>
                    {
                        vec![expr]
                    }
                    Expr::BinaryExpr(BinaryExpr { left, op: Operator::StringConcat, right })
                        if !expr.get_type(&schema).is_ok_and(|of| of.is_nested()) =>
                    {
                        vec![left, right]
                    }
                    Expr::ScalarFunction(call) if BYTE_FUNCTIONS.contains(&call.name()) => call.args.iter().collect(),
                    _ => Vec::new(),
                };
                match operands.into_iter().find(|operand| !kinds_in(operand, &schema).is_empty()) {
                    Some(reference) => plan_err!("{}: {REFERENCE_HINT}", reference.schema_name()),
                    None => Ok(TreeNodeRecursion::Continue),
                }
            };
            node.apply_expressions(|expr| expr.apply(check))
        })?;
        Ok(plan)
    }
}

/// The kinds of the references in a type, also within lists and structs.
fn kinds(of: &DataType) -> Vec<DataType> {
    leaf_types(of).into_iter().filter(|leaf| is_reference(leaf)).cloned().collect()
}

fn kinds_in(expr: &Expr, schema: &DFSchema) -> Vec<DataType> {
    expr.get_type(schema).map_or_else(|_| Vec::new(), |of| kinds(&of))
}
