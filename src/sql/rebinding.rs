//! Hands a plan to another query. A view or a prepared statement holds the tables and functions of the query that
//! made it, and would otherwise warn that query, and stop when it is cancelled.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan};

use super::Snapshots;
use super::functions::Function;
use super::functions::graph::Aggregate;
use super::scan::HeapTable;

/// Each table and function keeps its own snapshots, and gets the monitor of `query`.
pub(super) fn rebind(plan: LogicalPlan, query: &Snapshots) -> Result<LogicalPlan> {
    let rebind_call = |mut expr: Expr| {
        let is_changed = Function::rebind(&mut expr, query) || Aggregate::rebind(&mut expr, query);
        Ok(Transformed::new_transformed(expr, is_changed))
    };
    let rebind_node = |node: LogicalPlan| {
        let node = node.map_expressions(|expr| expr.transform_up(rebind_call))?;
        node.transform_data(|node| match node {
            LogicalPlan::TableScan(scan) => {
                rebind_scan(scan, query).map(|scan| scan.update_data(LogicalPlan::TableScan))
            }
            other => Ok(Transformed::no(other)),
        })
    };
    Ok(plan.transform_up_with_subqueries(rebind_node)?.data)
}

fn rebind_scan(scan: TableScan, query: &Snapshots) -> Result<Transformed<TableScan>> {
    let provider = source_as_provider(&scan.source)?;
    let rebound = provider
        .downcast_ref::<HeapTable>()
        .and_then(|table| Some(table.clone().with_snapshots(table.snapshots().rebound(query)?)));
    Ok(match rebound {
        Some(table) => Transformed::yes(TableScan { source: provider_as_source(Arc::new(table)), ..scan }),
        None => Transformed::no(scan),
    })
}
