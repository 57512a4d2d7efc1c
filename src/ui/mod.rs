//! The explorer's server: the page's files, and SQL on read-only sessions. The page's sources are in `ui/`.

mod assets;
mod catalog;
mod cells;
mod gate;
mod query;
mod routes;
mod sessions;
mod work;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use self::gate::Gate;
use self::sessions::Sessions;
use self::work::Work;
use crate::diagnostic::Diagnostic;
use crate::engine::Engine;
use crate::error::IoContext;
use crate::queries::Library;
use crate::sql::Snapshots;

/// A server that runs until the process ends.
pub(crate) struct Explorer {
    address: SocketAddr,
    server: Arc<Server>,
}

/// What all requests share.
struct Server {
    gate: Gate,
    sessions: Sessions,
    work: Work,
    catalog: serde_json::Value,
}

impl Explorer {
    /// `functions` has how each is called, and what it gives.
    pub fn start(
        listener: TcpListener,
        engine: &Engine,
        snapshots: Snapshots,
        library: &Library,
        functions: &[[String; 2]],
    ) -> Result<Self, Diagnostic> {
        let sessions = Sessions::new(engine, snapshots)?;
        let catalog = catalog::describe(sessions.all(), library, functions);
        let gate = Gate::new().trying_to("make a token")?;
        let server = Arc::new(Server { gate, sessions, work: Work::new(), catalog });
        server.sessions.all().build_index(&server.work)?;
        let address = serve(listener, server.clone()).trying_to("start the server")?;
        Ok(Self { address, server })
    }

    pub fn link(&self) -> String {
        format!("http://{}/#token={}", self.address, self.server.gate.token())
    }

    /// For a browser's command line, which other users can read.
    pub fn one_time_link(&self) -> io::Result<String> {
        Ok(format!("http://{}/#ticket={}", self.address, self.server.gate.issue_ticket()?))
    }

    /// Cancels all work, and waits until it has removed its unfinished files.
    pub fn stop(&self) {
        self.server.work.stop();
    }
}

/// The connections have a thread of their own, so that one that closes is noticed while queries fill the engine's.
fn serve(listener: TcpListener, server: Arc<Server>) -> io::Result<SocketAddr> {
    let (address, runtime) =
        (listener.local_addr()?, tokio::runtime::Builder::new_current_thread().enable_all().build()?);
    listener.set_nonblocking(true)?;
    let listener = {
        let _inside = runtime.enter();
        tokio::net::TcpListener::from_std(listener)?
    };
    let listener = axum::serve::ListenerExt::tap_io(listener, |connection| drop(connection.set_nodelay(true)));
    let router = routes::router(server);
    std::thread::Builder::new().spawn(move || runtime.block_on(axum::serve(listener, router).into_future()))?;
    Ok(address)
}
