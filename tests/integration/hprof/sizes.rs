//! The inferred layout, in heaps that lack the statics of `Unsafe` or have them.

use super::{nodes, rows};
use crate::support::Sandbox;
use crate::support::builder::Value::{Int, Long};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL, Value};

const LAYOUT: &str = "select header_size, compressed_oops, alignment from snapshot_info";

/// Lays instances out `size` apart.
fn adjoining(heap: &mut HeapBuilder, class: Id, values: &[Value], size: u64, count: u64) {
    let start = heap.next_address.next_multiple_of(256);
    (0..count).for_each(|nth| heap.instance_at(start + nth * size, class, values));
    heap.next_address = start + count * size + 0x1000;
}

#[test]
fn addresses_vote_for_the_layout() {
    // The sizes of `int a`, and of `int a; Object b, c, d`.
    for (sizes, layout) in
        [([16, 32], "12|true|8"), ([16, 40], "12|false|8"), ([24, 48], "16|false|8"), ([16, 24], "8|true|8")]
    {
        let mut heap = HeapBuilder::new();
        let small = heap.class("Small", &[("a", Int(0))]);
        let large = heap.class("Large", &[("a", Int(0)), ("b", NULL), ("c", NULL), ("d", NULL)]);
        adjoining(&mut heap, small, &[Int(0)], sizes[0], 5);
        adjoining(&mut heap, large, &[Int(0), NULL, NULL, NULL], sizes[1], 5);
        assert_eq!(rows(&heap, LAYOUT), [layout]);
    }
}

#[test]
fn the_statics_of_unsafe_tell_the_layout() {
    let mut heap = HeapBuilder::new();
    let statics = [("ARRAY_OBJECT_INDEX_SCALE", Int(8)), ("ARRAY_INT_BASE_OFFSET", Long(12))];
    heap.define("jdk/internal/misc/Unsafe", ClassSpec { statics: &statics, ..ClassSpec::default() });
    heap.array(&[Int(0)]);
    heap.array(&[Long(0)]);
    assert_eq!(rows(&heap, LAYOUT), ["8|false|8"]);
    assert_eq!(
        rows(&heap, "select class_name, shallow_size from objects where kind = 'array'"),
        ["int[]|16", "long[]|24"]
    );
}

#[test]
fn flags_override_the_layout() {
    let sandbox = Sandbox::new();
    let dump = sandbox.write("dump", nodes(3).finish());
    let size = |flags: &[&str]| {
        sandbox
            .query(&[&[dump], flags].concat(), "select total_shallow_size / 3 from classes where name = 'Node'")
            .rows()
    };
    assert_eq!(size(&[]), ["24"]);
    assert_eq!(size(&["--header-size", "8"]), ["16"]);
    assert_eq!(size(&["--header-size", "16", "--compressed-oops", "false"]), ["32"]);
    assert_eq!(size(&["--alignment", "64"]), ["64"]);
}

#[test]
fn gaps_show_padding_but_garbage_does_not_count() {
    let mut heap = HeapBuilder::new();
    let thread = heap.class("java/lang/Thread", &[("tid", Long(0))]);
    let lonely = heap.define("Worker", ClassSpec { parent: thread, ..ClassSpec::default() });
    let plain = heap.class("Plain", &[("a", Int(0))]);
    let before_garbage = heap.class("BeforeGarbage", &[("a", Int(0))]);
    adjoining(&mut heap, thread, &[Long(0)], 280, 3);
    adjoining(&mut heap, lonely, &[Long(0)], 0, 1);
    adjoining(&mut heap, plain, &[Int(0)], 16, 50);
    adjoining(&mut heap, before_garbage, &[Int(0)], 64, 20);
    assert_eq!(
        rows(&heap, "select instance_size from classes where instance_count > 0 and name <> 'java.lang.Class'"),
        ["280", "280", "16", "16"]
    );
}

#[test]
fn totals_equal_the_sums_of_rows() {
    let mut heap = nodes(10);
    let mut random = fastrand::Rng::with_seed(2);
    for element in [Value::Byte(0), Value::Char(0), Int(0), Long(0), NULL].repeat(20) {
        heap.array(&vec![element; random.usize(1..700)]);
    }
    let sandbox = Sandbox::new();
    let dump = sandbox.write("dump", heap.finish());
    for alignment in ["8", "256"] {
        let ask = |query| sandbox.query(&[dump, "--alignment", alignment], query).rows();
        let by_rows = ask(
            "select class_name, count(address), sum(shallow_size + 0 * length(kind)) from objects group by 1 order by 1",
        );
        assert_eq!(ask("select class_name, count(*), sum(shallow_size) from objects group by 1 order by 1"), by_rows);
        assert_eq!(
            ask("select name, instance_count, total_shallow_size from classes where instance_count > 0 order by 1"),
            by_rows
        );
    }
}
