//! Answers counts and sizes of `objects` by class and reachability from the totals in the index, without making the rows.

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::common::tree_node::Transformed;
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::functions_aggregate::expr_fn::sum;
use datafusion::logical_expr::{Aggregate, Expr, LogicalPlan, LogicalPlanBuilder, TableScan, col, lit, when};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use super::Meaning;
use super::scan::{Fact, HeapTable, Role};
use super::tables::class_totals::{ClassTotals, MEASURES, OF_REACHABILITY};

#[derive(Debug)]
pub(super) struct TotalsByClass;

impl OptimizerRule for TotalsByClass {
    fn name(&self) -> &str {
        "totals_by_class"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let rewritten = match &plan {
            LogicalPlan::Aggregate(aggregate) => from_totals(aggregate)?,
            _ => None,
        };
        Ok(rewritten.map_or(Transformed::no(plan), Transformed::yes))
    }
}

fn from_totals(aggregate: &Aggregate) -> Result<Option<LogicalPlan>> {
    let (alias, input) = match &*aggregate.input {
        LogicalPlan::SubqueryAlias(aliased) => (Some(&aliased.alias), &*aliased.input),
        input => (None, input),
    };
    let (only_live, input) = below_liveness(input).map_or((false, input), |scan| (true, scan));
    let LogicalPlan::TableScan(TableScan { source, filters, fetch: None, table_name, .. }) = input else {
        return Ok(None);
    };
    let Ok(provider) = source_as_provider(source) else { return Ok(None) };
    let Some(table) = provider.downcast_ref::<HeapTable>().filter(|table| table.role == Role::AllObjects) else {
        return Ok(None);
    };
    let Some(measures) = aggregate.aggr_expr.iter().map(|expr| Measure::of(expr, table)).collect::<Option<Vec<_>>>()
    else {
        return Ok(None);
    };
    let is_reachability = |key: &Expr| key.try_as_col().is_some_and(|key| OF_REACHABILITY.contains(&key.name()));
    let (by_reachability, keys): (Vec<_>, Vec<_>) = aggregate.group_expr.iter().partition(|key| is_reachability(key));
    let is_of_class = |expr: &Expr| table.filters_by_class(expr) && !matches!(expr, Expr::GroupingSet(_));
    let needs_graph = only_live || !by_reachability.is_empty();
    // A scan of some classes may be done without any graph, so it stays.
    if !filters.iter().chain(keys).all(is_of_class) || needs_graph && !filters.is_empty() {
        return Ok(None);
    }

    let totals = match needs_graph {
        true => HeapTable::new("class_totals", ClassTotals::<true>, table.snapshots()),
        false => HeapTable::new("class_totals", ClassTotals::<false>, table.snapshots()),
    };
    let ([count, bytes], [reachable, _]) = (MEASURES, OF_REACHABILITY);
    let mut plan = LogicalPlanBuilder::scan(table_name.clone(), provider_as_source(Arc::new(totals)), None)?;
    if only_live {
        plan = plan.filter(col(reachable))?;
    }
    plan = filters.iter().try_fold(plan, |plan, filter| plan.filter(filter.clone()))?;
    plan = alias.into_iter().try_fold(plan, |plan, alias| plan.alias(alias.clone()))?;
    plan =
        plan.aggregate(aggregate.group_expr.clone(), [sum(col(count)).alias(count), sum(col(bytes)).alias("bytes")])?;
    let keys = plan.schema().columns().into_iter().take(aggregate.group_expr.len()).map(Expr::Column);
    let measures = measures.into_iter().map(|measure| match measure {
        Measure::Count => when(col(count).is_not_null(), col(count)).otherwise(lit(0i64)),
        Measure::Bytes => Ok(col("bytes")),
    });
    let columns = keys.map(Ok).chain(measures).zip(aggregate.schema.iter());
    let columns = columns.map(|(expr, (qualifier, field))| Ok(expr?.alias_qualified(qualifier.cloned(), field.name())));
    let columns = columns.collect::<Result<Vec<_>>>()?;
    plan.project(columns)?.build().map(Some)
}

/// The input, if the plan is just its reachable rows.
fn below_liveness(plan: &LogicalPlan) -> Option<&LogicalPlan> {
    match plan {
        LogicalPlan::Projection(projection) if projection.expr.iter().all(|expr| expr.try_as_col().is_some()) => {
            below_liveness(&projection.input)
        }
        LogicalPlan::Filter(filter) => {
            let meaning = Meaning::of(&filter.predicate, &[&filter.input]);
            (meaning == Some(Meaning::Reachable)).then_some(&*filter.input)
        }
        _ => None,
    }
}

enum Measure {
    Count,
    Bytes,
}

impl Measure {
    fn of(expr: &Expr, table: &HeapTable) -> Option<Self> {
        let Expr::AggregateFunction(call) = expr.clone().unalias() else { return None };
        match (call.func.name(), &call.params.args[..]) {
            _ if call.params.distinct || call.params.filter.is_some() => None,
            ("count", [Expr::Literal(value, _)]) if !value.is_null() => Some(Self::Count),
            ("sum", [Expr::Column(column)]) if table.fact_of(column) == Some(Fact::ShallowSize) => Some(Self::Bytes),
            _ => None,
        }
    }
}
