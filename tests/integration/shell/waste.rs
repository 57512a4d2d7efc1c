//! The saved queries that look into the JDK's classes, against what `Waste.java` holds, on each JDK.

use super::{assert_has, queries_of_one_snapshot, saved};
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm};

const DUMP: &str = "waste.hprof";

/// A query, some of its columns, and a row of them. An array has 16 bytes before its elements.
const EXPECTED: [(&str, &str, &str); 15] = [
    ("duplicate-arrays", "class_name length copies wasted_bytes", "int[]|5000|40|780624"),
    ("zeroed-arrays", "class_name length arrays wasted_bytes", "long[]|100000|3|2400048"),
    ("empty-collections", "class_name collections wasted_bytes", "Waste$Bag|700|308000"),
    ("collection-fill", "class_name min_percent_full collections spare_slots", "Waste$Bag|25|300|21000"),
    ("largest-collections", "size capacity owner", "20000|32768|Waste.large"),
    ("thread-locals", "thread_local value_class threads retained_size", "Waste.SCRATCH|byte[]|1|123456"),
    ("executor-queues", "queue_class waiting task_class", "java.util.concurrent.LinkedBlockingQueue|12|Waste$Task"),
    (
        "executor-queues",
        "queue_class waiting task_class",
        "java.util.concurrent.ForkJoinPool$WorkQueue[]|40|Waste$Task",
    ),
    ("executor-queues", "waiting task_class", "7|Waste$Task"),
    ("executor-queues", "waiting task_class", "0|"),
    ("duplicate-classes", "class_name loaders", "Waste$Twin|3"),
    ("finalizer-queue", "class_name waiting registered", "Waste$Pending|25|25"),
    ("reference-stats", "class_name objects not_strongly_held retained_size", "Waste$Soft|5|5|5080"),
    ("system-properties", "name value", "waste.colour|green"),
    ("system-properties", "name value", "waste.shape|square"),
];

fn check(jdk: Jdk) {
    let sandbox = Sandbox::new();
    let jvm = Jvm::start(jdk, &mut jdk.java(&sandbox, &["-Xmx128m"], "Waste"));
    jvm.dump(&sandbox.path(DUMP));
    let (_, doubles, bytes) = jvm.histogram().into_iter().find(|(name, ..)| name == "java.lang.Double").unwrap();
    let boxes = saved(&sandbox, &[DUMP], "boxed-primitives", "class_name boxes wasted_bytes");
    assert_has(&boxes, &format!("java.lang.Double|{doubles}|{}", bytes - 8 * doubles));
    for (query, columns, row) in EXPECTED {
        assert_has(&saved(&sandbox, &[DUMP], query, columns), row);
    }
    // The literal is one more copy. A string takes 24 bytes, and its 20 characters 56, or 40 in Latin-1.
    let wasted = 5000 * (24 + if jdk == Jdk(8) { 56 } else { 40 });
    let strings = saved(&sandbox, &[DUMP], "duplicate-strings", "value copies wasted_bytes");
    assert_eq!(strings[0], format!("said again and again|5001|{wasted}"));
    // The JDK has small buffers of its own.
    let mut buffers = saved(&sandbox, &[DUMP], "direct-buffers", "native_bytes buffers is_mapped");
    buffers.retain(|row| row.split('|').next().unwrap().parse::<u64>().unwrap() >= 70_000);
    let segment = (jdk >= Jdk(21)).then_some("500000|1|false");
    assert_eq!(buffers, Vec::from_iter(["3000000|1|false"].into_iter().chain(segment).chain(["70000|1|true"])));
    let loaders = saved(&sandbox, &[DUMP], "class-loaders", "class_name classes");
    assert_eq!(loaders.iter().filter(|row| *row == "Waste$TwinLoader|1").count(), 3);
    for name in queries_of_one_snapshot(&sandbox).iter().filter(|name| EXPECTED.iter().all(|(query, ..)| query != name))
    {
        assert_eq!(sandbox.run(&[DUMP, "--run", name]).assert_quiet().code, Some(0), "{name}");
    }
}

#[test]
fn jdk_8() {
    check(Jdk(8));
}

#[test]
fn jdk_11() {
    check(Jdk(11));
}

#[test]
fn jdk_17() {
    check(Jdk(17));
}

#[test]
fn jdk_21() {
    check(Jdk(21));
}

#[test]
fn jdk_25() {
    check(Jdk(25));
}
