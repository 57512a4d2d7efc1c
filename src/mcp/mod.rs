//! A server of the Model Context Protocol, by which an assistant reads snapshots.

mod call;
mod failure;
mod progress;
mod server;
mod shelf;
mod table;
mod tools;

use std::io;
use std::sync::Arc;

use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;

use crate::engine::{Engine, Reading, Source};
use crate::format::Roots;
use crate::queries::Library;
use shelf::Shelf;

/// What the user has chosen. No call can change it.
pub(crate) struct Settings {
    pub engine: Engine,
    pub reading: Reading,
    /// Where a call may open files.
    pub roots: Roots,
    /// Whether the heap's text and numbers may be sent.
    pub shows_values: bool,
    pub library: Library,
    /// How each function is called, and what it gives.
    pub functions: Vec<[String; 2]>,
}

/// Serves on standard input and output, until the input ends.
pub(crate) fn serve(settings: Settings, named: Vec<(String, Source)>) -> io::Result<()> {
    let server = server::Server(Arc::new(Shelf::new(settings, named)));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(async {
        match server.serve(rmcp::transport::stdio()).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error)),
        }
    });
    // A thread may still be waiting for input.
    runtime.shutdown_background();
    outcome
}
