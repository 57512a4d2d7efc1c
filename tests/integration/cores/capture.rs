//! Starts `Depot` so that its core is small, and takes that core.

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

pub fn depot(jdk: Jdk, sandbox: &Sandbox, flags: &[&str]) -> Jvm {
    Jvm::start(jdk, jdk.java(sandbox, &[&SMALL, flags].concat(), "Depot").env("MALLOC_ARENA_MAX", "1"))
}

pub fn take_core(jvm: &Jvm, sandbox: &Sandbox) {
    let (pid, command) = (jvm.child.id().to_string(), format!("gcore {}", sandbox.path(CORE).display()));
    let quick =
        ["-nx", "-batch", "--readnever", "-iex", "set auto-solib-add off", "-iex", "set debuginfod enabled off"];
    output_of(Command::new("gdb").args(quick).args(["-p", &pid, "-ex", &command]));
}

pub fn pid_argument(jvm: &Jvm) -> String {
    format!("--pid={}", jvm.child.id())
}
