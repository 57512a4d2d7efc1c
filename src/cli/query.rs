//! The main command: runs the statements of `-c`, `-f` or standard input.

use std::fs::File;
use std::io::{self, IsTerminal, Read};

use super::arguments::QueryArguments;
use super::failure::Failure;
use super::open::Environment;
use super::runner::{Language, Runner};
use crate::output::{Destination, Format};

/// More than any dialect accepts, so that a dump given in place of a script is not read whole.
const MAX_SCRIPT_BYTES: u64 = 8 << 20;

pub(super) fn run(arguments: &QueryArguments, environment: &Environment) -> Result<(), Failure> {
    let scripts = scripts(arguments)?;
    let destination = match &arguments.output {
        Some(path) => Destination::file(path).map_err(|error| Failure::Usage(error.to_string()))?,
        None => Destination::standard_output(),
    };
    let format = arguments.format.or_else(|| Format::of_path(arguments.output.as_ref()?)).unwrap_or_default();
    if format.is_binary() && destination.terminal().is_some() && !arguments.raw {
        return Err(Failure::Usage("this format is not for a terminal: name a file with -o".into()));
    }
    let session = environment.session(&arguments.source, arguments.raw)?;
    let mut runner = Runner::new(session, destination, format, arguments.raw);
    runner.parameters.extend(arguments.parameters.iter().cloned());

    let outcome = scripts.iter().try_for_each(|script| {
        runner.run_script(script, if arguments.oql { Language::Oql } else { Language::Sql }, environment)
    });
    let has_failed_gate = arguments.fail_on_rows && runner.has_rows();
    match outcome {
        Ok(()) => runner.finish()?,
        Err(failure) if has_failed_gate && failure.is_closed_pipe() => {}
        Err(failure) => return Err(failure),
    }
    if has_failed_gate { Err(Failure::RowsFound) } else { Ok(()) }
}

fn scripts(arguments: &QueryArguments) -> Result<Vec<String>, Failure> {
    if !arguments.command.is_empty() {
        return Ok(arguments.command.clone());
    }
    if !arguments.file.is_empty() {
        return arguments.file.iter().map(|path| read_script(File::open(path), &path.to_string_lossy())).collect();
    }
    if arguments.source.is_standard_input() || io::stdin().is_terminal() {
        return Err(Failure::Usage("give a query with -c or -f".into()));
    }
    Ok(vec![read_script(Ok(io::stdin()), "standard input")?])
}

fn read_script(source: io::Result<impl Read>, name: &str) -> Result<String, Failure> {
    let text = source.and_then(|source| io::read_to_string(source.take(MAX_SCRIPT_BYTES)));
    text.map_err(|error| Failure::Usage(format!("cannot read queries from {name}: {error}")))
}
