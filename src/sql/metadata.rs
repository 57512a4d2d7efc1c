//! `show tables` and `describe`, in terms of references and text rather than Arrow's types.

use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::catalog::SchemaProvider;
use datafusion::common::Result;
use datafusion::datasource::{MemTable, provider_as_source};
use datafusion::execution::SessionState;
use datafusion::logical_expr::{LogicalPlan, LogicalPlanBuilder};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast;

use super::catalog::Catalog;
use super::scan::HeapTable;
use super::tables::FixedTable;
use super::types::{text_array, type_name};

/// `None` for any other statement.
pub(super) async fn plan(
    statement: &Statement,
    catalog: &Catalog,
    state: &SessionState,
) -> Result<Option<LogicalPlan>> {
    let Statement::Statement(inner) = statement else { return Ok(None) };
    match &**inner {
        ast::Statement::ShowTables { .. } => {
            let rows = catalog.table_names().into_iter().map(|name| {
                let description = FixedTable::named(&name).map_or("", |table| table.description);
                [name, description.to_owned()]
            });
            text_rows(["table_name", "description"], rows.collect()).map(Some)
        }
        ast::Statement::ExplainTable { .. } => {
            let Some(name) = state.resolve_table_references(statement)?.pop() else { return Ok(None) };
            let Some(table) = state.schema_for_ref(name.clone())?.table(name.table()).await? else { return Ok(None) };
            let description = |column: usize| {
                table.downcast_ref::<HeapTable>().map(|table| table.columns[column].description.clone())
            };
            let schema = table.schema();
            let rows = (schema.fields().iter().enumerate()).map(|(column, field)| {
                [field.name().clone(), type_name(field.data_type()), description(column).unwrap_or_default()]
            });
            text_rows(["column_name", "data_type", "description"], rows.collect()).map(Some)
        }
        _ => Ok(None),
    }
}

fn text_rows<const N: usize>(headings: [&str; N], rows: Vec<[String; N]>) -> Result<LogicalPlan> {
    let columns = (0..N).map(|column| (headings[column], text_array(rows.iter().map(|row| Some(&row[column])))));
    let batch = RecordBatch::try_from_iter(columns)?;
    let table = MemTable::try_new(batch.schema(), vec![vec![batch]])?;
    LogicalPlanBuilder::scan("metadata", provider_as_source(Arc::new(table)), None)?.build()
}
