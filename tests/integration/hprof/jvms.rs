//! Dumps from real JVMs, held against what those JVMs say.

use std::process::Stdio;

use super::TRUNCATED;
use crate::support::Sandbox;
use crate::support::jvm::{JDKS, Jdk, Jvm, output_of};

const COMPACTING: [&str; 3] = ["-Xmx64m", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0"];

fn zoo(jdk: Jdk, sandbox: &Sandbox, flags: &[&str]) -> Jvm {
    Jvm::start(jdk, &mut jdk.java(sandbox, flags, "Zoo"))
}

/// The JVM's names and ours, for classes whose instances neither attaching nor dumping changes.
const STEADY: [(&str, &str); 11] = [
    ("Zoo$Flag", "Zoo$Flag"),
    ("Zoo$Wide", "Zoo$Wide"),
    ("Zoo$WideFlag", "Zoo$WideFlag"),
    ("Zoo$FlagLink", "Zoo$FlagLink"),
    ("Zoo$Mixed", "Zoo$Mixed"),
    ("Zoo$Worker", "Zoo$Worker"),
    ("[LZoo$Flag;", "Zoo$Flag[]"),
    ("[[F", "float[][]"),
    ("java.util.concurrent.ForkJoinPool", "java.util.concurrent.ForkJoinPool"),
    ("java.lang.VirtualThread", "java.lang.VirtualThread"),
    ("jdk.internal.vm.StackChunk", "jdk.internal.vm.StackChunk"),
];

/// Classes that attaching adds to, so that only the size of one instance can be compared.
const GROWING: [&str; 4] =
    ["java.util.ArrayList", "java.lang.Thread", "java.lang.invoke.MemberName", "java.lang.String"];

#[track_caller]
fn assert_sizes(jdk: Jdk, sandbox: &Sandbox, flags: &[&str]) {
    let jvm = zoo(jdk, sandbox, flags);
    let histogram = jvm.histogram();
    std::fs::remove_file(sandbox.path("zoo.hprof")).ok();
    jvm.dump(&sandbox.path("zoo.hprof"));
    let ours = sandbox
        .query(&["zoo.hprof"], "select name, instance_count, total_shallow_size, instance_size from classes")
        .assert_quiet()
        .cells();
    let row = |name: &str| ours.iter().find(|row| row[0] == name).unwrap();
    for (name, count, bytes) in histogram {
        if let Some((_, ours)) = STEADY.iter().find(|(theirs, _)| *theirs == name) {
            assert_eq!(row(ours)[1..3], [count.to_string(), bytes.to_string()], "{jdk:?} {flags:?} {name}");
        } else if GROWING.contains(&name.as_str()) {
            assert_eq!(row(&name)[3], (bytes / count).to_string(), "{jdk:?} {flags:?} {name}");
        }
    }
    assert_eq!(row("Zoo$Mixed")[1], "100");
}

#[test]
fn sizes_under_each_layout() {
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        let mut layouts = vec![&[][..], &["-XX:-UseCompressedOops"], &["-XX:ObjectAlignmentInBytes=32"]];
        layouts.push(if jdk == Jdk(25) {
            &["-XX:+UseCompactObjectHeaders"]
        } else {
            &["-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers"]
        });
        layouts.into_iter().for_each(|layout| assert_sizes(jdk, &sandbox, &[&COMPACTING, layout].concat()));
    }
}

