//! What scripts and the shell have in common: a session, its settings, and the dot commands.

mod catalog;
mod commands;
mod inspect;
mod objects;
mod path;
mod script;
mod tree;

use std::mem::ManuallyDrop;
use std::time::Instant;

pub(super) use catalog::INSTANCEOF;
pub(super) use commands::{DOT_COMMANDS, DotCommand};
pub(super) use script::{Lookahead, Script, check_scripts};

use self::script::{Part, each_statement, is_blank};
use super::failure::{Failure, say};
use super::gate::Gate;
use super::open::Environment;
use super::runner::{Runner, Sink};
use crate::engine::{Request, Session};
use crate::oql::Population;
use crate::output::{OutputError, escape};
use crate::queries::{Header, Language, Library};
use crate::sql::{Parameter, Parameters};

pub(super) struct Console<'a> {
    /// Unmapping gigabytes and freeing the classes one by one takes longer than leaving them to the exit.
    session: ManuallyDrop<Session>,
    environment: &'a Environment,
    sink: Sink,
    /// The sink that `.output` has taken the place of.
    set_aside: Option<Sink>,
    pub library: Library,
    pub parameters: Parameters,
    /// `None` is SQL, but the shell tries OQL for what is not valid SQL.
    pub language: Option<Language>,
    pub population: Population,
    pub gate: Gate,
    pub is_shell: bool,
    pub has_quit: bool,
    is_timed: bool,
    /// What `.save` saves.
    last_query: Option<(String, Language)>,
    /// How many `.read` commands are under way.
    nesting: usize,
    tree: tree::OpenTree,
}

impl<'a> Console<'a> {
    pub fn new(session: Session, environment: &'a Environment, sink: Sink, library: Library) -> Self {
        Self {
            session: ManuallyDrop::new(session),
            environment,
            sink,
            set_aside: None,
            library,
            parameters: Parameters::new(),
            language: None,
            population: Population::default(),
            gate: Gate::default(),
            is_shell: false,
            has_quit: false,
            is_timed: false,
            last_query: None,
            nesting: 0,
            tree: tree::OpenTree::default(),
        }
    }

    pub fn runner(&self) -> Runner<'_> {
        Runner { session: &self.session, environment: self.environment }
    }

    /// Runs statements and dot commands, up to the first error.
    pub fn run_script(&mut self, script: &Script) -> Result<(), Failure> {
        let header = Header::parse(&script.text);
        script.parts().into_iter().try_for_each(|part| match part {
            Part::Statements(text) => self.run_statements(text, script.language, &header),
            Part::DotCommand(line) => self.run_dot_command(line),
        })
    }

    pub fn run_saved(&mut self, name: &str, given: &[(String, Parameter)]) -> Result<(), Failure> {
        let query = self.library.get(name)?.clone();
        query.check_names(given)?;
        let values = query.bind(&self.parameters.clone().into_iter().chain(given.iter().cloned()).collect())?;
        self.execute(&query.text, query.language, &values)
    }

    fn run_statements(&mut self, text: &str, language: Option<Language>, header: &Header) -> Result<(), Failure> {
        if self.has_quit || is_blank(text) {
            return Ok(());
        }
        let values = header.with_defaults(&self.parameters);
        if let Some(language) = language.or(self.language).or((!self.is_shell).then_some(Language::Sql)) {
            self.last_query = Some((text.trim().to_owned(), language));
            return self.execute(text, language, &values);
        }
        each_statement(text).into_iter().try_for_each(|text| {
            let (request, mut language) =
                (Request { text, values: &values, population: self.population }, Language::Sql);
            let outcome = self.timed(|runner, sink| runner.run_either(request, &mut language, sink));
            self.last_query = Some((text.trim().to_owned(), language));
            outcome
        })
    }

    fn execute(&mut self, text: &str, language: Language, values: &Parameters) -> Result<(), Failure> {
        let request = Request { text, values, population: self.population };
        self.timed(|runner, sink| runner.run(request, language, sink))
    }

    fn timed(&mut self, work: impl FnOnce(Runner, &mut Sink) -> Result<(), Failure>) -> Result<(), Failure> {
        let started = Instant::now();
        let outcome = work(Runner { session: &self.session, environment: self.environment }, &mut self.sink);
        let elapsed = started.elapsed();
        self.sink.destination.end_page();
        if self.is_timed && outcome.is_ok() {
            say("time", &format!("{:.3} s", elapsed.as_secs_f64()));
        }
        outcome
    }

    /// Shows text that is no result, so that `.output` does not catch it. Each line is escaped.
    pub fn print(&mut self, lines: impl IntoIterator<Item = impl AsRef<str>>) -> Result<(), Failure> {
        let destination = &mut self.set_aside.as_mut().unwrap_or(&mut self.sink).destination;
        let out = destination.writer();
        let written = lines.into_iter().try_for_each(|line| writeln!(out, "{}", escape::for_terminal(line.as_ref())));
        let written = written.and_then(|()| out.flush());
        destination.end_page();
        Ok(written.map_err(OutputError::from)?)
    }

    fn has_rows(&self) -> bool {
        self.sink.has_rows || self.set_aside.as_ref().is_some_and(|sink| sink.has_rows)
    }

    /// Completes the file of `.output`, if there is one.
    fn close_output(&mut self) -> Result<(), Failure> {
        let Some(usual) = self.set_aside.take() else { return Ok(()) };
        let file = std::mem::replace(&mut self.sink, usual);
        self.sink.has_rows |= file.has_rows;
        Ok(file.destination.commit()?)
    }

    /// Completes the output of a run that went well, and gives the gate's verdict.
    pub fn finish(mut self, outcome: Result<(), Failure>) -> Result<(), Failure> {
        let (gate, has_rows, snapshots) = (self.gate, self.has_rows(), self.session.snapshots().clone());
        gate.conclude(outcome, has_rows, &snapshots, self.environment, || {
            self.close_output()?;
            Ok(self.sink.destination.commit()?)
        })
    }
}
