//! Answers `order by retained_size desc limit n` on `objects` from the index, without making all the rows.

use std::cmp::Reverse;

use datafusion::catalog::Session;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, Result, ScalarValue};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, LogicalPlan, Sort, SortExpr, TableScan, lit};

use super::Snapshots;
use super::meaning::{Meaning, scanned_column};
use super::preparing::Needs;
use super::reference::reference_array;
use super::scan::{ColumnInfo, Fact, HeapTable, Role};
use crate::heap::{ClassSet, ObjectIndex};
use crate::snapshot::Part;

/// Beyond this, a list of addresses is slower to plan than the table is to scan.
const MAX_ROWS: usize = 2000;
/// Further sort keys must see all objects that tie for the last place. This many are looked for.
const MAX_TIES: usize = 200;

/// The rule reads the index, so it runs after the optimizer, once these are prepared.
pub(super) fn needs(plan: &LogicalPlan, state: &dyn Session) -> Result<Needs> {
    let mut needs = Needs::default();
    plan.apply_with_subqueries(|node| {
        if let Some(ranking) = Ranking::of(node, state) {
            let parts = [Part::Retention].into_iter().chain(ranking.classes.map(|_| Part::Classes));
            needs.add(&ranking.snapshots, parts.collect());
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(needs)
}

pub(super) fn rewrite(plan: LogicalPlan, state: &dyn Session) -> Result<LogicalPlan> {
    let rewrite_sort = |node: LogicalPlan| {
        let filter = Ranking::of(&node, state).map(|ranking| ranking.leaders()).transpose()?;
        let Some(filter) = filter.flatten() else { return Ok(Transformed::no(node)) };
        node.transform_down(|below| match below {
            LogicalPlan::TableScan(scan) => {
                Ok(Transformed::yes(LogicalPlan::TableScan(TableScan { filters: vec![filter.clone()], ..scan })))
            }
            other => Ok(Transformed::no(other)),
        })
    };
    Ok(plan.transform_down_with_subqueries(rewrite_sort)?.data)
}

/// A sort that asks for the largest retainers among the objects of one snapshot, or those of some classes.
struct Ranking<'a> {
    source: Source<'a>,
    snapshots: Snapshots,
    classes: Option<ClassSet>,
    rows: usize,
    needs_ties: bool,
}

/// A scan whose rows all get to the sort, or all those at the top of the dominator tree.
struct Source<'a> {
    scan: &'a TableScan,
    column: ColumnInfo,
    only_top: bool,
}

/// The scan that the plan's column `key` comes from.
fn trace<'a>(plan: &'a LogicalPlan, key: &Column) -> Option<Source<'a>> {
    let position = plan.schema().maybe_index_of_column(key)?;
    match plan {
        LogicalPlan::TableScan(scan) => {
            scan.fetch.is_none().then_some(Source { scan, column: scanned_column(scan, key)?, only_top: false })
        }
        LogicalPlan::SubqueryAlias(alias) => {
            trace(&alias.input, &alias.input.schema().qualified_field(position).into())
        }
        LogicalPlan::Projection(projection) => {
            trace(&projection.input, projection.expr[position].clone().unalias().try_as_col()?)
        }
        LogicalPlan::Filter(filter) => match (&filter.predicate, &*filter.input) {
            (Expr::IsNull(tested), LogicalPlan::TableScan(_))
                if Meaning::of(tested, &[&filter.input]) == Some(Meaning::Dominator)
                    && tested.try_as_col().is_some() =>
            {
                Some(Source { only_top: true, ..trace(&filter.input, key)? })
            }
            _ => None,
        },
        _ => None,
    }
}

impl<'a> Ranking<'a> {
    fn of(node: &'a LogicalPlan, state: &dyn Session) -> Option<Self> {
        let LogicalPlan::Sort(Sort { expr: keys, input, fetch: Some(rows @ 1..=MAX_ROWS) }) = node else { return None };
        let SortExpr { expr: Expr::Column(key), asc: false, nulls_first: false } = keys.first()? else { return None };
        let source = trace(input, key).filter(|source| source.column.meaning == Some(Meaning::RetainedSize))?;
        let provider = source_as_provider(&source.scan.source).ok()?;
        let is_one_heap = |table: &&HeapTable| table.role == Role::AllObjects && !table.snapshots().spans_all();
        let (table, filters) = (provider.downcast_ref::<HeapTable>().filter(is_one_heap)?, &source.scan.filters);
        let classes = match filters.iter().all(|filter| table.filters_by_class(filter)) {
            _ if filters.is_empty() => None,
            // Classes without instances need no graph.
            true => Some(table.classes_passing(state, filters).ok().filter(|classes| classes.iter().next().is_some())?),
            false => return None,
        };
        let is_by_address = |next: &SortExpr| {
            let column = next.expr.try_as_col().and_then(|column| trace(input, column)).map(|source| source.column);
            next.asc && column.is_some_and(|column| column.fact == Some(Fact::Address))
        };
        // The instances of some classes are ranked by address where they tie.
        let needs_ties = keys.get(1).is_some_and(|next| classes.is_none() || !is_by_address(next));
        Some(Self { snapshots: table.snapshots().clone(), source, classes, rows: *rows, needs_ties })
    }

    /// A filter on the address that passes all objects that can be among the first `rows`.
    fn leaders(&self) -> Result<Option<Expr>> {
        let Self { source: Source { scan, only_top, .. }, rows, needs_ties, .. } = *self;
        let (id, graph) = (self.snapshots.main_id(), self.snapshots.main().graph()?);
        let retention = graph.retention()?;
        let wanted = if needs_ties { rows + MAX_TIES } else { rows };
        let is_wanted = |object: ObjectIndex| !only_top || retention.dominator(object).is_none();
        let mut leaders = match &self.classes {
            Some(classes) => graph
                .largest_of(graph.object_classes()?.instances(classes).filter(|&object| is_wanted(object)), wanted)?,
            None => retention.largest(wanted, is_wanted),
        };
        leaders.sort_unstable_by_key(|&leader| Reverse(leader));
        let Some(&(last_place, _)) = leaders.get(rows - 1) else { return Ok(None) };
        leaders.retain(|&(size, _)| size >= last_place);
        if needs_ties && leaders.len() == wanted {
            return Ok(None);
        }
        let addresses = reference_array(id, leaders.iter().map(|&(_, object)| graph.address_of(object)));
        let addresses = (0..leaders.len()).map(|row| ScalarValue::try_from_array(&addresses, row).map(lit));
        let column = Expr::Column(Column::new(Some(scan.table_name.clone()), "address"));
        Ok(Some(column.in_list(addresses.collect::<Result<_>>()?, false)))
    }
}
