//! Rewrites the forms of SQL that DataFusion misreads or lacks into ones that it gets right.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result, plan_err};
use datafusion::sql::sqlparser::ast::{
    BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentClause, FunctionArguments,
    GroupByExpr, Ident, OrderByExpr, OrderByOptions, Select, SelectFlavor, SelectItem, UnaryOperator, Value,
    VisitorMut,
};

use super::flow;
use super::tokens::{IS_DISTINCT_FROM, IS_NOT_DISTINCT_FROM};

pub(super) struct Standard;

impl VisitorMut for Standard {
    type Break = DataFusionError;

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<DataFusionError> {
        flow(complete(select))
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        match expr {
            Expr::BinaryOp { left, op: BinaryOperator::Custom(name), right } => match name.as_str() {
                IS_DISTINCT_FROM => *expr = Expr::IsDistinctFrom(take(left), take(right)),
                IS_NOT_DISTINCT_FROM => *expr = Expr::IsNotDistinctFrom(take(left), take(right)),
                _ => {}
            },
            Expr::Function(call) => flow(rewrite_call(call))?,
            _ => compare_rows(expr).into_iter().for_each(|compared| *expr = compared),
        }
        ControlFlow::Continue(())
    }
}

fn take(operand: &mut Expr) -> Box<Expr> {
    Box::new(std::mem::replace(operand, Expr::value(Value::Null)))
}

/// DataFusion compares rows as structs, in which NULL equals NULL. SQL compares them column by column.
fn compare_rows(expr: &Expr) -> Option<Expr> {
    let is_small = |column: &Expr| matches!(column, Expr::Identifier(_) | Expr::CompoundIdentifier(_) | Expr::Value(_));
    let (row, others, negated) = match expr {
        Expr::BinaryOp { left, op: op @ (BinaryOperator::Eq | BinaryOperator::NotEq), right } => {
            (left, std::slice::from_ref(&**right), *op == BinaryOperator::NotEq)
        }
        Expr::InList { expr, list, negated } => (expr, &list[..], *negated),
        _ => return None,
    };
    let Expr::Tuple(row) = &**row else { return None };
    // The row is repeated for each of the others, which must not multiply with nesting.
    (others.len() == 1 || row.iter().all(is_small)).then_some(())?;
    let equal = |other: &Expr| match other {
        Expr::Tuple(other) if other.len() == row.len() => {
            let columns =
                row.iter().zip(other).map(|(one, other)| binary(one.clone(), BinaryOperator::Eq, other.clone()));
            joined(columns.collect(), &BinaryOperator::And)
        }
        _ => None,
    };
    let any = joined(others.iter().map(equal).collect::<Option<_>>()?, &BinaryOperator::Or)?;
    Some(if negated { Expr::UnaryOp { op: UnaryOperator::Not, expr: Box::new(any) } } else { any })
}

fn binary(left: Expr, op: BinaryOperator, right: Expr) -> Expr {
    Expr::BinaryOp { left: Box::new(left), op, right: Box::new(right) }
}

/// The tree is balanced, since a list may be thousands long.
fn joined(mut conditions: Vec<Expr>, op: &BinaryOperator) -> Option<Expr> {
    if conditions.len() <= 1 {
        return conditions.pop();
    }
    let later = conditions.split_off(conditions.len() / 2);
    Some(binary(joined(conditions, op)?, op.clone(), joined(later, op)?))
}

fn complete(select: &mut Select) -> Result<()> {
    if select.flavor == SelectFlavor::FromFirstNoSelect {
        select.projection = vec![SelectItem::Wildcard(Default::default())];
    }
    if select.projection.is_empty() {
        return plan_err!("SELECT needs a column, or *");
    }
    let GroupByExpr::Expressions(keys, _) = &mut select.group_by else { return Ok(()) };
    for key in keys {
        if let Expr::Rollup(sets) | Expr::Cube(sets) | Expr::GroupingSets(sets) = key {
            sets.iter_mut().flatten().try_for_each(|key| resolve_position(key, &select.projection))?;
        }
    }
    Ok(())
}

/// `rollup(1)` means the first column.
fn resolve_position(key: &mut Expr, columns: &[SelectItem]) -> Result<()> {
    let Expr::Value(value) = key else { return Ok(()) };
    let Value::Number(number, _) = &value.value else { return Ok(()) };
    let plain = columns.iter().map_while(|column| match column {
        SelectItem::UnnamedExpr(expr) | SelectItem::ExprWithAlias { expr, .. } => Some(expr),
        _ => None,
    });
    match number.parse::<usize>().ok().and_then(|position| plain.clone().nth(position.checked_sub(1)?)) {
        Some(column) => *key = column.clone(),
        None => return plan_err!("GROUP BY {number} is not a column of the select list"),
    }
    Ok(())
}

/// `arg_max(a, b)` becomes `first_value(a order by b desc) filter (where b is not null)`.
fn rewrite_call(call: &mut Function) -> Result<()> {
    let FunctionArguments::List(list) = &mut call.args else { return Ok(()) };
    let name = call.name.to_string().to_lowercase();
    let asc = match name.as_str() {
        "arg_min" | "min_by" => Some(true),
        "arg_max" | "max_by" => Some(false),
        _ => None,
    };
    let is_ordered = list.clauses.iter().any(|clause| matches!(clause, FunctionArgumentClause::OrderBy(_)));
    // DataFusion would drop the order in silence.
    if call.over.is_some() && (is_ordered || asc.is_some()) {
        return plan_err!("{name} has no order of its own in a window: use first_value or the window's ORDER BY");
    }
    if asc.is_none() {
        return Ok(());
    }
    let (Some(FunctionArg::Unnamed(FunctionArgExpr::Expr(by))), 1) = (list.args.pop(), list.args.len()) else {
        return plan_err!("{name} takes two arguments: the result, and what it is chosen by");
    };
    let conditions = call.filter.take().map(|given| *given).into_iter().chain([Expr::IsNotNull(Box::new(by.clone()))]);
    call.filter = joined(conditions.collect(), &BinaryOperator::And).map(Box::new);
    let order = OrderByExpr { expr: by, options: OrderByOptions { asc, nulls_first: Some(false) }, with_fill: None };
    list.clauses.insert(0, FunctionArgumentClause::OrderBy(vec![order]));
    call.name = vec![Ident::new("first_value")].into();
    Ok(())
}
