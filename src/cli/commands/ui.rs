//! `oopsql ui`

use std::net::{Ipv4Addr, TcpListener};

use crate::cli::failure::{Failure, say};
use crate::cli::fleet::FleetArguments;
use crate::cli::library::LibraryArguments;
use crate::cli::open::Environment;
use crate::cli::reference;
use crate::cli::source::SnapshotArguments;
use crate::diagnostic::Diagnostic;
use crate::ui::Explorer;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    #[command(flatten)]
    source: SnapshotArguments,
    #[command(flatten)]
    fleet: FleetArguments,
    /// Listen on this port of 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the link, and start no browser
    #[arg(long)]
    no_open: bool,
    #[command(flatten)]
    library: LibraryArguments,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    // A port that is taken should not cost a pass over the snapshot.
    let port = arguments.port.unwrap_or(0);
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .map_err(|error| Failure::Usage(format!("cannot listen on port {port}: {error}")))?;
    let library = arguments.library.load()?;
    let snapshots = environment.open_all(&arguments.source, arguments.fleet.resolve(&arguments.source)?)?;
    let explorer = Explorer::start(listener, &environment.engine, snapshots, &library, &reference::functions())?;

    super::print(|out| writeln!(out, "{}", explorer.link()))?;
    if !arguments.no_open && explorer.one_time_link().and_then(open::that_detached).is_err() {
        say("note", "no browser could be started: open the link in one");
    }
    // Ctrl-C is the way to end it, and so no failure.
    let forever = std::future::pending::<Result<(), Diagnostic>>();
    environment.with_context(|context| environment.engine.block_on(context, forever)).ok();
    explorer.stop();
    Ok(())
}
