//! `--fail-on-rows`: a run passes only if its queries saw all of every snapshot, and met no row.

use super::failure::Failure;
use super::open::Environment;
use crate::diagnostic::Diagnostic;
use crate::error::SnapshotError;
use crate::sql::Snapshots;

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(super) struct Gate {
    /// Exit with 4 if any result has a row, and with 3 if none has but a snapshot is incomplete
    #[arg(long)]
    fail_on_rows: bool,
}

impl Gate {
    /// Keeps the output of a run that went well, and gives the verdict.
    pub fn conclude(
        self,
        outcome: Result<(), Failure>,
        has_rows: bool,
        snapshots: &Snapshots,
        environment: &Environment,
        commit: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        match outcome {
            Ok(()) => self.examine(has_rows, snapshots, environment).and_then(|()| commit())?,
            Err(failure) if !(self.fail_on_rows && failure.is_closed_pipe()) => return Err(failure),
            Err(_) if has_rows => {}
            Err(_) => return Err(Diagnostic::failed("the output was closed before all queries had run").into()),
        }
        if self.fail_on_rows && has_rows { Err(Failure::RowsFound) } else { Ok(()) }
    }

    /// Fails if the lack of rows proves nothing, as they may be in what could not be read.
    pub fn examine(self, has_rows: bool, snapshots: &Snapshots, environment: &Environment) -> Result<(), Failure> {
        if !self.fail_on_rows || has_rows {
            return Ok(());
        }
        environment.with_context(|context| require_whole(&snapshots.for_query(context.monitor().clone())))
    }
}

fn require_whole(snapshots: &Snapshots) -> Result<(), Failure> {
    for (id, name) in snapshots.members() {
        let snapshot = snapshots.get_or_skip(id).map_err(Diagnostic::from)?;
        if let Some(cause) = snapshot.map_or(Some("it was skipped"), |snapshot| snapshot.heap().why_partial()) {
            let message = format!("there is no row, but --fail-on-rows needs the whole snapshot, and {cause}");
            return Err(Failure::Snapshot(name.into(), SnapshotError::unsupported(message)));
        }
    }
    Ok(())
}
