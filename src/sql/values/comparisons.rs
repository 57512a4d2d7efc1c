//! What a reference means in a comparison: an address, its text, its box's value, or its key.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::Transformed;
use datafusion::common::{DFSchema, Result};
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{
    BinaryExpr, Expr, JoinConstraint, LogicalPlan, Operator, Projection, Subquery, binary_expr, lit,
};
use datafusion::optimizer::AnalyzerRule;

use super::type_of;
use crate::sql::Snapshots;
use crate::sql::functions::values::{AS_ADDRESS, BOX_VALUE, KEY, TEXT_OF};
use crate::sql::functions::{ADDRESS_OF, HEX};
use crate::sql::nested::leaf_types;
use crate::sql::reference::{REFERENCE, VALUE, has_values, is_reference};
use crate::sql::rewriting::rewrite_expressions;
use crate::sql::types::SqlType;

/// Operators are typed while a plan is built, so the resolver calls `pair` for them. `LIKE`, `IN` and the rest wait
/// for the analyzer, which keeps their headings.
#[derive(Debug)]
pub(in crate::sql) struct Comparisons(pub Snapshots);

/// One side of a comparison.
struct Side {
    expr: Expr,
    data_type: DataType,
}

impl Side {
    fn new(expr: Expr, schema: &DFSchema) -> Self {
        Self { data_type: type_of(&expr, schema), expr }
    }

    /// The type of the side, or of a list's items.
    fn only_leaf(&self) -> Option<&DataType> {
        if let [only] = leaf_types(&self.data_type)[..] { Some(only) } else { None }
    }
}

impl Comparisons {
    /// Makes a reference comparable with the other side. Anything else stays as it is.
    fn beside(&self, side: &Side, other: &Side) -> Expr {
        let expr = side.expr.clone();
        if !is_reference(&side.data_type) && !has_values(&side.data_type) {
            return expr;
        }
        let others = leaf_types(&other.data_type);
        let plain = side.only_leaf().and(other.only_leaf()).and_then(SqlType::of_arrow);
        match plain {
            _ if HEX.arguments_in(&other.expr).is_some() => ADDRESS_OF.call(&self.0, vec![expr]),
            Some(SqlType::Text) => TEXT_OF.call(&self.0, vec![expr]),
            Some(SqlType::Reference) | None if !has_values(&side.data_type) => expr,
            Some(SqlType::Reference) | None => {
                let own = leaf_types(&side.data_type).into_iter().zip(others);
                let met: Vec<&DataType> = own.filter(|(own, _)| **own == VALUE).map(|(_, other)| other).collect();
                if met.iter().all(|&other| *other == VALUE || other.is_null()) {
                    KEY.call(&self.0, vec![expr])
                } else if met.iter().all(|&other| *other == REFERENCE) {
                    AS_ADDRESS.call(&self.0, vec![expr])
                } else {
                    // A key must meet nothing but a key, so the comparison is left to be refused.
                    expr
                }
            }
            Some(of) => BOX_VALUE.call(&self.0, vec![expr, lit(of.to_string())]),
        }
    }

    fn sides(&self, left: &Side, right: &Side) -> (Expr, Expr) {
        (self.beside(left, right), self.beside(right, left))
    }

    pub fn pair(&self, left: Expr, right: Expr, schema: &DFSchema) -> (Expr, Expr) {
        self.sides(&Side::new(left, schema), &Side::new(right, schema))
    }

    pub fn compare(&self, left: Expr, op: Operator, right: Expr, schema: &DFSchema) -> Expr {
        let (left, right) = self.pair(left, right, schema);
        binary_expr(left, op, right)
    }

    pub fn text(&self, expr: Expr, schema: &DFSchema) -> Expr {
        if is_reference(&type_of(&expr, schema)) { TEXT_OF.call(&self.0, vec![expr]) } else { expr }
    }

