//! The user's own descriptions of collections.

use std::path::{Path, PathBuf};

use super::configuration;
use super::failure::Failure;
use crate::heap::Descriptions;

#[derive(Clone, Debug, clap::Args)]
pub(super) struct CollectionArguments {
    /// Describe more collections, besides those in oopsql/collections.toml of the configuration directory
    #[arg(long = "collections", global = true, value_name = "FILE")]
    files: Vec<PathBuf>,
}

impl CollectionArguments {
    pub fn load(&self) -> Result<Descriptions, Failure> {
        let mut added = Descriptions::default();
        for path in self.paths() {
            added.append(Descriptions::parse(&read(&path)?).map_err(|error| unusable(&path, &error))?);
        }
        Ok(added)
    }

    #[cfg(feature = "cluster")]
    pub fn texts(&self) -> Result<Vec<String>, Failure> {
        self.paths().map(|path| read(&path)).collect()
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.files.iter().cloned().chain(configuration("collections.toml").filter(|path| path.exists()))
    }
}

pub(super) fn read(path: &Path) -> Result<String, Failure> {
    crate::files::protect(path);
    std::fs::read_to_string(path).map_err(|error| unusable(path, &error))
}

pub(super) fn unusable(path: &Path, cause: &dyn std::error::Error) -> Failure {
    Failure::Usage(format!("{}: {cause}", path.display()))
}
