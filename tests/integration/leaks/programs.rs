//! Compiles and runs the programs of the key, and diagnoses their heaps.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;

use crate::cores::capture::{CORE, SMALL, take_core};
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm, jar, output_of};

const DUMP: &str = "heap.hprof";
/// With these flags, the bytes in use after a collection are exactly those of the live objects.
const EXACT: [&str; 3] = ["-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-XX:-UseTLAB"];

/// The programs are compiled once, for all JDKs.
static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("leaks");
    let files = sources().read_dir().unwrap().map(|entry| entry.unwrap().path());
    let mut javac = Jdk(17).tool("javac");
    javac
        .args(["-nowarn", "-proc:none", "--release", "8", "-d"])
        .arg(&classes)
        .arg("-cp")
        .arg(class_path(&classes, &all_jars()));
    output_of(javac.args(files.filter(|file| file.extension().is_some_and(|extension| extension == "java"))));
    classes
});

/// `key.toml` explains the fields.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub program: String,
    #[serde(default)]
    pub jars: Vec<String>,
    pub verdict: Option<String>,
    #[serde(default)]
    pub kind: String,
    #[serde(default)]
    pub culprit: Vec<String>,
    #[serde(default)]
    pub unbounded: bool,
}

#[derive(Debug, Deserialize)]
pub struct Finding {
    pub verdict: String,
    pub kind: String,
    pub culprit: String,
    summary: String,
    pub heap_bytes: f64,
    pub native_bytes: Option<f64>,
}

pub struct Run {
    /// In use inside and outside the heap, as the JVM measures them; 0 beside a core.
    pub bytes: f64,
    pub findings: Vec<Finding>,
}

fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/java/leaks")
}

fn class_path(classes: &Path, jars: &[String]) -> OsString {
    std::env::join_paths(jars.iter().map(|name| jar(name)).chain([classes.into()])).unwrap()
}

fn all_jars() -> Vec<String> {
    cases().into_iter().flat_map(|case| case.jars).collect()
}

pub fn java_with_all_jars() -> Command {
    let mut java = Jdk(17).tool("java");
    java.arg("-cp").arg(class_path(&CLASSES, &all_jars()));
    java
}

pub fn cases() -> Vec<Case> {
    #[derive(Deserialize)]
    struct Key {
        case: Vec<Case>,
    }
    toml::from_str::<Key>(&std::fs::read_to_string(sources().join("key.toml")).unwrap()).unwrap().case
}

impl Case {
    pub fn is_named_by(&self, finding: &Finding) -> bool {
        let matches = |pattern: &String, text: &str| Regex::new(pattern).unwrap().is_match(text);
        self.verdict.as_ref() == Some(&finding.verdict)
            && matches(&self.kind, &finding.kind)
            && self.culprit.iter().any(|pattern| matches(pattern, &finding.culprit))
            && self
                .culprit
                .iter()
                .all(|pattern| matches(pattern, &finding.culprit) || matches(pattern, &finding.summary))
    }

    fn java(&self, sandbox: &Sandbox, jdk: Jdk, mode: &str) -> Command {
        let mut java = jdk.tool("java");
        java.current_dir(sandbox.path("")).env("MALLOC_ARENA_MAX", "1").args(SMALL).args(EXACT);
        java.args(["-Xmx160m", "-XX:CompressedClassSpaceSize=32m", "-XX:TieredStopAtLevel=1"]);
        // What a fix leaves to soft references is free, since the JVM clears those before it runs out of memory.
        java.args(self.verdict.is_some().then_some("-XX:SoftRefLRUPolicyMSPerMB=0"));
        java.arg("-cp").arg(class_path(&CLASSES, &self.jars));
        java.args(["com.example.Scenario", &format!("com.example.{}", self.program), mode]);
        java
    }
}

impl Run {
    pub fn dumped(case: &Case, jdk: Jdk, mode: &str) -> Self {
        let sandbox = Sandbox::new();
        let output = output_of(case.java(&sandbox, jdk, mode).arg(DUMP));
        let used = output.lines().find_map(|line| line.strip_prefix("used ")).unwrap();
        let bytes = used.split(' ').map(|number| number.parse::<f64>().unwrap()).sum();
        Self { bytes, findings: diagnose(&sandbox, DUMP) }
    }

    pub fn from_core(case: &Case, jdk: Jdk) -> Self {
        let sandbox = Sandbox::new();
        take_core(&Jvm::start(jdk, &mut case.java(&sandbox, jdk, "leaking")), &sandbox);
        Self { bytes: 0.0, findings: diagnose(&sandbox, CORE) }
    }
}

fn diagnose(sandbox: &Sandbox, snapshot: &str) -> Vec<Finding> {
    let outcome = sandbox.run(&[snapshot, "--run", "diagnose", "--format", "json"]);
    assert_eq!(outcome.code, Some(0), "{}", outcome.stderr);
    serde_json::from_str(&outcome.stdout).unwrap()
}
