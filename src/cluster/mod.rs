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
mod lease;
mod link;
mod order;
mod planner;
mod root;
mod scheduler;
mod secret;
mod store;
mod table;
mod task;
mod worker;

use std::fs::Metadata;
use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tonic::transport::server::TcpIncoming;

use crate::sys;
pub(crate) use address::{SchedulerAddress, host_text};
pub(crate) use executor::ExecutorOptions;
pub(crate) use order::Fleet;
pub(crate) use planner::connect;
pub(crate) use root::Root;
pub(crate) use scheduler::SchedulerOptions;
pub(crate) use secret::Secret;

/// Servers and clients are often started together, in any order.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
pub(crate) const RETRY: Duration = Duration::from_millis(100);

/// The most that one gRPC message may hold: a plan, or a batch with one huge row.
const MAX_MESSAGE_BYTES: u32 = 1 << 30;

/// Ballista's own log, on standard error. `RUST_LOG` says how much.
fn start_logging() {
    let filter = [
        "warn",
        // It would warn of each stage that has no metrics, and ours have none.
        "ballista_scheduler::state::execution_stage=error",
        // It would complain that executors take no calls.
        "ballista_scheduler::state::executor_manager=off",
        // It would warn many times a second while the scheduler is away.
        "ballista_executor::execution_loop=error",
    ];
    env_logger::init_from_env(env_logger::Env::new().default_filter_or(filter.join(",")));
}

fn listen(address: SocketAddr) -> io::Result<TcpIncoming> {
    let refusal = |error| io::Error::other(format!("cannot listen on {address}: {error}"));
    Ok(TcpIncoming::bind(address).map_err(refusal)?.with_nodelay(Some(true)))
}

fn require_private(file: &Metadata) -> io::Result<()> {
    if !sys::is_own(file) {
        Err(io::Error::other("it belongs to another user"))
    } else if sys::others_have_access(file) {
        Err(io::Error::other("other users have access to it: run chmod go= on it"))
    } else {
        Ok(())
    }
}
