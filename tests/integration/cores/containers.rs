//! `--pid` across the namespaces that make a container.

use std::process::Command;

use super::capture::{LINKS, SMALL, depot, jdks_directory, pid_argument};
use crate::support::jvm::{Jdk, Jvm};
use crate::support::{Outcome, Sandbox};

/// In a user namespace of its own, any user may make the others.
fn unshare(sandbox: &Sandbox, more: &[&str]) -> Command {
    let mut command = Command::new("unshare");
    command.current_dir(sandbox.path("")).args(["--user", "--map-root-user"]).args(more);
    command
}

#[test]
fn a_jvm_in_other_mount_and_pid_namespaces_is_read() {
    const INIT: &str = "mount -t tmpfs none inner && mkdir inner/jdk && mount --rbind \"$0\" inner/jdk \
        && inner/jdk/lib/jvm/bin/java \"$@\"; exit";
    let (sandbox, jdk) = (Sandbox::new(), Jdk(21));
    std::fs::create_dir(sandbox.path("inner")).unwrap();
    let java = jdk.java(&sandbox, &[&SMALL[..], &["-XX:+UseZGC", "-XX:+ZGenerational"]].concat(), "Depot");
    let mut container = unshare(&sandbox, &["--mount", "--pid", "--kill-child", "--mount-proc", "sh", "-c", INIT]);
    let jvm = Jvm::start(jdk, container.arg(jdks_directory().join("21")).args(java.get_args()));

    let of_init = sandbox.query(&[&pid_argument(&jvm)], LINKS);
    of_init.assert_fails(3, "not a HotSpot JVM, but it has started one: process ");
    let pid = of_init.stderr.split_whitespace().last().unwrap();
    let maps = std::fs::read_to_string(format!("/proc/{pid}/maps")).unwrap();
    assert!(maps.contains("inner/jdk/lib/jvm/lib/server/libjvm.so") && !sandbox.path("inner/jdk").exists());
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    assert!(status.contains(&format!("NSpid:\t{pid}\t")), "{status}");

    let hot = "select count(*) from stack_frames where class_name = 'Depot' and method = 'hot'";
    assert_eq!(sandbox.rows(&format!("--pid={pid}"), &format!("select ({LINKS}), ({hot})")), ["100000|2"]);
}

#[test]
fn a_reader_in_a_container_is_told_what_it_lacks() {
    let sandbox = Sandbox::new();
    let jvm = depot(Jdk(17), &sandbox, &[]);
    let read_within = |namespaces: &[&str]| {
        let mut command = unshare(&sandbox, namespaces);
        command.args([env!("CARGO_BIN_EXE_oopsql"), "--no-cache", &pid_argument(&jvm), "-c", LINKS]);
        Outcome::from(command.output().unwrap())
    };
    read_within(&[]).assert_fails(3, "--cap-add SYS_PTRACE");
    read_within(&["--pid", "--fork"]).assert_fails(3, "/proc is not that of this pid namespace");
    read_within(&["--pid", "--fork", "--mount-proc"]).assert_fails(3, "no such process");
}
