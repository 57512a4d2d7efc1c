//! Snapshots as Arrow tables and functions in DataFusion, and the SQL dialect over them.

pub(crate) mod catalog;
pub(crate) mod class_names;
mod container;
mod copy;
mod corrections;
mod dialect;
mod double_counting;
pub(crate) mod error;
pub(crate) mod field_values;
pub(crate) mod functions;
mod guards;
mod late_calls;
mod lookups;
mod meaning;
mod memory;
mod metadata;
pub(crate) mod nested;
mod partial_reads;
mod preparing;
pub(crate) mod present;
pub(crate) mod probes;
mod rebinding;
pub(crate) mod reference;
mod resolver;
mod rewriting;
pub(crate) mod scan;
mod session;
mod snapshots;
mod syntax;
pub(crate) mod tables;
#[cfg(test)]
mod tests;
mod top_retainers;
mod totals;
pub(crate) mod types;
mod values;
pub(crate) mod withheld;

#[cfg(feature = "cluster")]
pub(crate) use copy::presenters;
pub(crate) use dialect::{Parameter, Parameters, statements};
pub(crate) use meaning::Meaning;
pub(crate) use memory::Content;
pub(crate) use preparing::off_workers;
pub(crate) use rewriting::all_columns;
pub(crate) use session::{Session, SessionOptions};
pub(crate) use snapshots::{
    FleetOptions, MAX_SNAPSHOTS, MAX_SNAPSHOTS_AT_ONCE, Member, Recipe, SnapshotId, Snapshots, Unreadable,
};
pub(crate) use values::Showing;
