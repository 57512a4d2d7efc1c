//! The subcommands, one a file.

mod cache;
mod export;
mod index;

use super::failure::Failure;
use super::open::Environment;

#[derive(Debug, clap::Subcommand)]
pub(super) enum Command {
    /// Build a snapshot's whole index ahead of time
    Index(index::Arguments),
    /// List or clear the cached indexes
    Cache(cache::Arguments),
    /// Write a snapshot out for other tools
    Export(export::Arguments),
}

impl Command {
    pub fn run(&self, environment: &Environment) -> Result<(), Failure> {
        match self {
            Self::Index(arguments) => index::run(arguments, environment),
            Self::Cache(arguments) => cache::run(arguments, environment),
            Self::Export(arguments) => export::run(arguments, environment),
        }
    }
}
