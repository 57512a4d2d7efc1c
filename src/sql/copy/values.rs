//! Has `COPY` write values as `-o` does.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::logical_expr::dml::CopyTo;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, LogicalPlanBuilder, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};

use super::writing::running_copy;
use crate::diagnostic::Diagnostic;
use crate::sql::present::Presentation;
use crate::sql::{Session, Showing};

impl Session {
    /// Has a `COPY` read the values that it writes. Any other plan stays as it is.
    pub(in crate::sql) async fn with_copied_values(&self, mut plan: LogicalPlan) -> Result<LogicalPlan, Diagnostic> {
        if let Some(copy) = running_copy(&mut plan) {
            let showing = match copy.file_type.get_ext().as_str() {
                "parquet" | "arrow" => Showing::Columns,
                "json" => Showing::ColumnsOrCells,
                _ => Showing::Cells,
            };
            copy.input = Arc::new(self.show_values(LogicalPlan::clone(&copy.input), showing).await?);
        }
        Ok(plan)
    }
}

pub(super) fn presented(mut copy: CopyTo, raw: bool) -> Result<CopyTo> {
    let presentation = match copy.file_type.get_ext().as_str() {
        "parquet" | "arrow" => Presentation::Columnar,
        "csv" if !raw => Presentation::Spreadsheet,
        _ => Presentation::Textual,
    };
    let present = presenter(presentation);
    let columns = copy.input.schema().columns().into_iter().map(|column| {
        let heading = presentation.text(&column.name).into_owned();
        present.call(vec![Expr::Column(column)]).alias(heading)
    });
    copy.input = Arc::new(LogicalPlanBuilder::from(copy.input.clone()).project(columns.collect::<Vec<_>>())?.build()?);
    Ok(copy)
}

fn presenter(presentation: Presentation) -> ScalarUDF {
    ScalarUDF::new_from_impl(Present { presentation, signature: Signature::any(1, Volatility::Immutable) })
}

#[cfg(feature = "cluster")]
pub(crate) fn presenters() -> impl Iterator<Item = ScalarUDF> {
    [Presentation::Columnar, Presentation::Textual, Presentation::Spreadsheet].into_iter().map(presenter)
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Present {
    presentation: Presentation,
    signature: Signature,
}

impl ScalarUDFImpl for Present {
    fn name(&self) -> &str {
        match self.presentation {
            Presentation::Columnar => "__columnar",
            Presentation::Textual => "__textual",
            Presentation::Spreadsheet => "__spreadsheet",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, arguments: &[DataType]) -> Result<DataType> {
        self.presentation.data_type(&arguments[0])
    }

    fn invoke_with_args(&self, args: ScalarFunctionArgs) -> Result<ColumnarValue> {
        self.presentation.array(&args.args[0].to_array(args.number_rows)?).map(ColumnarValue::Array)
    }
}
