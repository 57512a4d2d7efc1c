//! What judges a heap leaves its garbage out, and refuses a heap whose contents are withheld.

use super::{assert_contains, saved};
use crate::support::builder::Value::{Int, Long, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL, Value};
use crate::support::{DEMO, Sandbox};

const WASTE: [&str; 6] = [
    "duplicate-strings",
    "duplicate-arrays",
    "zeroed-arrays",
    "empty-collections",
    "collection-fill",
    "boxed-primitives",
];

/// So many live and dead sets of: a string, an array of zeros, an empty list with room for four, and a box.
fn heap(live: usize, dead: usize) -> HeapBuilder {
    let mut heap = HeapBuilder::new();
    let list = heap.class("java/util/ArrayList", &[("elementData", NULL), ("size", Int(0))]);
    let long = heap.class("java/lang/Long", &[("value", Long(0))]);
    let mut set = |_| {
        let room = heap.array(&[NULL; 4]);
        let (text, zeros) = (heap.string("again"), heap.array(&[Int(0); 100]));
        [text, zeros, heap.instance(list, &[Ref(room), Int(0)]), heap.instance(long, &[Long(7)])].map(Ref)
    };
    let all: Vec<Value> = (0..live + dead).flat_map(&mut set).collect();
    let statics = [("kept", Ref(heap.array(&all[..4 * live])))];
    let class = heap.define("App", ClassSpec { statics: &statics, ..ClassSpec::default() });
    heap.root(class);
    heap
}

#[test]
fn only_live_objects_are_waste() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("a", heap(3, 50).finish());
    let rows = |name, columns| saved(&sandbox, &[file], name, columns);
    // A string has 24 bytes and so has its array. An int[100] has 416, and a list 24 with an array of 32.
    assert_eq!(rows("duplicate-strings", "value copies wasted_bytes"), ["again|3|96"]);
    assert_eq!(rows("duplicate-arrays", "copies wasted_bytes"), ["3|832"]);
    assert_eq!(rows("zeroed-arrays", "arrays wasted_bytes"), ["3|1248"]);
    assert_eq!(rows("empty-collections", "collections wasted_bytes"), ["3|168"]);
    assert_eq!(rows("collection-fill", "collections spare_slots"), ["3|12"]);
    assert_eq!(rows("boxed-primitives", "boxes distinct_values wasted_bytes"), ["3|1|48"]);
    assert_eq!(rows("largest-collections", "size").len(), 3);
    assert_eq!(
        rows("retained-by-class", "class_name objects retained_size")[..]
            .iter()
            .filter(|row| *row == "int[]|3|1248")
            .count(),
        1
    );
    assert_eq!(rows("histogram", "class_name objects")[0], "int[]|53");
    let report = sandbox.run(&["report", file, "--format", "md"]).stdout;
    assert_contains(&report, &["| java.lang.Long | 3 | 72 B |", " in 300 objects."]);
}

#[test]
fn what_may_be_garbage_is_no_waste() {
    let (sandbox, heap) = (Sandbox::new(), heap(3, 50));
    let whole = heap.finish();
    let file = sandbox.write("cut", &whole[..whole.len() - 10]);
    let strings = sandbox.run(&[file, "--format", "csv", "--run", "duplicate-strings"]);
    assert_eq!(strings.cells()[0][..2], ["3", "96"]);
    assert_contains(&sandbox.run(&["report", file, "--format", "md"]).stdout, &["cannot tell for", " in 300 objects."]);
}

#[test]
fn garbage_is_no_growth() {
    let sandbox = Sandbox::new();
    let (before, after) = (sandbox.write("1", heap(3, 0).finish()), sandbox.write("2", heap(3, 50).finish()));
    assert_eq!(saved(&sandbox, &[before, after], "trend", "class_name"), [""; 0]);
    for by in ["holder", "class", "collection"] {
        assert_eq!(sandbox.run(&["diff", before, after, "--by", by, "--format", "csv"]).rows(), [""; 0]);
    }
}

#[test]
fn a_series_goes_by_the_numbers_in_its_names() {
    let sandbox = Sandbox::new();
    let files =
        [("a.10000", 3), ("a.9998", 1), ("a.9999", 2)].map(|(name, live)| sandbox.write(name, heap(live, 0).finish()));
    assert_eq!(saved(&sandbox, &files, "trend", "class_name rises added_size")[0], "int[]|2|832");
}

#[test]
fn a_redacted_copy_has_no_waste_to_tell() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("a", heap(3, 0).finish());
    assert_eq!(sandbox.run(&["export", "--redact", file, "copy.hprof"]).code, Some(0));
    for name in WASTE.into_iter().chain(["largest-collections"]) {
        let outcome = sandbox.run(&["copy.hprof", "--run", name]);
        outcome.assert_fails(1, "error: the dump is redacted");
        assert_eq!(outcome.stdout, "");
    }
    let report = sandbox.run(&["report", "copy.hprof", "--format", "md"]);
    assert_eq!((report.code, report.stdout.matches("Not available: the dump is redacted").count()), (Some(0), 6));
}

#[test]
fn a_query_that_fails_takes_the_report_with_it() {
    let sandbox = Sandbox::new();
    sandbox.run(&["report", DEMO, "--memory-limit", "1K", "-o", "r.md"]).assert_fails(1, "--memory-limit");
    assert!(!sandbox.path("r.md").exists());
}
