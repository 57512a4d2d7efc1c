//! Records, segments, and the shapes that killed JVMs leave.

use std::fs::File;
use std::os::unix::fs::FileExt;

use super::{NODES, TRUNCATED, ask, nodes, rows, with_nodes};
use crate::support::Sandbox;
use crate::support::builder::{END, HeapBuilder, SEGMENT, Value, record};

const DUMP: u8 = 0x0C;

#[test]
fn both_id_sizes() {
    for id_size in [4, 8] {
        let heap = with_nodes(HeapBuilder::with_id_size(id_size), 100);
        assert_eq!(rows(&heap, r#"select sum(n), sum(next.n) from "Node""#), ["5050|4950"]);
        assert_eq!(
            rows(&heap, "select id_size, taken_at, truncated from snapshot_info"),
            [format!("{id_size}|2023-11-14T22:13:20Z|false")]
        );
    }
}

#[test]
fn one_huge_record_needs_no_end_mark_and_is_cut_into_chunks() {
    let mut heap = nodes(100_000);
    heap.version = "1.0.1";
    let dump = [heap.head(), record(DUMP, &heap.heap.concat())].concat();
    assert_eq!(ask(&dump, NODES).assert_quiet().rows(), ["100000|5000050000"]);
    let plan = ask(&dump, r#"explain select n from "Node""#).stdout;
    let chunks: u32 =
        plan.split("chunks=").nth(1).unwrap().split(|c: char| !c.is_ascii_digit()).next().unwrap().parse().unwrap();
    assert!(chunks > 10, "{plan}");
}

#[test]
fn a_dump_held_in_an_array_is_not_taken_for_objects() {
    let mut heap = nodes(10);
    let inner = nodes(60_000).heap.concat();
    heap.bytes(&inner);
    let heap = with_nodes(heap, 40_000);
    let dump = [heap.head(), record(DUMP, &heap.heap.concat())].concat();
    assert_eq!(ask(&dump, NODES).rows(), [format!("40010|{}", 55 + 40_000 * 40_001 / 2)]);
}

#[test]
fn records_in_any_order_among_unknown_ones() {
    let mut heap = nodes(100);
    heap.heap.reverse();
    let names = std::mem::take(&mut heap.records);
    let others = [record(0x0E, &[0; 6]), record(0x0A, &[1; 40]), record(0x03, &[0; 4]), record(0x77, b"new")].concat();
    let dump = [
        heap.head(),
        others.clone(),
        record(SEGMENT, &[]),
        heap.segments(3).concat(),
        record(END, &[]),
        others,
        names.concat(),
    ];
    assert_eq!(
        ask(dump.concat(), r#"select count(*), sum(next.n) from "Node""#)
            .assert_warns("24 bytes are in records of no known kind")
            .rows(),
        ["100|4950"]
    );
}

#[test]
fn several_dumps_are_never_added_up() {
    let (first, second) = (nodes(3), nodes(5));
    let sandbox = Sandbox::new();
    let dump = sandbox
        .write("two", [first.head(), record(DUMP, &first.heap.concat()), record(DUMP, &second.heap.concat())].concat());
    for _with_index in [false, true] {
        assert_eq!(sandbox.query(&[dump], NODES).assert_warns("2 dumps").rows(), ["3|6"]);
        assert_eq!(sandbox.query(&[dump, "--dump", "2"], NODES).assert_quiet().rows(), ["5|15"]);
    }
    sandbox.query(&[dump, "--dump", "3"], NODES).assert_fails(3, "there is no dump 3");
}

/// A sparse file: the zeros of two arrays take it past 4 GiB, and its one record's length wraps.
#[test]
fn past_four_gibibytes_with_a_wrapped_length() {
    const LONGS: i32 = 300_000_000;
    let mut heap = nodes(10);
    let after = heap.heap.split_off(8).concat();
    let before = heap.heap.concat();
    let array =
        |id| [vec![0x23], heap.encode(&[Value::Ref(id), Value::Int(0), Value::Int(LONGS), Value::Byte(11)])].concat();
    let array_bytes = array(0).len() as u64 + LONGS as u64 * 8;
    let length = (before.len() + after.len()) as u64 + 2 * array_bytes;
    let start = [heap.head(), vec![DUMP, 0, 0, 0, 0], (length as u32).to_be_bytes().to_vec(), before].concat();

    let sandbox = Sandbox::new();
    let file = File::create(sandbox.path("huge")).unwrap();
    let arrays_at = start.len() as u64;
    for (bytes, at) in [
        (start, 0),
        (array(1 << 32), arrays_at),
        (array(1 << 33), arrays_at + array_bytes),
        (after, arrays_at + 2 * array_bytes),
    ] {
        file.write_all_at(&bytes, at).unwrap();
    }
    assert_eq!(sandbox.query(&["huge"], r#"select sum(n), sum(next.n) from "Node""#).assert_quiet().rows(), ["55|45"]);
    assert_eq!(sandbox.rows("huge", "select length, shallow_size from long_arrays"), ["300000000|2400000016"; 2]);
}

#[track_caller]
fn assert_unfinished(sandbox: &Sandbox, dump: &str, expected: &str) {
    assert_eq!(sandbox.query(&[dump], NODES).assert_warns("unfinished").rows(), [expected]);
    assert_eq!(sandbox.rows(dump, TRUNCATED), ["true"]);
}

#[test]
fn killed_with_the_length_still_zero() {
    let (heap, sandbox) = (nodes(100), Sandbox::new());
    let body = heap.heap.concat();
    let dump = sandbox.write("dump", [&heap.head(), &record(SEGMENT, &[]), &body[..body.len() - 3]].concat());
    assert_unfinished(&sandbox, dump, "99|4950");
}

#[test]
fn killed_between_segments() {
    let (heap, sandbox) = (nodes(100), Sandbox::new());
    assert_unfinished(&sandbox, sandbox.write("dump", [heap.head(), heap.segments(13)[0].clone()].concat()), "10|55");
}

#[test]
fn a_crashed_machine_leaves_zeros() {
    let (heap, sandbox) = (nodes(100), Sandbox::new());
    assert_unfinished(
        &sandbox,
        sandbox.write("dump", [heap.head(), heap.segments(13)[0].clone(), vec![0; 4096]].concat()),
        "10|55",
    );
}

#[test]
fn killed_with_side_files_before_or_during_the_merge() {
    let heap = nodes(100);
    let segments = heap.segments(13);
    let (first, second) = (segments[1..4].concat(), segments[4..].concat());
    for merged in [0, 5, 100, segments[4].len() + 20, second.len()] {
        let sandbox = Sandbox::new();
        sandbox.write("dump.p1", &second);
        let main = [&heap.head(), &segments[0], &first, &second[..merged]].concat();
        assert_unfinished(&sandbox, sandbox.write("dump", main), "100|5050");
    }
    let sandbox = Sandbox::new();
    sandbox.write("dump", [&heap.head(), &segments[0][..], &record(0x01, &[7; 30])[..20]].concat());
    sandbox.write("dump.p0", &first);
    sandbox.write("dump.p1", &second[..second.len() - 1]);
    assert_unfinished(&sandbox, "dump", "99|4950");
    assert_eq!(sandbox.rows("dump", r#"select sum(next.n) from "Node""#), ["4851"]);
}

#[test]
fn a_finished_dump_ignores_stale_side_files() {
    let sandbox = Sandbox::new();
    sandbox.write("dump.p0", nodes(50).segments(1000).concat());
    assert_eq!(sandbox.query(&[sandbox.write("dump", nodes(3).finish())], NODES).assert_quiet().rows(), ["3|6"]);
}
