//! Debian's JDK for AArch64, under qemu. The emulator's cores do not list their files, and lack libjvm's code.

use std::process::Command;

use super::capture::{CORE, LINKS, SMALL, jdks_directory, take_kernel_core};
use super::collectors::assert_totals_equal;
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm, output_of};

/// The frames of a thread in a thread dump, each as `class.method(file:line)`, without those of lambdas' classes.
fn frames_in(dump: &str, thread: &str) -> Vec<String> {
    let lines = dump.lines().skip_while(|line| !line.starts_with(&format!("\"{thread}\"")));
    let frames = lines.take_while(|line| !line.is_empty()).filter_map(|line| line.trim().strip_prefix("at "));
    let module = regex::Regex::new(r"\([\w.]+@[^/]*/").unwrap();
    frames.filter(|frame| !frame.contains("$$Lambda")).map(|frame| module.replace(frame, "(").into_owned()).collect()
}

#[test]
fn a_core_has_the_counts_of_jcmd_and_the_frames_of_jstack() {
    let (sandbox, jdk, root) = (Sandbox::new(), Jdk(17), jdks_directory().join("arm64"));
    let home = root.join("usr/lib/jvm/java-17-openjdk-arm64");
    let native = jdk.java(&sandbox, &[&SMALL[..], &["-Xss512k", "-XX:+UseG1GC"]].concat(), "Depot");
    let mut qemu = Command::new("qemu-aarch64");
    qemu.current_dir(sandbox.path("")).env("MALLOC_ARENA_MAX", "1").arg("-L").arg(&root).arg(home.join("bin/java"));
    let jvm = Jvm::start(jdk, qemu.args(native.get_args()));
    let (histogram, stacks) = (jvm.histogram(), output_of(jdk.tool("jstack").arg(jvm.child.id().to_string())));
    take_kernel_core(jvm, &sandbox, "qemu_");

    sandbox.query(&[CORE], LINKS).assert_fails(3, "--java-home");
    let host = jdks_directory().join("17/lib/jvm");
    sandbox.query(&[CORE, "--java-home", host.to_str().unwrap()], LINKS).assert_fails(3, "does not match");

    let core = [CORE, "--java-home", home.to_str().unwrap()];
    assert_eq!(sandbox.query(&core, LINKS).assert_quiet().rows(), ["100000"]);
    assert_totals_equal(&sandbox, &core, histogram);
    for thread in ["main", "hot", "cold", "Finalizer", "Common-Cleaner"] {
        let frames = format!(
            "select class_name || '.' || method || '(' || coalesce(file || ':' || line, 'Native Method') || ')' \
             from stack_frames f join threads t on f.thread = t.address \
             where t.name = '{thread}' and class_name !~ 'Lambda' order by depth"
        );
        let wanted = frames_in(&stacks, thread);
        assert!(wanted.len() >= 4, "{stacks}");
        assert_eq!(sandbox.query(&core, &frames).assert_quiet().rows(), wanted);
    }
}
