//! A statement, with all that a caller chooses for it.

use std::sync::Arc;

use super::control::Control;
use super::{Progress, SavedQueries};
use crate::diagnostic::Diagnostic;
use crate::engine::{Batches, Cancellation, Request, Run, only_statement, statements};
use crate::heap::Address;
use crate::oql::Population;
use crate::queries::{Language, SavedQuery};
use crate::sql::{self, Parameters, Showing};

/// What to run, and how. It belongs to no session, and can be run any number of times.
#[derive(Clone, Debug)]
#[must_use]
pub struct Query {
    text: Text,
    parameters: Parameters,
    population: Population,
    pub(super) values: Values,
    pub(super) control: Control,
}

#[derive(Clone, Debug)]
enum Text {
    Statement(String, Language),
    Saved(Box<SavedQuery>),
}

/// How a result shows references, and the strings, boxes and enum constants that they point to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Values {
    /// Each is a `FixedSizeBinary(10)`: the snapshot's number, then its address, both big-endian.
    #[default]
    References,
    /// As in a Parquet file. A field that holds only strings, or one kind of box, is text or numbers. Any other
    /// reference is its address, as a `UInt64`. The query may run twice, to find the types.
    Columns,
    /// As in a CSV file. A field is the text of its value, and any other reference is its address in hex.
    Text,
    /// Each cell has its own type, in a form that only this crate reads.
    #[cfg(feature = "python")]
    #[doc(hidden)]
    Cells,
}

/// A value for `$name`: an integer, a float, a boolean, text or an [`Address`]. It is never parsed as SQL.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameter(sql::Parameter);

impl Query {
    /// One SQL statement.
    pub fn sql(text: impl Into<String>) -> Self {
        Self::of(Text::Statement(text.into(), Language::Sql))
    }

    /// One OQL statement.
    pub fn oql(text: impl Into<String>) -> Self {
        Self::of(Text::Statement(text.into(), Language::Oql))
    }

    /// A built-in saved query, such as `leak-suspects`. [`SavedQueries`] has a program's own too.
    pub fn saved(name: &str) -> Result<Self, Diagnostic> {
        SavedQueries::built_in().get(name)
    }

    pub(super) fn of_saved(saved: &SavedQuery) -> Self {
        Self::of(Text::Saved(Box::new(saved.clone())))
    }

    fn of(text: Text) -> Self {
        let (parameters, population, values, control) = Default::default();
        Self { text, parameters, population, values, control }
    }

    /// Gives `$name` its value.
    pub fn parameter(mut self, name: &str, value: impl Into<Parameter>) -> Self {
        self.parameters.insert(name.trim_start_matches('$').into(), value.into().0);
        self
    }

    /// Chooses how the result shows values.
    pub fn values(self, values: Values) -> Self {
        Self { values, ..self }
    }

    /// Lets OQL see garbage too, as SQL does.
    pub fn all_objects(self) -> Self {
        Self { population: Population::All, ..self }
    }

    /// Lets another thread stop the query.
    pub fn cancellation(mut self, cancellation: &Cancellation) -> Self {
        self.control.cancellation = cancellation.clone();
        self
    }

    /// `listener` hears of the index parts that are built for the query. It is called often, on the engine's threads,
    /// so it should be quick.
    pub fn on_progress(mut self, listener: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.control.listener = Some(Arc::new(listener));
        self
    }

    pub(super) fn execute<'a>(&self, run: &'a Run) -> Result<Batches<'a>, Diagnostic> {
        let showing = match self.values {
            Values::References => Showing::References,
            Values::Columns => Showing::Columns,
            Values::Text => Showing::Cells,
            #[cfg(feature = "python")]
            Values::Cells => Showing::Cells,
        };
        let execute = |statement, text: &str, values: &Parameters| {
            run.execute(run.prepare(statement, Request { text, values, population: self.population })?, showing)
        };
        let saved = match &self.text {
            Text::Statement(text, language) => {
                return execute(only_statement(text, *language)?, text, &self.parameters);
            }
            Text::Saved(saved) => saved,
        };
        saved.check_names(&Vec::from_iter(self.parameters.clone()))?;
        let (values, mut last) = (saved.bind(&self.parameters)?, None);
        // A saved query may make views before it gives its result.
        for statement in statements(&saved.text, saved.language) {
            if last.as_ref().is_some_and(Batches::is_result) {
                return Err(Diagnostic::invalid(format!("only the last statement of {} may give rows", saved.name)));
            }
            last = Some(execute(statement?, &saved.text, &values)?);
        }
        last.ok_or_else(|| Diagnostic::syntax(format!("{} has no statement", saved.name)))
    }
}

impl From<i64> for Parameter {
    fn from(integer: i64) -> Self {
        Self(sql::Parameter::Integer(integer))
    }
}

impl From<i32> for Parameter {
    fn from(integer: i32) -> Self {
        i64::from(integer).into()
    }
}

impl From<f64> for Parameter {
    fn from(fraction: f64) -> Self {
        Self(sql::Parameter::Fraction(fraction))
    }
}

impl From<bool> for Parameter {
    fn from(boolean: bool) -> Self {
        Self(sql::Parameter::Boolean(boolean))
    }
}

impl From<String> for Parameter {
    fn from(text: String) -> Self {
        Self(sql::Parameter::Text(text))
    }
}

impl From<&str> for Parameter {
    fn from(text: &str) -> Self {
        text.to_owned().into()
    }
}

impl From<Address> for Parameter {
    fn from(address: Address) -> Self {
        Self(sql::Parameter::Address(address.get()))
    }
}
