//! Where the user's own saved queries are, and the listing of them all.

use std::path::PathBuf;

use super::failure::{Failure, say};
use crate::queries::Library;

#[derive(Debug, clap::Args)]
pub(super) struct LibraryArguments {
    /// Add the saved queries in this directory
    #[arg(long = "queries", value_name = "DIR")]
    directories: Vec<PathBuf>,
}

impl LibraryArguments {
    pub fn load(&self) -> Result<Library, Failure> {
        let mut library = Library::built_in();
        for directory in own_directory().filter(|directory| directory.is_dir()).iter().chain(&self.directories) {
            library.add_directory(directory)?.iter().for_each(|skipped| say("warning", &skipped.to_string()));
        }
        Ok(library)
    }
}

pub(super) fn own_directory() -> Option<PathBuf> {
    super::configuration("queries")
}

/// A name and a summary for each query.
pub(super) fn listing(library: &Library) -> Vec<[String; 2]> {
    let row = |query: &crate::queries::SavedQuery| {
        let origin = query.path.as_ref().map(|path| format!(" ({})", path.display())).unwrap_or_default();
        [query.name.clone(), format!("{}{origin}", query.header.summary)]
    };
    library.iter().map(row).collect()
}
