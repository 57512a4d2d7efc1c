//! Snapshots as Arrow tables and functions in DataFusion, and the SQL dialect over them.

pub(crate) mod catalog;
pub(crate) mod class_names;
mod comparisons;
mod container;
mod copy;
mod dialect;
mod dots;
mod double_counting;
pub(crate) mod error;
pub(crate) mod field_values;
pub(crate) mod functions;
mod late_calls;
mod memory;
mod metadata;
mod misuse;
pub(crate) mod present;
pub(crate) mod reference;
pub(crate) mod scan;
mod session;
mod snapshots;
pub(crate) mod tables;
mod top_retainers;
mod totals;
pub(crate) mod types;

pub(crate) use dialect::{Parameter, Parameters, statements};
pub use error::QueryError;
pub use session::Session;
pub(crate) use session::SessionOptions;
pub(crate) use snapshots::{
    FleetOptions, MAX_SNAPSHOTS, MAX_SNAPSHOTS_AT_ONCE, Member, Recipe, SnapshotId, Snapshots, Unreadable,
};
#[cfg(feature = "cluster")]
pub(crate) use {copy::presenters, top_retainers::TopRetainers};
