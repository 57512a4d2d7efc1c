//! Reads only the part of an array or text that a query keeps, since the whole may take gigabytes.

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{Result, ScalarValue};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, lit};
use datafusion::optimizer::AnalyzerRule;

use super::Snapshots;
use super::functions::elements::{ELEMENT, ELEMENTS};
use super::functions::{TO_STRING, TO_STRING_START};
use super::rewriting::rewrite_expressions;
use super::scan::{Fact, HeapTable, Role};
use crate::heap::ValueType;

#[derive(Debug)]
pub(super) struct PartialReads(pub Snapshots);

impl AnalyzerRule for PartialReads {
    fn name(&self) -> &str {
        "partial_reads"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let rewrite_node = |plan: LogicalPlan| {
            let inputs: Vec<LogicalPlan> = plan.inputs().into_iter().cloned().collect();
            rewrite_expressions(plan, |expr| Ok(self.narrowed(&expr, &inputs).unwrap_or(expr))).map(Transformed::yes)
        };
        Ok(plan.transform_up_with_subqueries(rewrite_node)?.data)
    }
}

impl PartialReads {
    fn narrowed(&self, expr: &Expr, inputs: &[LogicalPlan]) -> Option<Expr> {
        let Expr::ScalarFunction(call) = expr else { return None };
        let count = |number: &Expr| match number.as_literal()? {
            ScalarValue::Int64(number) => number.filter(|&number| number >= 0),
            _ => None,
        };
        let with_first = |first: Expr| call.func.call([first].into_iter().chain(call.args[1..].to_vec()).collect());
        match (call.name(), &call.args[..]) {
            ("array_element", [list, position]) => {
                let arguments = [array_behind(list, inputs)?, vec![position.clone(), position.clone()]].concat();
                Some(call.func.call(vec![ELEMENT.call(&self.0, arguments), lit(1i64)]))
            }
            ("array_slice", [list, first, last, stride @ ..]) if stride.iter().all(|step| count(step) == Some(1)) => {
                Some(ELEMENTS.call(&self.0, [array_behind(list, inputs)?, vec![first.clone(), last.clone()]].concat()))
            }
            ("left", [text, length]) => Some(with_first(self.start_of(text, count(length)?)?)),
            ("substr", [text, first, length]) => {
                Some(with_first(self.start_of(text, count(first)?.saturating_add(count(length)?))?))
            }
            _ => None,
        }
    }

    fn start_of(&self, text: &Expr, characters: i64) -> Option<Expr> {
        let (object, charset) = TO_STRING.arguments_in(text)?.split_first()?;
        let charset = charset.first().cloned().unwrap_or(lit(ScalarValue::Utf8(None)));
        Some(TO_STRING_START.call(&self.0, vec![object.clone(), charset, lit(characters)]))
    }
}

/// The array whose elements a list is, and the name of their type.
fn array_behind(list: &Expr, inputs: &[LogicalPlan]) -> Option<Vec<Expr>> {
    if let Some(whole @ [_, _]) = ELEMENTS.arguments_in(list) {
        return Some(whole.to_vec());
    }
    inputs.iter().find_map(|input| {
        let (address, element) = address_beside(input, input.schema().maybe_index_of_column(list.try_as_col()?)?)?;
        Some(vec![Expr::Column(input.schema().qualified_field(address).into()), lit(element.name())])
    })
}

/// The position of the column `address`, if the list at `position` is the `elements` of a table of arrays.
fn address_beside(plan: &LogicalPlan, position: usize) -> Option<(usize, ValueType)> {
    match plan {
        LogicalPlan::TableScan(scan) if scan.projection.is_none() => {
            let provider = source_as_provider(&scan.source).ok()?;
            let table = provider.downcast_ref::<HeapTable>()?;
            let Role::Arrays(element) = table.role else { return None };
            Some((table.columns.iter().position(|column| column.fact == Some(Fact::Address))?, element))
        }
        LogicalPlan::SubqueryAlias(_) | LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => {
            address_beside(plan.inputs()[0], position)
        }
        LogicalPlan::Projection(projection) => {
            let source =
                |expr: &Expr| projection.input.schema().maybe_index_of_column(expr.clone().unalias().try_as_col()?);
            let (address, element) = address_beside(&projection.input, source(&projection.expr[position])?)?;
            Some((projection.expr.iter().position(|expr| source(expr) == Some(address))?, element))
        }
        LogicalPlan::Join(join)
            if matches!(join.join_type, JoinType::Inner | JoinType::Left | JoinType::Right | JoinType::Full) =>
        {
            let left_width = join.left.schema().fields().len();
            match position.checked_sub(left_width) {
                None => address_beside(&join.left, position),
                Some(right) => address_beside(&join.right, right).map(|(at, element)| (left_width + at, element)),
            }
        }
        _ => None,
    }
}
