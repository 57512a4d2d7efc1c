//! What the tests share: running the command, building heaps, and starting JVMs.

pub mod builder;
#[cfg(feature = "jvm-tests")]
pub mod jvm;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};

pub const DEMO: &str = "--demo";

/// A directory to run `oopsql` in, with a cache and a configuration of its own.
pub struct Sandbox(tempfile::TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.0.path().join(name)
    }

    /// Returns the name, which commands resolve within the sandbox.
    pub fn write<'a>(&self, name: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
        name
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_oopsql"));
        command.args(arguments).current_dir(self.0.path()).env("OOPSQL_CACHE_DIR", self.path("cache"));
        command.env("HOME", self.path("home"));
        for variable in ["XDG_CONFIG_HOME", "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME"] {
            command.env_remove(variable);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        self.run_with_input(arguments, b"")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &[u8]) -> Outcome {
        let mut command = self.command(arguments);
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).ok();
        child.wait_with_output().unwrap().into()
    }

    /// Runs a query with raw CSV as its output. `arguments` name the snapshot, and any flags.
    pub fn query(&self, arguments: &[&str], query: &str) -> Outcome {
        self.run(&[arguments, &["--format", "csv", "--raw", "-c", query]].concat())
    }

    /// The rows of a query that must succeed, each with its cells joined by `|`. NULL is empty.
    #[track_caller]
    pub fn rows(&self, snapshot: &str, query: &str) -> Vec<String> {
        self.query(&[snapshot], query).rows()
    }
}

impl From<Output> for Outcome {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
    }
}

impl Outcome {
    #[track_caller]
    pub fn cells(&self) -> Vec<Vec<String>> {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        csv::Reader::from_reader(self.stdout.as_bytes()).deserialize().map(Result::unwrap).collect()
    }

    #[track_caller]
    pub fn rows(&self) -> Vec<String> {
        self.cells().iter().map(|cells| cells.join("|")).collect()
    }

    #[track_caller]
    pub fn assert_fails(&self, code: i32, complaint: &str) {
        assert!(self.code == Some(code) && self.stderr.contains(complaint), "wanted {code}, {complaint}: {self:?}");
    }

    #[track_caller]
    pub fn assert_warns(&self, warning: &str) -> &Self {
        assert!(self.stderr.contains("warning: ") && self.stderr.contains(warning), "wanted {warning}: {self:?}");
        self
    }

    #[track_caller]
    pub fn assert_quiet(&self) -> &Self {
        assert_eq!(self.stderr, "");
        self
    }
}
