//! The arguments that say which snapshot to read.

use std::io;
use std::path::{Path, PathBuf};

use super::failure::Failure;
use crate::format::Input;

const DEMO: &[u8] = include_bytes!("../../demo/library.hprof.zst");
const STANDARD_INPUT: &str = "-";

#[derive(Debug, Default, clap::Args)]
pub(super) struct SnapshotArguments {
    /// A heap dump, bare or in gzip, zstd, zip or tar; - for standard input
    #[arg(value_name = "SNAPSHOT")]
    pub snapshot: Option<PathBuf>,
    /// Use a small built-in heap
    #[arg(long, conflicts_with = "snapshot")]
    pub demo: bool,
}

impl SnapshotArguments {
    pub fn of_path(path: PathBuf) -> Self {
        Self { snapshot: Some(path), ..Self::default() }
    }

    pub fn is_standard_input(&self) -> bool {
        self.snapshot.as_deref() == Some(Path::new(STANDARD_INPUT))
    }

    /// The input, and what to call it.
    pub fn input(&self) -> Result<(PathBuf, Input), Failure> {
        Ok(match self.snapshot.clone() {
            Some(path) if self.is_standard_input() => (path, Input::Stream(Box::new(io::stdin()))),
            Some(path) => (path.clone(), Input::Path(path)),
            None if self.demo => ("demo".into(), Input::Stream(Box::new(DEMO))),
            None => return Err(Failure::Usage("name a snapshot, or try --demo".into())),
        })
    }
}
