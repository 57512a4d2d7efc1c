//! The command line.

mod arguments;
mod cluster;
mod collections;
mod commands;
mod console;
#[cfg(feature = "python")]
pub(crate) mod embedded;
mod failure;
mod fleet;
mod formats;
mod gate;
mod hints;
mod knowledge;
mod lexer;
mod library;
mod listing;
mod mappings;
mod open;
mod options;
mod private;
mod progress;
mod query;
mod reference;
mod runner;
mod shell;
mod signals;
mod source;

use std::ffi::OsString;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use etcetera::BaseStrategy;

use arguments::Arguments;
use failure::Failure;
use open::Environment;

/// Runs the `oopsql` command with the arguments of this process.
pub fn main() -> ExitCode {
    main_with(std::env::args_os().collect())
}

/// The first argument is the command's name.
pub(crate) fn main_with(arguments: Vec<OsString>) -> ExitCode {
    private::keep_new_files_private();
    crate::files::protect_standard_input();
    let arguments = Arguments::parse_from(arguments);
    let outcome = catch_unwind(AssertUnwindSafe(|| crate::engine::with_stack(|| run(&arguments))));
    signals::prepare_exit();
    match outcome {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(failure))) => failure.report(),
        Ok(Err(error)) => Failure::System(error).report(),
        Err(panic) => resume_unwind(panic),
    }
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    match &arguments.subcommand {
        Some(command) => command.run(&arguments.open),
        None => Environment::run(&arguments.open, |environment| query::run(&arguments.query, environment)),
    }
}

/// The path of something in the user's configuration directory.
fn configuration(name: &str) -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("oopsql").join(name))
}
