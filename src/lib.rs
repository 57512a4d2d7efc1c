//! SQL and OQL over JVM heap snapshots.
//!
//! Open a [`Snapshot`], hand it to a [`Session`], and read each result as Arrow record batches.
//! A [`Query`] adds parameters, OQL, saved queries and cancellation, and an [`Engine`] sets threads and limits.
//! The manual has a page on all of it, `docs/library.md`.
//!
#![cfg_attr(feature = "engine", doc = "```")]
#![cfg_attr(not(feature = "engine"), doc = "```ignore")]
//! use oopsql::arrow::array::AsArray;
//! use oopsql::arrow::datatypes::Int64Type;
//! use oopsql::{Address, ReadLimits, Session, Snapshot};
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Box<dyn std::error::Error>> {
//!     let session = Session::new(Snapshot::open("demo/library.hprof.zst")?)?;
//!     let mut rows = session.sql(r#"select address_of(this) from "Library$Book" where pageCount = 499"#).await?;
//!     while let Some(batch) = rows.next_batch().await? {
//!         for &number in batch.column(0).as_primitive::<Int64Type>().values() {
//!             let book = Address::new(number as u64).ok_or("an object's address is never 0")?;
//!             let json = session.snapshot().read_object(book, ReadLimits::default())?;
//!             assert!(json.contains("499"));
//!         }
//!     }
//!     assert!(session.snapshot().take_warnings().is_empty());
//!     Ok(())
//! }
//! ```

// Most of the lower layers exist for the engine. The default build is the one that finds unused code.
#![cfg_attr(not(feature = "engine"), allow(dead_code, unused_imports))]

mod analysis;
#[cfg(feature = "engine")]
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
#[cfg(feature = "engine")]
mod diagnostic;
#[cfg(feature = "engine")]
mod engine;
mod error;
#[cfg(feature = "engine")]
mod files;
mod format;
mod graph;
mod heap;
mod index;
#[cfg(feature = "engine")]
mod library;
#[cfg(feature = "engine")]
mod mcp;
mod monitor;
#[cfg(feature = "engine")]
mod oql;
#[cfg(feature = "engine")]
mod output;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "engine")]
mod queries;
mod quotes;
#[cfg(feature = "engine")]
mod script_size;
mod snapshot;
#[cfg(feature = "engine")]
mod sql;
mod sys;
#[cfg(test)]
mod tests;
#[cfg(feature = "engine")]
mod ui;

#[cfg(feature = "engine")]
#[doc(hidden)]
pub use cli::main as run_command_line;
#[cfg(feature = "engine")]
pub use datafusion::arrow;
#[cfg(feature = "engine")]
pub use diagnostic::{Diagnostic, ErrorKind, Hint, Position, Span};
#[cfg(feature = "engine")]
pub use engine::Cancellation;
pub use error::{Refusal, SnapshotError, SnapshotErrorKind};
pub use graph::RetentionRule;
pub use heap::{Address, ReadLimits};
#[cfg(feature = "engine")]
pub use library::{
    Answer, Engine, EngineOptions, OpenOptions, Parameter, Progress, Query, QueryError, Rows, SavedQueries, Session,
    SessionOptions, Snapshot, Values,
};
