//! Starts `Depot` so that its core is small, and takes that core.

use std::path::PathBuf;
use std::process::Command;

use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm, output_of};

pub const CORE: &str = "depot.core";
pub const LINKS: &str = "select instance_count from classes where name = 'Depot$Link'";

/// gcore writes out all the address space that a process has reserved.
pub const SMALL: [&str; 7] = [
    "-Xmx48m",
    "-Xss256k",
    "-XX:CompressedClassSpaceSize=16m",
    "-XX:ReservedCodeCacheSize=16m",
    "-XX:ParallelGCThreads=2",
    "-XX:-UsePerfData",
    "-Xbatch",
];

pub fn jdks_directory() -> PathBuf {
    std::env::var_os("OOPSQL_TEST_JDKS").unwrap().into()
}

pub fn depot(jdk: Jdk, sandbox: &Sandbox, flags: &[&str]) -> Jvm {
    Jvm::start(jdk, jdk.java(sandbox, &[&SMALL, flags].concat(), "Depot").env("MALLOC_ARENA_MAX", "1"))
}

pub fn take_core(jvm: &Jvm, sandbox: &Sandbox) {
    let (pid, command) = (jvm.child.id().to_string(), format!("gcore {}", sandbox.path(CORE).display()));
    let quick =
        ["-nx", "-batch", "--readnever", "-iex", "set auto-solib-add off", "-iex", "set debuginfod enabled off"];
    output_of(Command::new("gdb").args(quick).args(["-p", &pid, "-ex", &command]));
}

/// Aborts the JVM. gcore cannot stand in for that: it would write all the gigabytes that ZGC reserves.
pub fn take_kernel_core(mut jvm: Jvm, sandbox: &Sandbox, name_start: &str) {
    let pid = jvm.child.id().to_string();
    output_of(Command::new("prlimit").args(["--core=unlimited", "--pid", &pid]));
    output_of(Command::new("sh").args(["-c", "kill -ABRT $0", &pid]));
    let _open_until_the_end = jvm.child.stdin.take();
    jvm.child.wait().unwrap();
    let mut files = sandbox.path("").read_dir().unwrap().map(Result::unwrap);
    let core = files.find(|file| file.file_name().to_string_lossy().starts_with(name_start));
    std::fs::rename(core.expect("kernel.core_pattern must be `core`, the default").path(), sandbox.path(CORE)).unwrap();
}

pub fn pid_argument(jvm: &Jvm) -> String {
    format!("--pid={}", jvm.child.id())
}
