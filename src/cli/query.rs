//! The main command: runs `-c`, `-f`, `--run` or standard input, or else starts the shell.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use super::arguments::QueryArguments;
use super::console::{Console, Lookahead, Script, check_scripts};
use super::failure::Failure;
use super::open::Environment;
use super::shell;
use crate::format::Input;
use crate::oql::Population;
use crate::output::Destination;
use crate::queries::{self, Language, Library};
use crate::sql::Parameters;

pub(super) fn run(arguments: &QueryArguments, environment: &Environment) -> Result<(), Failure> {
    let library = arguments.library.load()?;
    let job = job(arguments, &library)?;
    let sink = arguments.output.sink(if matches!(job, Job::Shell) {
        Destination::paged
    } else {
        Destination::standard_output
    })?;
    check_ahead(&job, arguments, &library)?;
    let mut console = Console::new(environment.query_session(arguments)?, environment, sink, library);
    console.parameters.extend(arguments.parameters.iter().cloned());
    console.language = arguments.language();
    console.population = if arguments.all_objects { Population::All } else { Population::Live };
    console.gate = arguments.output.gate;

    let outcome = match job {
        Job::Shell => shell::run(&mut console),
        Job::Saved(name) => console.run_saved(name, &[]),
        Job::Scripts(scripts) => scripts.iter().try_for_each(|script| console.run_script(script)),
    };
    console.finish(outcome)
}

enum Job<'a> {
    Shell,
    Saved(&'a str),
    Scripts(Vec<Script>),
}

/// Finds mistakes in the arguments before the snapshot is read.
fn job<'a>(arguments: &'a QueryArguments, library: &Library) -> Result<Job<'a>, Failure> {
    let typed = |text: String| Script { text, language: None };
    let from_file = |path: &PathBuf| {
        Ok(Script { text: queries::read_file(path)?, language: arguments.language().or(Language::of_path(path)) })
    };
    Ok(if let Some(name) = &arguments.run {
        let query = library.get(name)?;
        query.check_names(&arguments.parameters)?;
        query.bind(&Parameters::from_iter(arguments.parameters.iter().cloned()))?;
        Job::Saved(name)
    } else if !arguments.command.is_empty() {
        Job::Scripts(arguments.command.iter().cloned().map(typed).collect())
    } else if !arguments.file.is_empty() {
        Job::Scripts(arguments.file.iter().map(from_file).collect::<Result<_, Failure>>()?)
    } else if arguments.source.is_standard_input() {
        return Err(Failure::Usage("give a query with -c, -f or --run".into()));
    } else if io::stdin().is_terminal() {
        Job::Shell
    } else {
        Job::Scripts(vec![typed(queries::read_script(Ok(io::stdin()), "standard input")?)])
    })
}

/// A syntax error should not wait for a large file, and no JVM should be paused for it.
fn check_ahead(job: &Job, arguments: &QueryArguments, library: &Library) -> Result<(), Failure> {
    let is_process = matches!(arguments.source.input()?, (_, Input::Process(_)));
    let lookahead = if is_process { Lookahead::Everything } else { Lookahead::FirstStatement };
    match job {
        Job::Shell => Ok(()),
        Job::Scripts(scripts) => check_scripts(scripts, arguments.language(), lookahead),
        Job::Saved(name) => {
            let query = library.get(name)?;
            check_scripts(&[Script { text: query.text.clone(), language: Some(query.language) }], None, lookahead)
        }
    }
}
