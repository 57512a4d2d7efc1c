//! Saved queries by name: the built-in ones, and a program's own.

use std::path::Path;

use super::Query;
use crate::diagnostic::{Diagnostic, Hint};
use crate::queries::{Library, LibraryError};

/// A set of saved queries.
#[derive(Clone, Debug)]
pub struct SavedQueries(Library);

impl SavedQueries {
    /// Those that come with oopsql.
    pub fn built_in() -> Self {
        Self(Library::built_in())
    }

    /// Adds the `.sql` and `.oql` files of a directory, which replace queries of the same name.
    ///
    /// A file that cannot be read is left out. The result says why, for each of them.
    pub fn add_directory(&mut self, directory: impl AsRef<Path>) -> Result<Vec<Diagnostic>, Diagnostic> {
        Ok(self.0.add_directory(directory.as_ref())?.into_iter().map(Diagnostic::from).collect())
    }

    /// The name and the summary of each, in the order of the names.
    pub fn list(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|query| (query.name.as_str(), query.header.summary.as_str()))
    }

    /// Its parameters have their defaults, until the caller gives others.
    pub fn get(&self, name: &str) -> Result<Query, Diagnostic> {
        Ok(Query::of_saved(self.0.get(name)?))
    }
}

#[doc(hidden)]
impl From<LibraryError> for Diagnostic {
    fn from(error: LibraryError) -> Self {
        let message = error.to_string();
        match error {
            LibraryError::Unreadable { cause, .. } => Self::failed(message).with_source(cause),
            LibraryError::MissingValue { parameter, .. } => {
                Self::invalid(message).with_hint(Hint::GiveParameter(parameter))
            }
            LibraryError::Unknown { .. } | LibraryError::UnknownParameter { .. } => Self::invalid(message),
        }
    }
}
