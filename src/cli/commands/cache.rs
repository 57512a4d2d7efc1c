//! `oopsql cache`

use std::io::{self, Write};
use std::time::UNIX_EPOCH;

use chrono::DateTime;

use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::index::{Cache, Entry};
use crate::output::{OutputError, escape};
use crate::sql::functions::format_bytes;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Clone, Copy, Debug, clap::Subcommand)]
enum Action {
    /// Show each snapshot that has an index, with its size (the default)
    List,
    /// Delete every index that is not in use
    Clear,
}

pub(super) fn run(arguments: &Arguments, environment: &Environment) -> Result<(), Failure> {
    let cache = environment.engine.cache();
    let entries = cache.entries().map_err(|error| failed("read the cache", &error))?;
    let lines = match arguments.action.unwrap_or(Action::List) {
        Action::List => list(cache, &entries),
        Action::Clear => clear(entries, environment)?,
    };
    let written = lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", escape::for_terminal(line)));
    Ok(written.map_err(OutputError::from)?)
}

fn list(cache: &Cache, entries: &[Entry]) -> Vec<String> {
    let line = |entry: &Entry| {
        let seconds = entry.last_used.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        let last_used = DateTime::from_timestamp(seconds as i64, 0).unwrap_or_default();
        format!("{:>10}  {last_used}  {}", format_bytes(entry.bytes as i64), entry.snapshot.display())
    };
    let place = cache.directory().map_or_else(String::new, |directory| format!(" in {}", directory.display()));
    let total = format!("{}{place}; the limit is {}", summary(entries), format_bytes(cache.size_limit() as i64));
    entries.iter().map(line).chain([total]).collect()
}

fn clear(entries: Vec<Entry>, environment: &Environment) -> Result<Vec<String>, Failure> {
    let mut deleted = Vec::new();
    for entry in entries {
        if entry.delete().map_err(|error| failed("clear the cache", &error))? {
            deleted.push(entry);
        } else {
            environment.warn(format!("the index of {} is in use, and stays", entry.snapshot.display()));
        }
    }
    Ok(vec![format!("deleted {}", summary(&deleted))])
}

fn summary(entries: &[Entry]) -> String {
    let bytes = format_bytes(entries.iter().map(|entry| entry.bytes).sum::<u64>() as i64);
    format!("{} {}, {bytes}", entries.len(), if entries.len() == 1 { "index" } else { "indexes" })
}

fn failed(action: &str, error: &io::Error) -> Failure {
    Failure::System(io::Error::other(format!("cannot {action}: {error}")))
}
