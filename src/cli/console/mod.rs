//! What scripts and the shell have in common: a session, its settings, and the dot commands.

mod catalog;
mod commands;
mod inspect;

use std::mem::ManuallyDrop;
use std::time::Instant;

pub(super) use commands::{DOT_COMMANDS, DotCommand};

use super::failure::{Failure, say};
use super::lexer::{Kind, tokens};
use super::open::Environment;
use super::runner::{Runner, Sink};
use crate::oql;
use crate::output::{OutputError, escape};
use crate::queries::{Header, Language, Library};
use crate::sql::{Parameter, Parameters, Session};

pub(super) struct Script {
    pub text: String,
    /// `None` leaves it to the console.
    pub language: Option<Language>,
}

pub(super) struct Console<'a> {
    /// Unmapping gigabytes and freeing the classes one by one takes longer than leaving them to the exit.
    session: ManuallyDrop<Session>,
    environment: &'a Environment,
    sink: Sink,
    /// The sink that `.output` has taken the place of.
    set_aside: Option<Sink>,
    pub library: Library,
    pub parameters: Parameters,
    /// `None` is SQL in a script, and a guess in the shell.
    pub language: Option<Language>,
    pub is_shell: bool,
    pub has_quit: bool,
    is_timed: bool,
    /// What `.save` saves.
    last_query: Option<(String, Language)>,
    /// How many `.read` commands are under way.
    nesting: usize,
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
            is_shell: false,
            has_quit: false,
            is_timed: false,
            last_query: None,
            nesting: 0,
        }
    }

    pub fn runner(&self) -> Runner<'_> {
        Runner { session: &self.session, environment: self.environment }
    }

    /// Runs statements and dot commands, up to the first error.
    pub fn run_script(&mut self, script: &Script) -> Result<(), Failure> {
        let (text, header) = (&script.text, Header::parse(&script.text));
        let mut start = 0;
        for command in tokens(text).filter(|token| token.kind == Kind::DotCommand) {
            self.run_statements(&text[start..command.start], script.language, &header)?;
            self.run_dot_command(command.text)?;
            start = command.end();
        }
        self.run_statements(&text[start..], script.language, &header)
    }

    pub fn run_saved(&mut self, name: &str, given: &[(String, Parameter)]) -> Result<(), Failure> {
        let query = self.library.get(name)?.clone();
        query.check_names(given)?;
        let values = query.bind(&self.parameters.clone().into_iter().chain(given.iter().cloned()).collect())?;
        self.execute(&query.text, query.language, &values)
    }

    fn run_statements(&mut self, text: &str, language: Option<Language>, header: &Header) -> Result<(), Failure> {
        if self.has_quit || !tokens(text).any(|token| token.is_significant()) {
            return Ok(());
        }
        let guess = || if self.is_shell && oql::looks_like_oql(text) { Language::Oql } else { Language::Sql };
        let language = language.or(self.language).unwrap_or_else(guess);
        self.last_query = Some((text.trim().to_owned(), language));
        self.execute(text, language, &header.with_defaults(&self.parameters))
    }

    fn execute(&mut self, text: &str, language: Language, values: &Parameters) -> Result<(), Failure> {
        let started = Instant::now();
        let runner = Runner { session: &self.session, environment: self.environment };
        let outcome = runner.run(text, language, values, &mut self.sink);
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

    pub fn has_rows(&self) -> bool {
        self.sink.has_rows
    }

    /// Completes the file of `.output`, if there is one.
    fn close_output(&mut self) -> Result<(), Failure> {
        let Some(usual) = self.set_aside.take() else { return Ok(()) };
        let file = std::mem::replace(&mut self.sink, usual);
        self.sink.has_rows |= file.has_rows;
        Ok(file.destination.commit()?)
    }

    pub fn finish(mut self) -> Result<(), Failure> {
        self.close_output()?;
        Ok(self.sink.destination.commit()?)
    }
}
