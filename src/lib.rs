//! SQL and OQL over JVM heap snapshots.
//!
//! Open a [`Snapshot`], hand it to a [`Session`], and read each result as Arrow record batches.
//!
//! ```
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

mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod error;
mod files;
mod format;
mod graph;
mod heap;
mod index;
mod library;
mod monitor;
mod oql;
mod output;
mod queries;
mod quotes;
mod script_size;
mod snapshot;
mod sql;

#[doc(hidden)]
pub use cli::main as run_command_line;
pub use datafusion::arrow;
pub use error::SnapshotError;
pub use heap::{Address, ReadLimits};
pub use library::Rows;
pub use snapshot::Snapshot;
pub use sql::{QueryError, Session};
