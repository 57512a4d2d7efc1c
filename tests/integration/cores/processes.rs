//! `--pid`, on JVMs that the tests start.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use super::capture::{LINKS, depot, pid_argument};
use crate::support::Sandbox;
use crate::support::jvm::{JDKS, Jdk, Jvm};

#[track_caller]
fn assert_runs(jvm: &mut Jvm) {
    jvm.child.stdin.as_mut().unwrap().write_all(b".").unwrap();
    assert_eq!(BufReader::new(jvm.child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(), "alive");
}

fn is_paused(jvm: &Jvm) -> bool {
    std::fs::read_to_string(format!("/proc/{}/status", jvm.child.id())).unwrap().contains("(tracing stop)")
}

#[test]
fn a_busy_process_is_read_without_a_jdk_and_runs_on() {
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        let mut jvm = depot(jdk, &sandbox, &["-XX:+UseG1GC", "-Dmode=busy"]);
        let mut command = sandbox.command(&[&pid_argument(&jvm), "--live", "--format", "csv", "-c", LINKS]);
        let output = command.env("PATH", "").env_remove("JAVA_HOME").output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout).lines().last(), Some("100000"), "{jdk:?} {output:?}");
        assert!(String::from_utf8_lossy(&output.stderr).contains("was paused for"), "{output:?}");
        assert_eq!(std::fs::read_dir(sandbox.path("cache")).into_iter().flatten().count(), 0);
        assert_runs(&mut jvm);
    }
}

#[test]
fn a_process_runs_on_when_its_reader_is_killed() {
    let sandbox = Sandbox::new();
    let mut jvm = depot(Jdk(17), &sandbox, &[]);
    let mut kill_during_pause = || {
        let mut command = sandbox.command(&[&pid_argument(&jvm), "-c", LINKS]);
        let mut reader = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let mut was_paused = false;
        while !was_paused && reader.try_wait().unwrap().is_none() {
            was_paused = is_paused(&jvm);
        }
        reader.kill().unwrap();
        reader.wait().unwrap();
        assert_runs(&mut jvm);
        was_paused && !is_paused(&jvm)
    };
    assert!((0..20).any(|_| kill_during_pause()));
}

#[test]
fn other_collectors_are_refused_by_name() {
    let cases = [
        (8, "ConcMarkSweep", "CMS collector"),
        (21, "Epsilon", "Epsilon collector"),
        (11, "Z", "ZGC collector of JDK 11"),
    ];
    for (jdk, flag, name) in cases {
        let (sandbox, flag) = (Sandbox::new(), format!("-XX:+Use{flag}GC"));
        let jvm = depot(Jdk(jdk), &sandbox, &["-XX:+UnlockExperimentalVMOptions", &flag, "-Xmx128m"]);
        sandbox.query(&[&pid_argument(&jvm)], LINKS).assert_fails(3, &format!("uses the {name}"));
    }
}

#[test]
fn a_heap_in_a_file_is_copied() {
    let sandbox = Sandbox::new();
    let jvm = depot(Jdk(17), &sandbox, &["-XX:AllocateHeapAt=."]);
    assert_eq!(sandbox.rows(&pid_argument(&jvm), LINKS), ["100000"]);
}
