//! ZGC and Shenandoah, at rest and in the middle of their collections.

use super::capture::{CORE, LINKS, SMALL, depot, pid_argument, take_core};
use super::collectors::{Capture, assert_core_equals_dump};
use super::damage::Core;
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm};

const ZGC: &str = "-XX:+UseZGC";
const SHENANDOAH: &str = "-XX:+UseShenandoahGC";

#[test]
fn zgc_at_rest() {
    let cases: [(_, &[_]); 4] = [(17, &[ZGC]), (21, &[ZGC]), (21, &[ZGC, "-XX:+ZGenerational"]), (25, &[ZGC])];
    for (jdk, flags) in cases {
        assert_core_equals_dump(Jdk(jdk), &Sandbox::new(), flags, Capture::Kernel);
    }
}

#[test]
fn shenandoah_at_rest() {
    let generational = [SHENANDOAH, "-XX:ShenandoahGCMode=generational", "-XX:+UseCompactObjectHeaders"];
    let cases: [(_, &[_]); 3] =
        [(17, &[SHENANDOAH]), (21, &[SHENANDOAH, "-XX:-UseCompressedOops"]), (25, &generational)];
    for (jdk, flags) in cases {
        assert_core_equals_dump(Jdk(jdk), &Sandbox::new(), flags, Capture::Kernel);
    }
}

/// Each node knows its slot, as do its leaf and its label. Only stacks lead to the three strings of beads.
const STRUCTURE: &str = "select (select count(*) from array_elements e join \"Churn$Node\" n on n.this = e.ref_value \
    where e.address = static_field('Churn', 'slots') and n.id = e.idx and n.leaf.id = n.id \
    and n.label = 'node-' || n.id), \
    (select count(distinct to_string(owner) || id) from \"Churn$Bead\" b where b.id = 0 or b.next.id = b.id - 1)";

fn assert_busy_heap_is_read(jdk: Jdk, flags: &[&str], captures: usize) {
    let sandbox = Sandbox::new();
    let jvm = Jvm::start(jdk, &mut jdk.java(&sandbox, &[&SMALL[..6], &["-Xmx64m"], flags].concat(), "Churn"));
    let outcomes = (0..captures).map(|_| sandbox.query(&[&pid_argument(&jvm)], STRUCTURE));
    let (read, refused): (Vec<_>, Vec<_>) = outcomes.partition(|outcome| outcome.code == Some(0));
    read.iter().for_each(|outcome| assert_eq!(outcome.rows(), ["20000|3000"], "{jdk:?} {flags:?} {outcome:?}"));
    refused.iter().for_each(|outcome| outcome.assert_fails(3, "take another snapshot"));
    assert!(refused.len() <= captures.div_ceil(10), "{jdk:?} {flags:?} {refused:?}");
}

#[test]
fn zgc_while_it_collects() {
    assert_busy_heap_is_read(Jdk(25), &[ZGC], 20);
    assert_busy_heap_is_read(Jdk(21), &[ZGC, "-XX:+ZGenerational"], 3);
    assert_busy_heap_is_read(Jdk(21), &[ZGC], 3);
}

#[test]
fn shenandoah_while_it_collects() {
    // It then collects without a break, and moves every object each time.
    let flags = [SHENANDOAH, "-XX:+UnlockDiagnosticVMOptions", "-XX:ShenandoahGCHeuristics=aggressive"];
    assert_busy_heap_is_read(Jdk(25), &flags, 20);
}

#[test]
fn a_traced_heap_is_read_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    take_core(&depot(Jdk(21), &sandbox, &[SHENANDOAH]), &sandbox);
    let middle = "select address_of(this) from \"Depot$Link\" order by 1 limit 1 offset 50000";
    let (core, address) = (Core::open(&sandbox), sandbox.rows(CORE, middle)[0].parse().unwrap());

    // The cache has the classes and the places of the objects in two files, and may lose either.
    let entry = sandbox.path("cache").read_dir().unwrap().next().unwrap().unwrap().path();
    let files = entry.read_dir().unwrap().map(|file| file.unwrap());
    let lost = files.filter(|file| file.file_name().to_string_lossy().starts_with("starts-"));
    assert!(lost.map(|file| std::fs::remove_file(file.path()).unwrap()).count() > 0);
    assert_eq!(sandbox.rows(CORE, middle), [format!("{address}")]);

    let links = || sandbox.query(&[CORE, "--no-cache"], LINKS);
    core.with_bytes(core.offset_of(address), &[0xab; 16], || links().assert_fails(3, "a reference leads to no object"));
    core.drop_pages(address);
    links().assert_fails(3, "can only be read whole");
}
