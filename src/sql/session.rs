//! A DataFusion session over snapshots, and the way from a statement to its rows.

use std::sync::Arc;

use datafusion::arrow::datatypes::SchemaRef;
use datafusion::catalog::CatalogProviderList;
use datafusion::error::DataFusionError;
use datafusion::execution::{SendableRecordBatchStream, SessionStateBuilder};
use datafusion::logical_expr::{DdlStatement, LogicalPlan};
use datafusion::optimizer::analyzer::resolve_grouping_function::ResolveGroupingFunction;
use datafusion::optimizer::analyzer::type_coercion::TypeCoercion;
use datafusion::optimizer::{Analyzer, AnalyzerRule};
use datafusion::prelude::{DataFrame, SessionConfig, SessionContext};
use datafusion::sql::parser::Statement;

use super::catalog::{CATALOG, Catalog, ForQuery, SCHEMA, catalog_list};
use super::container::ExpectContainers;
use super::corrections::{Corrections, KeepOrder};
use super::double_counting::WarnOfDoubleCounting;
use super::late_calls::LateCalls;
use super::lookups::Lookups;
use super::partial_reads::PartialReads;
use super::preparing::PreparingPlanner;
use super::rebinding::rebind;
use super::rewriting::RevealConversions;
use super::scan::HeapTable;
use super::tables::instances;
use super::totals::TotalsByClass;
use super::values::{ByValue, Comparisons, RefuseMisuse};
use super::withheld::RefuseWithheld;
use super::{Parameters, Snapshots, copy, dialect, functions, guards, memory, metadata, resolver};
use crate::diagnostic::Diagnostic;
use crate::heap::Facet;
use crate::monitor::Monitor;

/// Runs queries on a snapshot.
pub(crate) struct Session {
    /// Its tables, functions and rules have the monitor of the query that this handle is for.
    context: SessionContext,
    /// It keeps what outlasts a query: settings and prepared statements.
    shared: SessionContext,
    snapshots: Snapshots,
    catalog: Arc<Catalog>,
    widest: Arc<memory::Widest>,
    options: SessionOptions,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct SessionOptions {
    /// `COPY` leaves text that looks like a formula as it is.
    pub raw: bool,
}

impl std::fmt::Debug for Session {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Session").field(&self.snapshots).finish()
    }
}

impl Session {
    pub(crate) fn with_options(snapshots: Snapshots, options: SessionOptions) -> Result<Self, Diagnostic> {
        let catalog = Arc::new(Catalog::new(&snapshots));
        let mut config = SessionConfig::new()
            .with_target_partitions(snapshots.main().heap().store().workers().threads())
            .with_default_catalog_and_schema(CATALOG, SCHEMA)
            .with_create_default_catalog_and_schema(false)
            .with_information_schema(true)
            // It serves only files with nested columns, and breaks a recursive query that reads a struct's member.
            .set_bool("datafusion.optimizer.enable_leaf_expression_pushdown", false)
            .set_bool("datafusion.sql_parser.collect_spans", true)
            .set_str("datafusion.sql_parser.default_null_ordering", "nulls_last");
        let memory_limit = snapshots.main().query_memory();
        if memory_limit.is_some() {
            config = memory::prefer_spilling(config);
        }
        let mut state = SessionStateBuilder::new()
            .with_config(config)
            .with_default_features()
            .with_catalog_list(catalog_list(&catalog)?)
            .with_physical_optimizer_rule(Arc::new(KeepOrder))
            .with_physical_optimizer_rule(Arc::new(Lookups))
            .with_optimizer_rule(Arc::new(TotalsByClass))
            .with_optimizer_rule(Arc::new(LateCalls))
            .with_optimizer_rule(Arc::new(ExpectContainers))
            .with_query_planner(Arc::new(PreparingPlanner));
        *state.runtime_env() = memory_limit.map(memory::runtime).transpose()?;
        // The resolver adds them for each statement, behind itself.
        *state.expr_planners() = None;

        let context = context_for(&snapshots, state);
        Ok(Self { shared: context.clone(), context, snapshots, catalog, widest: Arc::default(), options })
    }

    /// A handle on the same tables, views and settings, whose planning and execution use only this monitor.
    pub(crate) fn for_query(&self, monitor: Monitor) -> Self {
        let (snapshots, state) = (self.snapshots.for_query(monitor), self.shared.state());
        let catalogs: ForQuery<dyn CatalogProviderList> =
            ForQuery { shared: state.catalog_list().clone(), snapshots: snapshots.clone() };
        let state = SessionStateBuilder::new_from_existing(state).with_catalog_list(Arc::new(catalogs));
        Self {
            context: context_for(&snapshots, state),
            shared: self.shared.clone(),
            catalog: Arc::new(self.catalog.for_query(&snapshots)),
            widest: self.widest.clone(),
            options: self.options.clone(),
            snapshots,
        }
    }

