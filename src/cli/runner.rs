//! Runs statements one after the other, and streams their results to the destination.

use std::mem::ManuallyDrop;

use datafusion::logical_expr::LogicalPlan;
use futures::TryStreamExt;

use super::failure::Failure;
use super::open::Environment;
use crate::output::{Destination, Format, OutputError, Style, result_writer};
use crate::sql::{self, Parameters, QueryError, Session};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Language {
    Sql,
    Oql,
}

pub(super) struct Runner {
    /// Unmapping gigabytes and freeing the classes one by one takes longer than leaving them to the exit.
    session: ManuallyDrop<Session>,
    destination: Destination,
    style: Style,
    pub parameters: Parameters,
    has_results: bool,
    has_rows: bool,
}

impl Runner {
    pub fn new(session: Session, destination: Destination, format: Format, raw: bool) -> Self {
        let style = Style { format, raw, terminal: destination.terminal() };
        Self {
            session: ManuallyDrop::new(session),
            destination,
            style,
            parameters: Parameters::new(),
            has_results: false,
            has_rows: false,
        }
    }

    /// Stops at the first error.
    pub fn run_script(&mut self, script: &str, language: Language, environment: &Environment) -> Result<(), Failure> {
        if language == Language::Oql {
            for statement in crate::oql::statements(script)? {
                environment.block_on(async {
                    let plan = crate::oql::plan(statement, &self.parameters, &self.session).await?;
                    self.write_result(plan).await
                })?;
                environment.show_warnings();
            }
            return Ok(());
        }
        for statement in sql::statements(script)? {
            environment.block_on(async {
                let plan = self.session.plan(statement?, &self.parameters).await?;
                self.write_result(plan).await
            })?;
            environment.show_warnings();
        }
        Ok(())
    }

    async fn write_result(&mut self, plan: LogicalPlan) -> Result<(), Failure> {
        let is_copy = matches!(plan, LogicalPlan::Copy(_));
        let mut batches = self.session.execute(plan).await?;
        if is_copy || batches.schema().fields().is_empty() {
            return Ok(batches.try_for_each(async |_| Ok(())).await.map_err(QueryError::from)?);
        }
        if std::mem::replace(&mut self.has_results, true) && self.style.format.is_binary() {
            return Err(OutputError::Unfit("this format holds one result, and the script has more").into());
        }
        let mut writer =
            result_writer(self.style, batches.schema(), self.session.snapshots(), self.destination.writer())?;
        while let Some(batch) = batches.try_next().await.map_err(QueryError::from)? {
            self.has_rows |= batch.num_rows() > 0;
            writer.write(&batch)?;
        }
        writer.finish()?;
        Ok(self.destination.writer().flush().map_err(OutputError::from)?)
    }

    pub fn has_rows(&self) -> bool {
        self.has_rows
    }

    pub fn finish(self) -> Result<(), Failure> {
        Ok(self.destination.commit()?)
    }
}
