//! One call of a tool. Each has a read-only session of its own, so nothing carries over to the next.

use std::sync::Arc;

use super::failure;
use super::shelf::{Shelf, Sight};
use super::table::{Limits, Table};
use crate::diagnostic::Diagnostic;
use crate::engine::{Access, Context, Request, Session, Source, statements};
use crate::oql::Population;
use crate::queries::{Language, Library, SavedQuery};
use crate::snapshot::Snapshot;
use crate::sql::{FleetOptions, Parameters, SessionOptions, Showing, Snapshots};

pub(super) struct Call<'a> {
    pub shelf: &'a Shelf,
    pub context: Arc<Context>,
}

/// A session, with the context of its call.
pub(super) struct Queries<'a> {
    session: Session,
    context: &'a Arc<Context>,
}

impl Call<'_> {
    pub fn snapshot(&self, name: Option<&str>, sight: Sight) -> Result<Snapshot, Diagnostic> {
        self.shelf.snapshot(&*self.shelf.entry(name, None)?, sight, &self.context)
    }

    pub fn queries(&self, name: Option<&str>, baseline: Option<&str>) -> Result<Queries<'_>, Diagnostic> {
        match baseline {
            Some(baseline) => self.comparison(name, baseline, Sight::Permitted),
            None => self.on(Snapshots::single(self.snapshot(name, Sight::Permitted)?)),
        }
    }

    /// The two snapshots are named `before` and `after`.
    pub fn comparison(&self, name: Option<&str>, baseline: &str, sight: Sight) -> Result<Queries<'_>, Diagnostic> {
        let (settings, snapshot) = (&self.shelf.settings, self.snapshot(name, sight)?);
        let pair = [("before", self.snapshot(Some(baseline), sight)?), ("after", snapshot)];
        let sources = pair.map(|(name, snapshot)| (name.to_owned(), Source::Open(Arc::new(snapshot))));
        let options = FleetOptions { is_many: true, skips_unreadable: false };
        self.on(settings
            .engine
            .open_all(sources.into(), options, &settings.reading, &self.context)
            .map_err(failure::unreadable)?)
    }

    pub fn on(&self, snapshots: Snapshots) -> Result<Queries<'_>, Diagnostic> {
        let session = self.shelf.settings.engine.session(snapshots, SessionOptions::default(), Access::ReadOnly)?;
        Ok(Queries { session, context: &self.context })
    }
}

impl Queries<'_> {
    /// Statements that make views may come before the one that gives rows.
    pub fn run(
        &self,
        text: &str,
        language: Language,
        values: &Parameters,
        limits: Limits,
    ) -> Result<Table, Diagnostic> {
        let (run, request) =
            (self.session.run(self.context), Request { text, values, population: Population::default() });
        let mut result = None;
        for statement in statements(text, language) {
            if result.is_some() {
                return Err(Diagnostic::invalid(
                    "only the last statement may give rows: make one call for each result",
                ));
            }
            let batches = run.execute(run.prepare(statement?, request)?, Showing::Cells)?;
            if batches.is_result() {
                result = Some(Table::read(batches, run.snapshots(), limits)?);
            }
        }
        result.ok_or_else(|| {
            Diagnostic::invalid("no statement gives rows; a view lasts for one call, so end with a SELECT")
        })
    }

    pub fn sql(&self, text: &str, values: &Parameters, limits: Limits) -> Result<Table, Diagnostic> {
        self.run(text, Language::Sql, values, limits)
    }

    pub fn saved(&self, query: &SavedQuery, given: &Parameters, limits: Limits) -> Result<Table, Diagnostic> {
        query.check_names(&Vec::from_iter(given.clone()))?;
        self.run(&query.text, query.language, &query.bind(given)?, limits)
    }

    /// No file of the user's can take its place.
    pub fn built_in(&self, name: &str, given: &Parameters, limits: Limits) -> Result<Table, Diagnostic> {
        self.saved(Library::built_in().get(name)?, given, limits)
    }
}
