//! Statements that touch files: `COPY` writes them, external tables read them, and nothing else may.

mod values;
mod writing;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, plan_err};
use datafusion::logical_expr::{DdlStatement, LogicalPlan};

#[cfg(feature = "cluster")]
pub(crate) use values::presenters;

use crate::files;

pub(super) fn guard(plan: LogicalPlan, raw: bool) -> Result<LogicalPlan> {
    let guard_node = |node| match node {
        LogicalPlan::Dml(statement) => plan_err!("{} is not supported: tables are read-only", statement.op),
        LogicalPlan::Copy(copy) => Ok(Transformed::yes(LogicalPlan::Copy(values::presented(copy, raw)?))),
        LogicalPlan::Ddl(DdlStatement::CreateExternalTable(ref table)) => {
            table.locations.iter().flat_map(|name| writing::local_path(name)).for_each(|path| files::protect(&path));
            Ok(Transformed::no(node))
        }
        other => Ok(Transformed::no(other)),
    };
    Ok(plan.transform_up(guard_node)?.data)
}
