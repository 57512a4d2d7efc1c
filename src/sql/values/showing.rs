//! The last step of a plan, which reads the values of its result.

use std::collections::BTreeSet;
use std::sync::Arc;

use datafusion::common::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, Projection, lit};

use crate::diagnostic::Diagnostic;
use crate::sql::Session;
use crate::sql::all_columns;
use crate::sql::functions::values::{AS_ADDRESS, PLAIN, PLAIN_TYPE, SHOWN};
use crate::sql::probes::distinct_values;
use crate::sql::reference::has_values;
use crate::sql::resolver::origin;
use crate::sql::types::SqlType;

/// How a result has its values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Showing {
    /// Each cell has its own type.
    Cells,
    /// A column is text, numbers or booleans if it holds nothing else; otherwise it is addresses.
    Columns,
    /// Like `Columns`, but a mixed column is left as `Cells`.
    ColumnsOrCells,
    References,
}

impl Session {
    /// This is part of the plan, so that it runs in parallel, and on a cluster where the snapshots are.
    pub(crate) async fn show_values(&self, plan: LogicalPlan, showing: Showing) -> Result<LogicalPlan, Diagnostic> {
        let is_value = |position: &usize| has_values(plan.schema().field(*position).data_type());
        let positions: Vec<usize> = (0..plan.schema().fields().len()).filter(is_value).collect();
        if positions.is_empty() || matches!(plan, LogicalPlan::Ddl(_)) {
            return Ok(plan);
        }
        let found = match showing {
            Showing::Columns | Showing::ColumnsOrCells => self.plain_types(&plan, &positions).await?,
            Showing::Cells | Showing::References => vec![None; positions.len()],
        };
        let mut outputs = all_columns(plan.schema());
        for (position, plain) in positions.into_iter().zip(found) {
            let value = outputs[position].clone();
            let shown = match (plain, showing) {
                (Some(of), _) => PLAIN.call(self.snapshots(), vec![value, lit(of.to_string())]),
                (None, Showing::Cells | Showing::ColumnsOrCells) => SHOWN.call(self.snapshots(), vec![value]),
                (None, Showing::Columns | Showing::References) => AS_ADDRESS.call(self.snapshots(), vec![value]),
            };
            let (qualifier, field) = plan.schema().qualified_field(position);
            outputs[position] = shown.alias_qualified(qualifier.cloned(), field.name());
        }
        Ok(LogicalPlan::Projection(Projection::try_new(outputs, Arc::new(plan))?))
    }

    /// The one plain type of each of these columns. A file's schema comes first, so the query is run for it.
    async fn plain_types(&self, plan: &LogicalPlan, positions: &[usize]) -> Result<Vec<Option<SqlType>>> {
        let rows = without_order_and_limit(plan);
        let type_of = |expr: Expr| PLAIN_TYPE.call(self.snapshots(), vec![expr]);
        let column = |&position: &usize| Expr::Column(rows.schema().qualified_field(position).into());
        let answer = self.probe(distinct_values(rows.clone(), positions.iter().map(column).map(type_of))?).await?;
        let mut types = Vec::new();
        for (probed, position) in positions.iter().enumerate() {
            let mut names = answer.texts(probed)?;
            // An empty result has the types that a full one would.
            if names.is_empty() {
                let (source, value) = origin(rows, column(position));
                names = self.probe(distinct_values(source.clone(), [type_of(value)])?).await?.texts(0)?;
            }
            types.push(only_plain_type(&names));
        }
        Ok(types)
    }
}

fn without_order_and_limit(plan: &LogicalPlan) -> &LogicalPlan {
    match plan {
        LogicalPlan::Limit(limit) => without_order_and_limit(&limit.input),
        LogicalPlan::Sort(sort) => without_order_and_limit(&sort.input),
        other => other,
    }
}

fn only_plain_type(names: &BTreeSet<String>) -> Option<SqlType> {
    names.first().filter(|_| names.len() == 1)?.parse().ok().filter(|&of| of != SqlType::Reference)
}
