//! SQL and OQL over JVM heap snapshots.
//!
//! Open a [`Snapshot`], hand it to a [`Session`], and read each result as Arrow record batches.

mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod error;
mod format;
mod graph;
mod heap;
mod index;
mod monitor;
mod oql;
mod output;
mod queries;
mod quotes;
mod read_object;
mod snapshot;
mod sql;

#[doc(hidden)]
pub use cli::main as run_command_line;
pub use datafusion::arrow;
pub use error::SnapshotError;
pub use heap::{Address, ReadLimits};
pub use snapshot::Snapshot;
pub use sql::{QueryError, Session};
