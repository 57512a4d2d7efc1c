//! Statements that write files: none may touch a snapshot, and `COPY` writes values as `-o` does.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, plan_err};
use datafusion::datasource::listing::ListingTableUrl;
use datafusion::logical_expr::{
    ColumnarValue, Expr, LogicalPlan, LogicalPlanBuilder, ScalarFunctionArgs, ScalarUDF, ScalarUDFImpl, Signature,
    Volatility,
};

use super::present::Presentation;
use crate::format::{SIGNATURE_BYTES, may_be_snapshot};

/// Goes by content, so that it also covers links, and snapshots that are not open.
pub(crate) fn refuse_snapshot(target: &Path) -> Result<()> {
    let mut start = Vec::new();
    let is_read = target.is_file()
        && File::open(target).and_then(|file| file.take(SIGNATURE_BYTES as u64).read_to_end(&mut start)).is_ok();
    if is_read && may_be_snapshot(&start) {
        return plan_err!(
            "{} is a snapshot, or an archive that may hold one, and is never overwritten",
            target.display()
        );
    }
    Ok(())
}

pub(super) fn guard(plan: LogicalPlan, raw: bool) -> Result<LogicalPlan> {
    let guard_node = |node| match node {
        LogicalPlan::Dml(statement) => plan_err!("{} is not supported: tables are read-only", statement.op),
        LogicalPlan::Copy(mut copy) => {
            let url = ListingTableUrl::parse(&copy.output_url)?;
            refuse_snapshot(&Path::new("/").join(url.prefix().as_ref()))?;
            refuse_snapshot(Path::new(&copy.output_url))?;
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
            copy.input =
                Arc::new(LogicalPlanBuilder::from(copy.input.clone()).project(columns.collect::<Vec<_>>())?.build()?);
            Ok(Transformed::yes(LogicalPlan::Copy(copy)))
        }
        other => Ok(Transformed::no(other)),
    };
    Ok(plan.transform_up(guard_node)?.data)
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
