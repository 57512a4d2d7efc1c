//! Follows a column of a physical plan down to the scan that it comes from.

use std::sync::Arc;

use datafusion::common::{JoinType, NullEquality};
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_expr::{PhysicalExpr, ScalarFunctionExpr};
use datafusion::physical_plan::aggregates::AggregateExec;
use datafusion::physical_plan::coalesce_partitions::CoalescePartitionsExec;
use datafusion::physical_plan::filter::FilterExec;
use datafusion::physical_plan::joins::utils::JoinOnRef;
use datafusion::physical_plan::joins::{HashJoinExec, SortMergeJoinExec};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::repartition::RepartitionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::sorts::sort_preserving_merge::SortPreservingMergeExec;

use super::{LookupExec, Plan, ReadAheadExec};
use crate::sql::functions::{ADDRESS_OF, Function};
use crate::sql::scan::{HeapScanExec, Key};

/// What the two kinds of join on equal keys have in common.
pub(super) struct Join<'a> {
    pub sides: [&'a Plan; 2],
    pub on: JoinOnRef<'a>,
    pub join_type: JoinType,
    /// A NULL key has a meaning, as in `NOT IN` and `INTERSECT`.
    pub heeds_nulls: bool,
    projection: Option<&'a [usize]>,
}

impl<'a> Join<'a> {
    pub fn of(node: &'a Plan) -> Option<Self> {
        if let Some(join) = node.downcast_ref::<HashJoinExec>() {
            return Some(Self {
                sides: [&join.left, &join.right],
                on: &join.on,
                join_type: join.join_type,
                heeds_nulls: join.null_aware || join.null_equality == NullEquality::NullEqualsNull,
                projection: join.projection.as_deref(),
            });
        }
        node.downcast_ref::<SortMergeJoinExec>().map(|join| Self {
            sides: [&join.left, &join.right],
            on: &join.on,
            join_type: join.join_type,
            heeds_nulls: join.null_equality == NullEquality::NullEqualsNull,
            projection: None,
        })
    }

    /// The side and the place there of an output column, unless the join may fill that column with NULL.
    fn input_of(&self, output: usize) -> Option<(&'a Plan, usize)> {
        use JoinType::{Inner, Left, LeftAnti, LeftMark, LeftSemi, Right, RightAnti, RightMark, RightSemi};
        let ([left, right], position) = (self.sides, self.projection.map_or(output, |columns| columns[output]));
        match (self.join_type, position.checked_sub(left.schema().fields().len())) {
            (RightSemi | RightAnti | RightMark, _) => {
                (position < right.schema().fields().len()).then_some((right, position))
            }
            (Inner | Left | LeftSemi | LeftAnti | LeftMark, None) => Some((left, position)),
            (Inner | Right, Some(position)) => Some((right, position)),
            _ => None,
        }
    }
}

/// The scan whose key the expression is. Without the scan's rows for some key, the plan lacks its own rows for that
/// key, and has all others unchanged.
pub(super) fn keyed_scan<'a>(plan: &'a Plan, expr: &Arc<dyn PhysicalExpr>) -> Option<(&'a HeapScanExec, Key)> {
    match expr.downcast_ref::<ScalarFunctionExpr>() {
        Some(call) if Function::of(call.fun())?.name == ADDRESS_OF.name => keyed_scan(plan, call.args().first()?),
        _ => scan_of_column(plan, expr.downcast_ref::<Column>()?.index()),
    }
}

fn scan_of_column(plan: &Plan, position: usize) -> Option<(&HeapScanExec, Key)> {
    if plan.fetch().is_some() {
        return None;
    }
    if let Some(scan) = plan.downcast_ref::<HeapScanExec>() {
        return Some((scan, scan.key_at(position)?));
    }
    if let Some(join) = Join::of(plan) {
        return join.input_of(position).and_then(|(side, position)| scan_of_column(side, position));
    }
    let input = *plan.children().first()?;
    if let Some(projection) = plan.downcast_ref::<ProjectionExec>() {
        return keyed_scan(input, &projection.expr()[position].expr);
    }
    if let Some(filter) = plan.downcast_ref::<FilterExec>() {
        return scan_of_column(input, filter.projection().as_ref().map_or(position, |columns| columns[position]));
    }
    if let Some(groups) = plan.downcast_ref::<AggregateExec>().map(AggregateExec::group_expr) {
        return keyed_scan(input, &groups.expr().get(position).filter(|_| groups.is_single())?.0);
    }
    let passes_rows_on = plan.is::<RepartitionExec>()
        || plan.is::<CoalescePartitionsExec>()
        || plan.is::<SortExec>()
        || plan.is::<SortPreservingMergeExec>()
        || plan.is::<LookupExec>()
        || plan.is::<ReadAheadExec>();
    passes_rows_on.then(|| scan_of_column(input, position))?
}
