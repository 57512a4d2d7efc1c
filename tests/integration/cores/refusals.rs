//! Files and processes that are not those of a JVM.

use std::process::{Command, Stdio};

use crate::support::Sandbox;

/// The header of a core with no segments.
fn empty_core(machine: u8) -> Vec<u8> {
    let mut header = vec![0; 64];
    header[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    (header[16], header[18]) = (4, machine);
    header
}

#[test]
fn cores_of_other_programs_and_machines() {
    let sandbox = Sandbox::new();
    let open = |content: &[u8]| sandbox.query(&[sandbox.write("core", content)], "select 1");
    open(&empty_core(62)).assert_fails(3, "not of a HotSpot JVM");
    open(&empty_core(21)).assert_fails(3, "only cores of x86-64 and AArch64");
    open(&empty_core(62)[..40]).assert_fails(3, "cut off");
}

#[test]
#[cfg(target_os = "linux")]
fn processes_that_are_no_jvm_or_gone() {
    let sandbox = Sandbox::new();
    let mut child = Command::new("cat").stdin(Stdio::piped()).spawn().unwrap();
    let pid = format!("--pid={}", child.id());
    let outcome = sandbox.query(&[&pid], "select 1");
    // Where Yama forbids tracing a sibling, that refusal comes first.
    outcome.assert_fails(3, if outcome.stderr.contains("permission") { "ptrace_scope" } else { "not a HotSpot JVM" });
    child.wait().unwrap();
    sandbox.query(&[&pid], "select 1").assert_fails(3, "no such process");
    sandbox.query(&[&pid, "--demo"], "select 1").assert_fails(2, "cannot be used with");
}