    pub(crate) fn context(&self) -> &SessionContext {
        &self.context
    }

    pub(crate) fn snapshots(&self) -> &Snapshots {
        &self.snapshots
    }

    pub(crate) async fn plan(
        &self,
        mut statement: Statement,
        parameters: &Parameters,
    ) -> Result<LogicalPlan, Diagnostic> {
        guards::check_statement(&mut statement)?;
        let sites = dialect::translate(&mut statement, parameters, &self.catalog)?;
        let state = self.context.state();
        if let Some(plan) = metadata::plan(&statement, &self.catalog, &state).await? {
            return Ok(plan);
        }
        let plan = resolver::plan(statement, sites, self).await;
        let plan = self.with_copied_values(plan.map_err(|error| self.explain_missing_column(error))?).await?;
        Ok(copy::guard(plan, self.options.raw)?)
    }

    /// A class's table has no column for a field whose name the snapshot lacks.
    fn explain_missing_column(&self, error: DataFusionError) -> Diagnostic {
        match (error.find_root(), self.snapshots.main().heap().require(Facet::FieldValues)) {
            (DataFusionError::SchemaError(..), Err(lack)) => {
                let missing = Diagnostic::from(error);
                Diagnostic::lacking(format!("{}: {lack}", missing.message()))
                    .with_span(missing.span())
                    .with_source(lack)
            }
            _ => error.into(),
        }
    }

    /// All that a table has to offer, as one stream for each thread.
    pub(crate) async fn scan(
        &self,
        table: HeapTable,
    ) -> Result<(SchemaRef, Vec<SendableRecordBatchStream>), Diagnostic> {
        let columns: Vec<&str> = table.offered_columns().collect();
        let rows = self.context.read_table(Arc::new(table.clone()))?.select_columns(&columns)?;
        Ok((rows.schema().inner().clone(), self.fitted(rows)?.execute_stream_partitioned().await?))
    }

    pub(super) async fn start(&self, plan: LogicalPlan) -> Result<SendableRecordBatchStream, Diagnostic> {
        let is_lasting = matches!(plan, LogicalPlan::Statement(_) | LogicalPlan::Ddl(DdlStatement::DropFunction(_)));
        let context = if is_lasting { &self.shared } else { &self.context };
        let (state, plan) = context.execute_logical_plan(plan).await?.into_parts();
        let state = if is_lasting { self.context.state() } else { state };
        let plan = match plan {
            LogicalPlan::Explain(_) => rebind(plan, &self.snapshots.explaining())?,
            _ => rebind(plan, &self.snapshots)?,
        };
        Ok(self.fitted(DataFrame::new(state, plan))?.execute_stream().await?)
    }

    /// Gives a query batches that fit into the memory limit.
    fn fitted(&self, query: DataFrame) -> Result<DataFrame, Diagnostic> {
        let Some(limit) = self.snapshots.main().query_memory() else { return Ok(query) };
        let (mut state, plan) = query.into_parts();
        let (share, most) = (limit.bytes / state.config().target_partitions(), state.config().batch_size());
        let rows = self.widest.batch_rows(&state.optimize(&plan)?, self.snapshots.main(), share, most)?;
        *state.config_mut() = state.config().clone().with_batch_size(rows);
        Ok(DataFrame::new(state, plan))
    }
}

/// Completes the state with all that holds the snapshots, and so belongs to one query.
fn context_for(snapshots: &Snapshots, mut state: SessionStateBuilder) -> SessionContext {
    let rules: Vec<Arc<dyn AnalyzerRule + Send + Sync>> = vec![
        // It finds the arguments of `grouping` among the keys, so it must see both as they were written.
        Arc::new(ResolveGroupingFunction::new()),
        Arc::new(Comparisons(snapshots.clone())),
        Arc::new(Corrections),
        Arc::new(ByValue(snapshots.clone())),
        Arc::new(PartialReads(snapshots.clone())),
        Arc::new(RevealConversions),
        Arc::new(TypeCoercion::new()),
        Arc::new(RefuseMisuse),
        Arc::new(RefuseWithheld(snapshots.clone())),
        Arc::new(WarnOfDoubleCounting(snapshots.monitor().clone())),
    ];
    *state.analyzer() = Some(Analyzer::with_rules(rules));
    state.config().get_or_insert_default().set_extension(Arc::new(snapshots.monitor().clone()));

    let context = SessionContext::new_with_state(state.build());
    functions::all().for_each(|function| context.register_udf(function.udf(snapshots)));
    functions::graph::AGGREGATES.iter().for_each(|aggregate| context.register_udaf(aggregate.udaf(snapshots)));
    context.register_udtf(instances::NAME, Arc::new(instances::InstancesFunction(snapshots.clone())));
    context
}
