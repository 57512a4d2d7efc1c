//! What a reference means in a comparison: an address, its text, its box's value, or its identity.

use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::expr_rewriter::NamePreserver;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr};
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, LogicalPlan, Operator, lit};
use datafusion::optimizer::AnalyzerRule;
use datafusion::sql::sqlparser::ast::BinaryOperator;

use super::Snapshots;
use super::functions::{ADDRESS_OF, BOX_VALUE, HEX, TEXT_OF, WATCH_IDENTITY};
use super::reference::REFERENCE;
use super::types::SqlType;

/// Columns that name an object as such, so that nobody expects its text to count.
const IDENTITY_COLUMNS: &[&str] = &[
    "this",
    "address",
    "class_address",
    "super",
    "loader",
    "thread",
    "dominator",
    "source",
    "target",
    "map",
    "collection",
];

/// Operators are typed while a plan is built, so the planner hook sees to them. `LIKE`, `IN` and
/// the rest have no hook, and wait for the analyzer rule.
#[derive(Debug)]
pub(super) struct Comparisons(pub Snapshots);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Meaning {
    Address,
    Value(SqlType),
}

fn meaning_beside(other: &Expr, schema: &DFSchema) -> Option<Meaning> {
    match other {
        Expr::ScalarFunction(call) if call.name() == HEX.name => Some(Meaning::Address),
        _ => SqlType::of_arrow(&other.get_type(schema).ok()?).map(Meaning::Value),
    }
}

fn is_reference(expr: &Expr, schema: &DFSchema) -> bool {
    expr.get_type(schema).is_ok_and(|of| of == REFERENCE)
}

impl Comparisons {
    /// Makes a reference comparable. Anything else stays as it is.
    fn convert(&self, expr: Expr, meaning: Option<Meaning>, schema: &DFSchema) -> Expr {
        match meaning.filter(|_| is_reference(&expr, schema)) {
            None | Some(Meaning::Value(SqlType::Reference)) => expr,
            Some(Meaning::Address) => ADDRESS_OF.call(&self.0, vec![expr]),
            Some(Meaning::Value(SqlType::Text)) => TEXT_OF.call(&self.0, vec![expr]),
            Some(Meaning::Value(of)) => BOX_VALUE.call(&self.0, vec![expr, lit(of.to_string())]),
        }
    }

    fn pair(&self, left: Expr, right: Expr, schema: &DFSchema) -> (Expr, Expr) {
        let (beside_left, beside_right) = (meaning_beside(&left, schema), meaning_beside(&right, schema));
        (self.convert(left, beside_right, schema), self.convert(right, beside_left, schema))
    }

    fn compare(&self, left: &Expr, op: Operator, right: &Expr, schema: &DFSchema) -> Expr {
        let (left, right) = self.pair(left.clone(), right.clone(), schema);
        Expr::BinaryExpr(BinaryExpr::new(Box::new(left), op, Box::new(right)))
    }

