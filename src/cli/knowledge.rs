//! What the user tells the diagnosis: which code is the application's, and what is known of its libraries.

use std::path::PathBuf;

use super::collections::{read, unusable};
use super::configuration;
use super::failure::Failure;
use crate::analysis::{Knowledge, Settings};

#[derive(Clone, Debug, clap::Args)]
pub(super) struct KnowledgeArguments {
    /// Blame only classes in these packages [default: by the main class and where code was loaded from]
    #[arg(long, global = true, value_name = "PACKAGE", value_delimiter = ',')]
    application: Vec<String>,
    /// Tell the diagnosis of more libraries, besides those in oopsql/knowledge.toml of the configuration directory
    #[arg(long, global = true, value_name = "FILE")]
    knowledge: Vec<PathBuf>,
}

impl KnowledgeArguments {
    pub fn load(&self) -> Result<Settings, Failure> {
        let mut knowledge = Knowledge::default();
        for path in self.paths() {
            knowledge.append(Knowledge::parse(&read(&path)?).map_err(|error| unusable(&path, &error))?);
        }
        Ok(Settings { knowledge, application: self.application(), ..Settings::default() })
    }

    pub fn application(&self) -> Vec<String> {
        self.application.iter().map(|package| package.trim().to_owned()).collect()
    }

    #[cfg(feature = "cluster")]
    pub fn texts(&self) -> Result<Vec<String>, Failure> {
        self.paths().map(|path| read(&path)).collect()
    }

    fn paths(&self) -> impl Iterator<Item = PathBuf> {
        self.knowledge.iter().cloned().chain(configuration("knowledge.toml").filter(|path| path.exists()))
    }
}
