//! Reads only the part of an array or text that a query keeps, since the whole may take gigabytes.

use std::sync::Arc;

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, ScalarValue};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, JoinType, LogicalPlan, Projection, lit};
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
            let plan = with_addresses(plan)?;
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

/// Where a subquery hands on `elements` without `address`, this adds it. The node's own columns stay as they are.
fn with_addresses(node: LogicalPlan) -> Result<LogicalPlan> {
    if !matches!(node, LogicalPlan::Projection(_) | LogicalPlan::Aggregate(_)) {
        return Ok(node);
    }
    let mut lists = Vec::new();
    node.apply_expressions(|expr| {
        expr.apply(|part| {
            if let Expr::ScalarFunction(call) = part
                && matches!(call.name(), "array_element" | "array_slice")
            {
                lists.extend(call.args.first().and_then(Expr::try_as_col).cloned());
            }
            Ok(TreeNodeRecursion::Continue)
        })
    })?;
    let widen = |input: LogicalPlan, list| {
        input.schema().maybe_index_of_column(list).and_then(|list| with_address(&input, list)).unwrap_or(input)
    };
    Ok(node.map_children(|input| Ok(Transformed::yes(lists.iter().fold(input, widen))))?.data)
}

/// The plan with the address of the array at `position` among its columns, behind those that it had.
fn with_address(plan: &LogicalPlan, position: usize) -> Option<LogicalPlan> {
    match plan {
        _ if address_beside(plan, position).is_some() => Some(plan.clone()),
        LogicalPlan::SubqueryAlias(_) | LogicalPlan::Filter(_) | LogicalPlan::Sort(_) | LogicalPlan::Limit(_) => {
            plan.with_new_exprs(plan.expressions(), vec![with_address(plan.inputs()[0], position)?]).ok()
        }
        LogicalPlan::Projection(Projection { expr: columns, input, .. }) => {
            let list = input.schema().maybe_index_of_column(columns[position].clone().unalias().try_as_col()?)?;
            let input = with_address(input, list)?;
            let address = Expr::Column(input.schema().qualified_field(address_beside(&input, list)?.0).into());
            let columns = columns.iter().cloned().chain([address.alias(format!("__array{position}"))]).collect();
            Projection::try_new(columns, Arc::new(input)).ok().map(LogicalPlan::Projection)
        }
        _ => None,
    }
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
