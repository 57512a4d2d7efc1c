//! What a program that embeds oopsql calls. No type of DataFusion's is part of it.

mod control;
mod engine;
mod error;
mod query;
mod rows;
mod saved;
mod session;
mod snapshot;

pub use control::Progress;
pub use engine::{Engine, EngineOptions};
pub use error::QueryError;
pub use query::{Parameter, Query, Values};
pub use rows::{Answer, Rows};
pub use saved::SavedQueries;
pub use session::{Session, SessionOptions};
pub use snapshot::{OpenOptions, Snapshot};

#[cfg(doctest)]
#[doc = include_str!("../../docs/library.md")]
struct Manual;
