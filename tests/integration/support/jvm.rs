//! Real JVMs that run the programs in `tests/java`.
//!
//! `OOPSQL_TEST_JDKS` names a directory with a JDK in each of `8`, `11`, `17`, `21` and `25`.

use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use super::Sandbox;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Jdk(pub u32);

pub const JDKS: [Jdk; 5] = [Jdk(8), Jdk(11), Jdk(17), Jdk(21), Jdk(25)];

impl Jdk {
    pub fn tool(self, name: &str) -> Command {
        let root = std::env::var_os("OOPSQL_TEST_JDKS").expect("set OOPSQL_TEST_JDKS, as .ci/run does");
        Command::new(PathBuf::from(root).join(self.0.to_string()).join("bin").join(name))
    }

    /// Compiles `tests/java/<program>.java` into the sandbox, unless it is there.
    pub fn compile(self, sandbox: &Sandbox, program: &str) {
        if !sandbox.path(format!("{program}.class")).exists() {
            let source = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/java/{program}.java"));
            output_of(
                self.tool("javac").args(["-nowarn", "-encoding", "UTF-8", "-d"]).arg(sandbox.path("")).arg(source),
            );
        }
    }

    /// A command that runs the program in the sandbox.
    pub fn java(self, sandbox: &Sandbox, flags: &[&str], program: &str) -> Command {
        self.compile(sandbox, program);
        let mut command = self.tool("java");
        command.current_dir(sandbox.path("")).args(flags).args(["-cp", ".", program]);
        command
    }
}

/// A jar that Debian has installed. `OOPSQL_TEST_JARS` names another directory.
pub fn jar(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("OOPSQL_TEST_JARS").unwrap_or("/usr/share/java".into())).join(format!("{name}.jar"))
}

/// A file of a conda-forge package, which .ci/run installs beside the JDKs.
pub fn conda_file(path: &str) -> PathBuf {
    let jdks = std::env::var_os("OOPSQL_TEST_JDKS").expect("set OOPSQL_TEST_JDKS, as .ci/run does");
    PathBuf::from(jdks).with_file_name("oopsql-test-libraries").join(path)
}

/// A JVM that has printed the line `ready`, and waits for its standard input to close.
pub struct Jvm {
    pub child: Child,
    jdk: Jdk,
}

impl Jvm {
    pub fn start(jdk: Jdk, java: &mut Command) -> Self {
        let mut child = java.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap() == "ready"), "{java:?} ended early");
        Self { child, jdk }
    }

    pub fn jcmd(&self, arguments: &[&str]) -> Command {
        let mut command = self.jdk.tool("jcmd");
        command.arg(self.child.id().to_string()).args(arguments);
        command
    }

    pub fn dump(&self, path: &Path) {
        output_of(&mut self.jcmd(&["GC.heap_dump", path.to_str().unwrap()]));
    }

    /// The JVM's own count and bytes for each class, by the JVM's name for it.
    pub fn histogram(&self) -> Vec<(String, u64, u64)> {
        let row = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
            [rank, count, bytes, name, ..] if rank.ends_with(':') => {
                Some((name.to_owned(), count.parse().ok()?, bytes.parse().ok()?))
            }
            _ => None,
        };
        output_of(&mut self.jcmd(&["GC.class_histogram"])).lines().filter_map(row).collect()
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[track_caller]
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{command:?}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
