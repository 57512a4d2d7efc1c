//! What a column or function gives, for the rules that depend on it. A name would not do: a class may have any field.

use datafusion::common::Column;
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{Expr, LogicalPlan, TableScan};

use super::functions::Function;
use super::scan::{ColumnInfo, HeapTable};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    RetainedSize,
    Dominator,
    Reachable,
    /// The objects that one object is the dominator of.
    Dominated,
}

impl Meaning {
    /// The meaning of an expression over the rows of `inputs`. A column has that of its source.
    pub fn of(expr: &Expr, inputs: &[&LogicalPlan]) -> Option<Self> {
        match expr {
            Expr::Alias(alias) => Self::of(&alias.expr, inputs),
            Expr::ScalarFunction(call) => Function::of(&call.func)?.meaning,
            Expr::Column(column) => {
                inputs.iter().find_map(|input| Self::of_output(input, input.schema().maybe_index_of_column(column)?))
            }
            _ => None,
        }
    }

    fn of_output(plan: &LogicalPlan, position: usize) -> Option<Self> {
        let (column, inputs) = (Column::from(plan.schema().qualified_field(position)), plan.inputs());
        match plan {
            LogicalPlan::TableScan(scan) => scanned_column(scan, &column)?.meaning,
            LogicalPlan::Projection(projection) => Self::of(&projection.expr[position], &inputs),
            LogicalPlan::SubqueryAlias(_) | LogicalPlan::Union(_) => Self::of_output(inputs[0], position),
            _ => Self::of(&Expr::Column(column), &inputs),
        }
    }
}

/// The description of a column, if the scan is of one of our tables.
pub(super) fn scanned_column(scan: &TableScan, column: &Column) -> Option<ColumnInfo> {
    let provider = source_as_provider(&scan.source).ok()?;
    provider.downcast_ref::<HeapTable>()?.columns.iter().find(|info| info.name == column.name).cloned()
}
