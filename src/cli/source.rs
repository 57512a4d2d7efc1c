//! The arguments that say which snapshot to read.

use std::io;
use std::path::{Path, PathBuf};

use super::failure::Failure;
use crate::format::{Input, JvmLocation};
use crate::library::DEMO;

const STANDARD_INPUT: &str = "-";

#[derive(Debug, Default, clap::Args)]
pub(super) struct SnapshotArguments {
    /// A heap dump or a core file, bare or in gzip, zstd, xz, bzip2, zip or tar; - for standard input
    #[arg(value_name = "SNAPSHOT")]
    pub snapshot: Option<PathBuf>,
    /// Use a small built-in heap
    #[arg(long, conflicts_with = "snapshot")]
    pub demo: bool,
    /// Read a running HotSpot JVM, which is paused while its memory is copied
    #[arg(long, conflicts_with_all = ["snapshot", "demo", "java_home", "sysroot"])]
    pid: Option<u32>,
    /// For a core file: a copy of the JDK that the process ran on
    #[arg(long, value_name = "DIR", conflicts_with = "sysroot")]
    java_home: Option<PathBuf>,
    /// For a core file: a directory with the files of the process's container or machine
    #[arg(long, value_name = "DIR")]
    sysroot: Option<PathBuf>,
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
        if let Some(pid) = self.pid {
            return Ok((format!("pid {pid}").into(), Input::Process(pid)));
        }
        Ok(match self.snapshot.clone() {
            Some(path) if self.is_standard_input() => (path, Input::Stream(Box::new(io::stdin()))),
            Some(path) => (path.clone(), Input::Path(path)),
            None if self.demo => ("demo".into(), Input::Stream(Box::new(DEMO))),
            None => return Err(Failure::Usage("name a snapshot, or try --demo".into())),
        })
    }

    pub fn jvm(&self) -> Option<JvmLocation> {
        self.java_home.clone().map(JvmLocation::JavaHome).or(self.sysroot.clone().map(JvmLocation::Sysroot))
    }
}

/// Whether it can be read just once.
pub(super) fn is_stream(path: &Path) -> bool {
    path == STANDARD_INPUT || path.exists() && !path.is_file()
}