    /// Like `pair`, for an expression and the one column of a subquery.
    fn with_subquery(&self, expr: &mut Expr, subquery: &mut Subquery, schema: &DFSchema) -> Result<()> {
        let rows = subquery.subquery.clone();
        let Some(column) = rows.schema().columns().into_iter().next().map(Expr::Column) else { return Ok(()) };
        let (tested, listed) = self.sides(&Side::new(expr.clone(), schema), &Side::new(column.clone(), rows.schema()));
        if listed != column {
            subquery.subquery =
                Arc::new(LogicalPlan::Projection(Projection::try_new(vec![listed.alias("item")], rows)?));
        }
        *expr = tested;
        Ok(())
    }

    fn rewrite(&self, mut expr: Expr, schema: &DFSchema) -> Result<Expr> {
        let has_references = |expr: &Expr| leaf_types(&type_of(expr, schema)).into_iter().any(is_reference);
        let negate = |expr: Expr, negated: bool| if negated { !expr } else { expr };
        match &mut expr {
            Expr::Like(like) | Expr::SimilarTo(like) => {
                for operand in [&mut *like.expr, &mut *like.pattern] {
                    *operand = self.text(std::mem::take(operand), schema);
                }
            }
            Expr::InSubquery(test) => self.with_subquery(&mut test.expr, &mut test.subquery, schema)?,
            Expr::SetComparison(test) => self.with_subquery(&mut test.expr, &mut test.subquery, schema)?,
            Expr::Case(case) if case.expr.is_some() => {
                let is_affected = case.when_then_expr.iter().any(|(when, _)| has_references(when));
                if let Some(subject) = case.expr.take_if(|subject| is_affected || has_references(subject)) {
                    for (when, _) in &mut case.when_then_expr {
                        **when = self.compare((*subject).clone(), Operator::Eq, std::mem::take(when), schema);
                    }
                }
            }
            _ => {}
        }
        Ok(match expr {
            Expr::BinaryExpr(BinaryExpr { left, op, right }) if is_comparison(op) => {
                self.compare(*left, op, *right, schema)
            }
            Expr::Between(range) if [&range.expr, &range.low, &range.high].iter().any(|part| has_references(part)) => {
                let [low, high] = [(Operator::GtEq, range.low), (Operator::LtEq, range.high)]
                    .map(|(op, bound)| self.compare((*range.expr).clone(), op, *bound, schema));
                negate(low.and(high), range.negated)
            }
            Expr::InList(list) if list.list.iter().chain([&*list.expr]).any(has_references) => {
                let (tested, mut groups) = (Side::new(*list.expr, schema), Vec::<(Expr, Vec<Expr>)>::new());
                for item in list.list {
                    let (left, right) = self.sides(&tested, &Side::new(item, schema));
                    match groups.iter_mut().find(|group| group.0 == left) {
                        Some(group) => group.1.push(right),
                        None => groups.push((left, vec![right])),
                    }
                }
                let any = groups.into_iter().map(|(left, items)| left.in_list(items, false)).reduce(Expr::or);
                negate(any.unwrap_or(lit(false)), list.negated)
            }
            other => other,
        })
    }

    /// The keys of `USING`, `INTERSECT` and `EXCEPT` are pairs of columns, with no operator between them.
    fn rewrite_join_keys(&self, plan: &mut LogicalPlan) {
        let LogicalPlan::Join(join) = plan else { return };
        for pair in &mut join.on {
            let (left, right) = pair.clone();
            let compared = self.sides(&Side::new(left, join.left.schema()), &Side::new(right, join.right.schema()));
            if compared != *pair {
                (*pair, join.join_constraint) = (compared, JoinConstraint::On);
            }
        }
    }
}

pub(in crate::sql) fn is_comparison(op: Operator) -> bool {
    use Operator::*;
    matches!(op, Eq | NotEq | Lt | LtEq | Gt | GtEq | IsDistinctFrom | IsNotDistinctFrom)
}

impl AnalyzerRule for Comparisons {
    fn name(&self) -> &str {
        "reference_comparisons"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        let rewrite_node = |mut plan: LogicalPlan| {
            self.rewrite_join_keys(&mut plan);
            let schema = merge_schema(&plan.inputs());
            rewrite_expressions(plan, |expr| self.rewrite(expr, &schema)).map(Transformed::yes)
        };
        Ok(plan.transform_up_with_subqueries(rewrite_node)?.data)
    }
}
