//! The core of a JVM that aborts when it runs out of memory.

use std::process::Command;

use super::capture::{CORE, SMALL};
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, output_of};

/// gdb writes the core, since the kernel may be set up to send its own elsewhere.
#[test]
fn the_thread_that_ran_out_of_memory_is_known() {
    for jdk in [Jdk(8), Jdk(21)] {
        let sandbox = Sandbox::new();
        let flags = [&SMALL[..], &["-XX:+UseSerialGC", "-XX:+CrashOnOutOfMemoryError"]].concat();
        let java = jdk.java(&sandbox, &flags, "Glutton");
        let mut gdb = Command::new("gdb");
        gdb.current_dir(sandbox.path("")).env("MALLOC_ARENA_MAX", "1");
        gdb.args(["-nx", "-batch", "--readnever", "-iex", "set debuginfod enabled off"]);
        for step in ["handle SIGSEGV nostop noprint pass", "run", &format!("gcore {CORE}")] {
            gdb.args(["-ex", step]);
        }
        output_of(gdb.arg("--args").arg(java.get_program()).args(java.get_args()));
        assert_eq!(sandbox.rows(CORE, "select name from threads where threw_oom"), ["glutton"], "{jdk:?}");
    }
}
