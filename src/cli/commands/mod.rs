//! The subcommands, one a file.

mod cache;
mod diagnose;
mod diff;
mod export;
mod export_tables;
mod index;
mod manuals;
mod mcp;
mod queries;
mod report;
mod ui;

use std::io::{self, Write};

use super::cluster;
use super::failure::Failure;
use super::open::Environment;
use super::options::OpenArguments;
use crate::output::{Destination, OutputError};

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Name what leaks, with the evidence and the usual fix
    Diagnose(diagnose::Arguments),
    /// Write a report on leaks, waste and threads, as one HTML or Markdown file
    Report(report::Arguments),
    /// Explore snapshots in a browser
    Ui(ui::Arguments),
    /// Show what grew between two snapshots
    Diff(diff::Arguments),
    /// List the saved queries, or show one
    Queries(queries::Arguments),
    /// Build a snapshot's whole index ahead of time
    Index(index::Arguments),
    /// List or clear the cached indexes
    Cache(cache::Arguments),
    /// Write a snapshot out for other tools
    Export(export::Arguments),
    /// Let an assistant read snapshots, by the Model Context Protocol on standard input and output
    Mcp(mcp::Arguments),
    /// Run the scheduler of a cluster
    Scheduler(cluster::SchedulerArguments),
    /// Run an executor of a cluster
    Executor(cluster::ExecutorArguments),
    /// Print the reference of tables, functions and saved queries, in Markdown
    Reference,
    /// Print the script that completes this command in a shell
    Completions { shell: clap_complete::Shell },
    /// Print the man page
    Man,
}

impl Command {
    pub fn run(&self, open: &OpenArguments) -> Result<(), Failure> {
        let within = |work: &dyn Fn(&Environment) -> Result<(), Failure>| Environment::run(open, work);
        match self {
            Self::Scheduler(arguments) => within(&|environment| cluster::scheduler(arguments, environment)),
            Self::Executor(arguments) => cluster::executor(arguments, open),
            Self::Diagnose(arguments) => within(&|environment| diagnose::run(arguments, environment)),
            Self::Report(arguments) => within(&|environment| report::run(arguments, environment)),
            Self::Diff(arguments) => within(&|environment| diff::run(arguments, environment)),
            Self::Ui(arguments) => within(&|environment| ui::run(arguments, environment)),
            Self::Mcp(arguments) => within(&|environment| mcp::run(arguments, environment)),
            Self::Queries(arguments) => queries::run(arguments),
            Self::Reference => within(&manuals::reference),
            Self::Completions { shell } => manuals::completions(*shell),
            Self::Man => manuals::man(),
            Self::Index(arguments) => within(&|environment| index::run(arguments, environment)),
            Self::Cache(arguments) => within(&|environment| cache::run(arguments, environment)),
            Self::Export(arguments) => within(&|environment| export::run(arguments, environment)),
        }
    }
}

fn print(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Failure> {
    let mut destination = Destination::standard_output();
    write(destination.writer()).map_err(OutputError::from)?;
    Ok(destination.commit()?)
}
