//! The user's own descriptions of collections.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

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
        for path in self.files.iter().chain(&configured_file()) {
            added.append(read(path)?);
        }
        Ok(added)
    }
}

fn configured_file() -> Option<PathBuf> {
    let path = etcetera::choose_base_strategy().ok()?.config_dir().join("oopsql/collections.toml");
    path.exists().then_some(path)
}

fn read(path: &Path) -> Result<Descriptions, Failure> {
    let failure = |cause: &dyn std::error::Error| Failure::Usage(format!("{}: {cause}", path.display()));
    let text = std::fs::read_to_string(path).map_err(|error| failure(&error))?;
    Descriptions::parse(&text).map_err(|error| failure(&error))
}