    fn rewrite(&self, expr: Expr, schema: &DFSchema) -> Expr {
        let convert = |expr: Box<Expr>, meaning| Box::new(self.convert(*expr, meaning, schema));
        let negate = |expr: Expr, negated: bool| if negated { !expr } else { expr };
        match expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) if is_comparison(op) => {
                let (mut left, right) = self.pair(*left, *right, schema);
                if self.may_mistake_identity(&right, schema) {
                    left = self.watched(left, schema);
                }
                Expr::BinaryExpr(BinaryExpr::new(Box::new(left), op, Box::new(right)))
            }
            Expr::Like(mut like) => {
                like.expr = convert(like.expr, Some(Meaning::Value(SqlType::Text)));
                Expr::Like(like)
            }
            Expr::SimilarTo(mut like) => {
                like.expr = convert(like.expr, Some(Meaning::Value(SqlType::Text)));
                Expr::SimilarTo(like)
            }
            Expr::Between(range) if is_reference(&range.expr, schema) => {
                let (low, high) = ((Operator::GtEq, &range.low), (Operator::LtEq, &range.high));
                let [low, high] = [low, high].map(|(op, bound)| self.compare(&range.expr, op, bound, schema));
                negate(low.and(high), range.negated)
            }
            Expr::InList(list) if list.list.iter().chain([&*list.expr]).any(|item| is_reference(item, schema)) => {
                let mut groups: Vec<(Expr, Vec<Expr>)> = Vec::new();
                for item in list.list {
                    let (left, right) = self.pair((*list.expr).clone(), item, schema);
                    match groups.iter_mut().find(|group| group.0 == left) {
                        Some(group) => group.1.push(right),
                        None => groups.push((left, vec![right])),
                    }
                }
                let any = groups.into_iter().map(|(left, items)| left.in_list(items, false)).reduce(Expr::or);
                negate(any.unwrap_or(lit(false)), list.negated)
            }
            Expr::InSubquery(mut test) => {
                let column = test
                    .subquery
                    .subquery
                    .schema()
                    .fields()
                    .first()
                    .and_then(|field| SqlType::of_arrow(field.data_type()));
                test.expr = convert(test.expr, column.map(Meaning::Value));
                Expr::InSubquery(test)
            }
            Expr::Case(mut case) => {
                if let Some(subject) = case.expr.take_if(|subject| is_reference(subject, schema)) {
                    case.when_then_expr
                        .iter_mut()
                        .for_each(|(when, _)| **when = self.compare(&subject, Operator::Eq, when, schema));
                }
                Expr::Case(case)
            }
            other => other,
        }
    }

    fn may_mistake_identity(&self, expr: &Expr, schema: &DFSchema) -> bool {
        let names_object = matches!(expr, Expr::Column(column) if IDENTITY_COLUMNS.contains(&column.name.as_str()));
        is_reference(expr, schema) && expr.any_column_refs() && !names_object
    }

    fn watched(&self, expr: Expr, schema: &DFSchema) -> Expr {
        if self.may_mistake_identity(&expr, schema) { WATCH_IDENTITY.call(&self.0, vec![expr]) } else { expr }
    }
}

fn is_comparison(op: Operator) -> bool {
    use Operator::*;
    matches!(op, Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom)
}

impl ExprPlanner for Comparisons {
    fn plan_binary_op(&self, raw: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        use BinaryOperator::*;
        let RawBinaryExpr { op, left, right } = raw;
        let (left, right) = match op {
            Eq | NotEq | Lt | LtEq | Gt | GtEq | Spaceship => self.pair(left, right, schema),
            PGRegexMatch | PGRegexIMatch | PGRegexNotMatch | PGRegexNotIMatch => {
                (self.convert(left, Some(Meaning::Value(SqlType::Text)), schema), right)
            }
            _ => (left, right),
        };
        Ok(PlannerResult::Original(RawBinaryExpr { op, left, right }))
    }
}

impl AnalyzerRule for Comparisons {
    fn name(&self) -> &str {
        "reference_comparisons"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let rewrite_node = |plan: LogicalPlan| {
            let (schema, names) = (merge_schema(&plan.inputs()), NamePreserver::new(&plan));
            let has_keys = matches!(plan, LogicalPlan::Aggregate(_) | LogicalPlan::Sort(_));
            plan.map_expressions(|expr| {
                let name = names.save(&expr);
                let is_key =
                    has_keys && !matches!(expr, Expr::AggregateFunction(_) | Expr::Alias(_) | Expr::GroupingSet(_));
                let expr = expr.transform_up(|expr| Ok(Transformed::yes(self.rewrite(expr, &schema))))?.data;
                Ok(Transformed::yes(name.restore(if is_key { self.watched(expr, &schema) } else { expr })))
            })
        };
        Ok(plan.transform_up_with_subqueries(rewrite_node)?.data)
    }
}
