//! The ways in which a join or a filter can tell a scan below it which objects it wants.

use std::sync::Arc;

use datafusion::common::JoinType;
use datafusion::logical_expr::Operator;
use datafusion::physical_expr::expressions::{BinaryExpr, InListExpr};
use datafusion::physical_expr::utils::collect_columns;
use datafusion::physical_expr::{PhysicalExpr, split_conjunction};
use datafusion::physical_expr_common::physical_expr::is_volatile;
use datafusion::physical_plan::filter::FilterExec;

use super::Plan;
use super::lineage::{Join, keyed_scan};
use crate::sql::scan::{HeapScanExec, Key};

type Expr = Arc<dyn PhysicalExpr>;

pub(super) struct Use<'a> {
    pub scan: &'a HeapScanExec,
    pub key: Key,
    pub origin: Origin<'a>,
}

/// Where the wanted objects come from.
pub(super) enum Origin<'a> {
    /// A key of the join's other side.
    Side { side: &'a Plan, key: &'a Expr },
    /// Literals and scalar subqueries.
    Constants(Vec<&'a Expr>),
}

impl<'a> Use<'a> {
    pub fn all(node: &'a Plan) -> Vec<Self> {
        match (Join::of(node), node.downcast_ref::<FilterExec>()) {
            (Some(join), _) => Self::of_join(&join),
            (_, Some(filter)) => Self::of_filter(filter),
            _ => Vec::new(),
        }
    }

    fn of_join(join: &Join<'a>) -> Vec<Self> {
        use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, Right, RightAnti, RightMark, RightSemi};
        // A side's rows that have no partner must not matter.
        let narrows_left = matches!(join.join_type, Inner | LeftSemi | RightSemi | Right | RightAnti | RightMark);
        let narrows_right = matches!(join.join_type, Inner | LeftSemi | RightSemi | Left | LeftAnti | LeftMark);
        let ([left, right], mut uses) = (join.sides, Vec::new());
        for (left_key, right_key) in join.on.iter().filter(|_| !join.heeds_nulls) {
            let directions =
                [(narrows_right, right, right_key, left, left_key), (narrows_left, left, left_key, right, right_key)];
            for (is_allowed, narrowed, own_key, side, key) in directions {
                let found = keyed_scan(narrowed, own_key).filter(|_| is_allowed && !is_volatile(key));
                uses.extend(found.map(|(scan, of)| Self { scan, key: of, origin: Origin::Side { side, key } }));
            }
        }
        uses
    }

    fn of_filter(filter: &'a FilterExec) -> Vec<Self> {
        let of_condition = |condition: &'a Expr| {
            let (subject, constants) = choices(condition)?;
            let (scan, key) = keyed_scan(filter.input(), subject)?;
            Some(Self { scan, key, origin: Origin::Constants(constants) })
        };
        split_conjunction(filter.predicate()).into_iter().filter_map(of_condition).collect()
    }
}

/// A guess at the rows of a plan, which takes any part of it for as small as its smallest input or list of keys.
pub(super) fn guess_rows(plan: &Plan) -> usize {
    if let Some(scan) = plan.downcast_ref::<HeapScanExec>() {
        return scan.guess_rows();
    }
    let keys = Use::all(plan).into_iter().filter_map(|one| match one.origin {
        Origin::Constants(constants) => Some(constants.len()),
        Origin::Side { .. } => None,
    });
    plan.children().into_iter().map(guess_rows).chain(keys).chain(plan.fetch()).min().unwrap_or(0)
}

/// An expression and the constants that it must be one of, for the condition to hold.
fn choices(condition: &Expr) -> Option<(&Expr, Vec<&Expr>)> {
    let is_constant = |expr: &Expr| collect_columns(expr).is_empty() && !is_volatile(expr);
    if let Some(list) = condition.downcast_ref::<InListExpr>() {
        let is_choice = !list.negated() && list.list().iter().all(is_constant);
        return is_choice.then(|| (list.expr(), list.list().iter().collect()));
    }
    let binary = condition.downcast_ref::<BinaryExpr>()?;
    match (binary.left(), binary.op(), binary.right()) {
        (subject, Operator::Eq, constant) | (constant, Operator::Eq, subject) if is_constant(constant) => {
            Some((subject, vec![constant]))
        }
        (left, Operator::Or, right) => {
            let ((subject, some), (same, others)) = (choices(left)?, choices(right)?);
            (subject == same).then(|| (subject, [some, others].concat()))
        }
        _ => None,
    }
}
