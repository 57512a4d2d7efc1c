//! `oopsql index`

use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::source::SnapshotArguments;
use crate::snapshot::Part;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    #[command(flatten)]
    source: SnapshotArguments,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    if environment.engine.cache().directory().is_none() {
        return Err(Failure::Usage("there is no cache to keep the index in".into()));
    }
    let snapshots = environment.open(&arguments.source)?;
    let snapshot = snapshots.main();
    let built = environment.with_context(|context| snapshot.for_query(context.monitor().clone()).prepare(Part::KEPT));
    built.map_err(|error| Failure::Snapshot(snapshot.path().into(), error))?;
    if snapshot.heap().store().has_failed_to_keep() {
        return Err(Failure::System(std::io::Error::other("the index could not be kept")));
    }
    Ok(())
}