#[test]
fn values_and_threads() {
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        zoo(jdk, &sandbox, &["-Xmx64m"]).dump(&sandbox.path("zoo.hprof"));
        let rows = |query: &str| sandbox.query(&["zoo.hprof"], query).assert_quiet().rows();
        assert_eq!(
            rows(r#"select whole, first, real from "Zoo$Mixed" where link = 'link-7' and other = '日本-7'"#),
            ["7|-7|3.5"]
        );
        assert_eq!(
            rows("select name from class_fields where class_name = 'Zoo$FlagLink'"),
            ["first", "link", "last"],
            "{jdk:?}"
        );
        let mut threads = vec![
            "zoo-blocked|BLOCKED|true|false",
            "zoo-parked|WAITING|true|false",
            "zoo-timed|TIMED_WAITING|true|false",
        ];
        threads.extend((jdk >= Jdk(21)).then_some("zoo-virtual|WAITING|true|true"));
        assert_eq!(
            rows("select name, state, daemon, is_virtual from threads where name like 'zoo-%' order by 1"),
            threads,
            "{jdk:?}"
        );
        assert_eq!(
            rows(
                "select t.name, f.file, f.line > 0 from threads t join stack_frames f on f.thread = t.address where f.method = 'main'"
            ),
            ["main|Zoo.java|true"]
        );
        let version = if jdk == Jdk(8) { "1.8".to_owned() } else { jdk.0.to_string() };
        assert_eq!(
            rows(&format!("select starts_with(java_version, '{version}') from snapshot_info")),
            ["true"],
            "{jdk:?}"
        );
    }
}

#[test]
fn zgc_has_wide_references_and_unordered_addresses() {
    for jdk in [Jdk(17), Jdk(25)] {
        let sandbox = Sandbox::new();
        zoo(jdk, &sandbox, &["-Xmx128m", "-XX:+UseZGC"]).dump(&sandbox.path("zoo.hprof"));
        assert_eq!(sandbox.rows("zoo.hprof", "select compressed_oops from snapshot_info"), ["false"]);
        assert_eq!(
            sandbox.rows(
                "zoo.hprof",
                r#"select count(*), max(shallow_size(this)) from "Zoo$Mixed" where link like 'link-%'"#
            ),
            ["100|48"]
        );
    }
}

#[test]
fn the_jvms_own_gzip() {
    let sandbox = Sandbox::new();
    let jvm = zoo(Jdk(21), &sandbox, &["-Xmx64m"]);
    output_of(&mut jvm.jcmd(&["GC.heap_dump", "-gz=1", sandbox.path("zoo.gz").to_str().unwrap()]));
    assert_eq!(sandbox.query(&["zoo.gz"], r#"select sum(whole) from "Zoo$Mixed""#).assert_quiet().rows(), ["4950"]);
}

#[test]
fn the_thread_that_ran_out_of_memory() {
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        jdk.java(&sandbox, &["-Xmx16m", "-XX:+HeapDumpOnOutOfMemoryError", "-XX:HeapDumpPath=oom.hprof"], "Glutton")
            .output()
            .unwrap();
        assert_eq!(sandbox.rows("oom.hprof", "select name from threads where threw_oom"), ["glutton"], "{jdk:?}");
    }
}

#[test]
fn killed_while_dumping() {
    const MEGABYTES: u64 = 160;
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        let mut jvm = Jvm::start(jdk, jdk.java(&sandbox, &["-Xmx1g"], "Zoo").arg(MEGABYTES.to_string()));
        let mut dumping = jvm.jcmd(&["GC.heap_dump", sandbox.path("zoo.hprof").to_str().unwrap()]);
        let mut dumping = dumping.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        let files = || glob::glob(sandbox.path("zoo.hprof*").to_str().unwrap()).unwrap().flatten();
        while files().filter_map(|file| file.metadata().ok()).map(|file| file.len()).sum::<u64>() < 20 << 20 {
            assert!(dumping.try_wait().unwrap().is_none(), "{jdk:?} finished the dump");
            std::thread::yield_now();
        }
        jvm.child.kill().unwrap();
        jvm.child.wait().unwrap();
        dumping.wait().unwrap();
        assert_eq!(sandbox.query(&["zoo.hprof"], TRUNCATED).assert_warns("unfinished").rows(), ["true"], "{jdk:?}");
        // JDK 25 may not have written the class names yet, but the ballast is the most frequent class.
        let count = format!(
            "select count(*) between 100000 and {} and count(*) = count(distinct address) from objects \
             group by class_address order by count(*) desc limit 1",
            (MEGABYTES << 15) + 100
        );
        assert_eq!(sandbox.rows("zoo.hprof", &count), ["true"], "{jdk:?}");
    }
}
