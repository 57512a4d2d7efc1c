//! Builds the syntax that carries sites and our own functions to the planner.

use datafusion::sql::sqlparser::ast::{
    AccessExpr, BinaryOperator, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList, FunctionArguments,
    Ident, Subscript, Value,
};

pub(super) fn subscript(text: String) -> AccessExpr {
    AccessExpr::Subscript(Subscript::Index { index: Expr::value(Value::SingleQuotedString(text)) })
}

/// The name in a subscript such as `['name']`.
pub(super) fn subscript_name(access: &AccessExpr) -> Option<&str> {
    let AccessExpr::Subscript(Subscript::Index { index: Expr::Value(value) }) = access else { return None };
    if let Value::SingleQuotedString(name) = &value.value { Some(name) } else { None }
}

pub(super) fn mark(expr: &mut Expr, mark: String) {
    let root = Box::new(Expr::Nested(Box::new(std::mem::replace(expr, Expr::value(Value::Null)))));
    *expr = Expr::CompoundFieldAccess { root, access_chain: vec![subscript(mark)] };
}

/// Whether the expression may do more with a reference than pass it on. DataFusion reads some literals from the
/// syntax, so those stay unmarked.
pub(super) fn is_operation(expr: &Expr) -> bool {
    let is_literal = |operand: &Expr| matches!(operand, Expr::Value(_) | Expr::Interval(_));
    match expr {
        Expr::BinaryOp { op: BinaryOperator::And | BinaryOperator::Or, .. } => false,
        Expr::BinaryOp { left, right, .. } => !is_literal(left) || !is_literal(right),
        Expr::Cast { expr, .. } => !is_literal(expr),
        Expr::IsTrue(_)
        | Expr::IsFalse(_)
        | Expr::IsUnknown(_)
        | Expr::IsNotTrue(_)
        | Expr::IsNotFalse(_)
        | Expr::IsNotUnknown(_)
        | Expr::IsDistinctFrom(..)
        | Expr::IsNotDistinctFrom(..)
        | Expr::InList { .. }
        | Expr::Between { .. }
        | Expr::Like { .. }
        | Expr::ILike { .. }
        | Expr::SimilarTo { .. }
        | Expr::AnyOp { .. }
        | Expr::Case { .. }
        | Expr::Array(_)
        | Expr::Function(_)
        | Expr::Substring { .. }
        | Expr::Trim { .. }
        | Expr::Position { .. }
        | Expr::Overlay { .. }
        | Expr::Ceil { .. }
        | Expr::Floor { .. }
        | Expr::Extract { .. } => true,
        _ => false,
    }
}

/// The operands that are compared with another one.
pub(super) fn compared_operands(expr: &mut Expr) -> Vec<&mut Expr> {
    use BinaryOperator::{Eq, Gt, GtEq, Lt, LtEq, NotEq, Spaceship};
    match expr {
        Expr::BinaryOp { left, op: Eq | NotEq | Lt | LtEq | Gt | GtEq | Spaceship, right }
        | Expr::IsDistinctFrom(left, right)
        | Expr::IsNotDistinctFrom(left, right)
        | Expr::Between { low: left, high: right, .. } => vec![left, right],
        Expr::InList { list, .. } => list.iter_mut().collect(),
        Expr::Like { pattern, .. } | Expr::ILike { pattern, .. } | Expr::SimilarTo { pattern, .. } => vec![pattern],
        _ => Vec::new(),
    }
}

pub(super) fn call(name: &str, arguments: impl IntoIterator<Item = Value>) -> Expr {
    let args = arguments.into_iter().map(|value| FunctionArg::Unnamed(FunctionArgExpr::Expr(Expr::value(value))));
    Expr::Function(Function {
        name: vec![Ident::new(name)].into(),
        args: FunctionArguments::List(FunctionArgumentList {
            duplicate_treatment: None,
            args: args.collect(),
            clauses: Vec::new(),
        }),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    })
}
