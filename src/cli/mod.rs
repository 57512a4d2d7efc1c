//! The command line.

mod arguments;
mod cluster;
mod collections;
mod commands;
mod console;
mod failure;
mod fleet;
mod gate;
mod lexer;
mod library;
mod listing;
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

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use etcetera::BaseStrategy;

use arguments::Arguments;
use failure::Failure;
use open::Environment;

/// Planning recurses over syntax trees, whose size the dialects limit.
const STACK_BYTES: usize = 64 << 20;

/// Runs the `oopsql` command with the arguments of this process.
pub fn main() -> ExitCode {
    private::keep_new_files_private();
    crate::files::protect_standard_input();
    let arguments = Arguments::parse();
    let worker = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || run(&arguments));
    let outcome = worker.map(|worker| worker.join());
    signals::prepare_exit();
    match outcome {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(failure))) => failure.report(),
        Ok(Err(panic)) => std::panic::resume_unwind(panic),
        Err(error) => Failure::System(error).report(),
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
