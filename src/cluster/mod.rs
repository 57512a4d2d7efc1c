//! Runs queries on Apache DataFusion Ballista.
//!
//! The client plans a statement to the end and ships the physical plan. Our scans and functions travel as
//! descriptions, which the scheduler passes on unread and an executor makes real when a task runs.

mod address;
mod codec;
mod connections;
mod engine;
mod executor;
mod failure;
mod functions;
mod job;
mod order;
mod planner;
mod root;
mod scheduler;
mod store;
mod table;
mod task;
mod worker;

pub(crate) use address::{SchedulerAddress, host_text};
pub(crate) use executor::ExecutorOptions;
pub(crate) use order::Fleet;
pub(crate) use planner::connect;
pub(crate) use root::Root;
pub(crate) use scheduler::SchedulerOptions;

/// The most that one gRPC message may hold: a plan, or a batch with one huge row.
const MAX_MESSAGE_BYTES: u32 = 1 << 30;

/// Ballista's own log, on standard error. `RUST_LOG` says how much.
fn start_logging() {
    // The scheduler would warn of each stage that has no metrics, and ours have none.
    let filter = "warn,ballista_scheduler::state::execution_stage=error";
    env_logger::init_from_env(env_logger::Env::new().default_filter_or(filter));
}
