//! What a program that embeds oopsql calls. No type of DataFusion's is part of it.

mod baseline;
mod control;
mod demo;
mod engine;
mod error;
mod query;
mod rows;
mod saved;
mod session;
mod snapshot;

pub use control::Progress;
pub(crate) use demo::DEMO;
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
