//! Finds the leaks that `Leaks.java` plants, in the dumps that its `OutOfMemoryError` leaves.

use super::{assert_contains, saved};
use crate::support::Sandbox;
use crate::support::jvm::{JDKS, Jdk};

const DUMP: &str = "oom.hprof";

fn run_out_of_memory(jdk: Jdk, leak: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    let flags = [
        "-Xmx16m",
        "-XX:+UseSerialGC",
        "-XX:+HeapDumpOnOutOfMemoryError",
        "-XX:+ExitOnOutOfMemoryError",
        &format!("-XX:HeapDumpPath={DUMP}"),
    ];
    let output = jdk.java(&sandbox, &flags, "Leaks").arg(leak).output().unwrap();
    assert!(sandbox.path(DUMP).exists(), "{output:?}");
    sandbox
}

#[track_caller]
fn assert_first_suspect(leak: &str, wanted: &str) {
    for jdk in JDKS {
        let suspects = saved(&run_out_of_memory(jdk, leak), &[DUMP], "leak-suspects", "holder entry_class");
        assert_eq!(suspects[0], wanted, "{jdk:?}");
    }
}

#[test]
fn static_map() {
    assert_first_suspect("map", "Leaks.sessions|Leaks$Session");
}

#[test]
fn doubly_linked_collections() {
    assert_first_suspect("linked-map", "Leaks.recent|Leaks$Session");
    assert_first_suspect("linked-list", "Leaks.backlog|Leaks$Session");
}

#[test]
fn listener_list() {
    assert_first_suspect("listeners", "Leaks$Bus.listeners|Leaks$Listener");
}

#[test]
fn thread_locals() {
    assert_first_suspect("thread-locals", "Leaks.CONTEXT|Leaks$Session");
}

#[test]
fn class_loaders() {
    assert_first_suspect("loader", "Leaks.plugins|Leaks$Plugin");
}

#[test]
fn executor_queue() {
    assert_first_suspect("executor", "java.util.concurrent.ThreadPoolExecutor.workQueue|Leaks$Job");
}

#[test]
fn linked_chain() {
    assert_first_suspect("chain", "Leaks.newest|Leaks$Link");
}

#[test]
fn a_local_variable_and_the_thread_that_failed() {
    let sandbox = run_out_of_memory(Jdk(17), "local");
    assert_contains(
        &saved(&sandbox, &[DUMP], "leak-suspects", "holder entry_class")[0],
        &["Leaks.collect", "|Leaks$Session"],
    );
    let frames = saved(&sandbox, &[DUMP], "oom-thread", "thread holds frame").join("\n");
    assert_contains(&frames, &["main|java.util.ArrayList|Leaks.collect(Leaks.java:"]);
    assert_contains(
        &sandbox.run(&["report", DUMP, "--format", "md"]).stdout,
        &["The thread \"main\" ran out of memory."],
    );
}
