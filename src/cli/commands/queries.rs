//! `oopsql queries`

use super::print;
use crate::cli::failure::Failure;
use crate::cli::library::{LibraryArguments, listing};
use crate::output::{aligned, escape};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {
    /// Show this query's text, with its parameters
    name: Option<String>,
    #[command(flatten)]
    library: LibraryArguments,
}

pub(super) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let library = arguments.library.load()?;
    let lines = match &arguments.name {
        Some(name) => library.get(name)?.lines(),
        None => aligned(listing(&library)),
    };
    print(|out| lines.iter().try_for_each(|line| writeln!(out, "{}", escape::for_terminal(line))))
}
