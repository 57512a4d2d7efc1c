//! `oopsql mcp`

use std::path::{Path, PathBuf};

use crate::cli::failure::Failure;
use crate::cli::fleet::FleetArguments;
use crate::cli::library::LibraryArguments;
use crate::cli::open::Environment;
use crate::cli::reference;
use crate::cli::source::{SnapshotArguments, is_stream};
use crate::engine::{Reading, Source};
use crate::error::IoContext;
use crate::format::Roots;
use crate::mcp::{self, Settings};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    #[command(flatten)]
    source: SnapshotArguments,
    /// More snapshots. Any may be a directory, a glob, or NAME=FILE
    #[arg(value_name = "MORE")]
    more: Vec<PathBuf>,
    /// Let the assistant open the snapshots below this directory; may be repeated
    #[arg(long, value_name = "DIR")]
    root: Vec<PathBuf>,
    /// Let the assistant see the heap's text and numbers, which may hold secrets
    #[arg(long)]
    values: bool,
    #[command(flatten)]
    library: LibraryArguments,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let settings = Settings {
        engine: (*environment.engine).clone(),
        reading: Reading { avoids_cache: false, ..environment.reading_of(&arguments.source)? },
        roots: Roots {
            paths: arguments.root.iter().map(|path| root(path)).collect::<Result<_, _>>()?,
            admit_any_jvm: false,
        },
        shows_values: arguments.values,
        library: arguments.library.load()?,
        functions: reference::functions(),
    };
    mcp::serve(settings, named(arguments, environment)?).map_err(Failure::System)
}

fn root(path: &Path) -> Result<PathBuf, Failure> {
    let real = path.canonicalize().ok().filter(|real| real.is_dir());
    real.ok_or_else(|| Failure::Usage(format!("--root {}: there is no such directory", path.display())))
}

/// A file is read when a call first needs it, since a client does not wait long for the server to start.
fn named(arguments: &Arguments, environment: &Environment) -> Result<Vec<(String, Source)>, Failure> {
    let Arguments { source, more, .. } = arguments;
    let at_once = |source: &SnapshotArguments| environment.open(source).map(|opened| opened.main().clone());
    if source.snapshot.is_none() && source.input().is_ok() {
        let snapshot = at_once(source)?;
        return Ok(vec![(snapshot.path().display().to_string(), Source::Open(snapshot))]);
    }
    let files = FleetArguments { more: more.clone(), skip_unreadable: false }.resolve(source)?.files;
    let source = |path: PathBuf| {
        let source = SnapshotArguments::of_path(path.clone());
        if source.is_standard_input() {
            return Err(Failure::Usage("standard input carries the protocol, so it cannot carry a snapshot".into()));
        }
        path.metadata().trying_to("open it").map_err(|cause| Failure::Snapshot(path.clone(), cause))?;
        Ok(if is_stream(&path) { Source::Open(at_once(&source)?) } else { Source::File(path) })
    };
    files.into_iter().map(|(name, path)| Ok((name, source(path)?))).collect()
}
