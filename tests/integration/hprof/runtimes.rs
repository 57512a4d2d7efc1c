//! The traits of dumps from native images, obfuscated programs, `jhsdb`, and heaps with huge arrays.

use std::os::unix::fs::FileExt;

use super::{ask, rows};
use crate::support::Sandbox;
use crate::support::builder::Value::{self, Byte, Int, Long, Ref};
use crate::support::builder::{ClassSpec, END, HeapBuilder, NULL, SEGMENT, record};

#[test]
fn a_native_image_is_sized_by_its_own_layout() {
    for (header, reference, array_header) in [(8_u64, 8, 16_u64), (8, 8, 12), (8, 4, 12), (4, 4, 8)] {
        let mut heap = HeapBuilder::new();
        heap.heap.clear();
        (heap.object_class, heap.next_address) = (0, 0x20_0001);
        heap.object_class = heap.define("java.lang.Object", ClassSpec { stated_size: 8, ..ClassSpec::default() });
        let pair_size = (header + 2 * reference).next_multiple_of(8);
        let fields = [("left", NULL), ("right", NULL)];
        let pair =
            heap.define("Pair", ClassSpec { fields: &fields, stated_size: pair_size as i32, ..ClassSpec::default() });
        let pairs = heap.class("[LPair;", &[]);
        let (mut top, mut wanted) = (0x40_0000, Vec::new());
        let mut place = |size: u64| {
            wanted.push(size.next_multiple_of(8).to_string());
            top += size.next_multiple_of(8);
            top - size.next_multiple_of(8)
        };
        for length in 0..12 {
            let head = |at, kind| [Ref(at), Int(0), Int(length as i32), kind];
            let bytes = head(place(array_header + length), Byte(8));
            heap.heap_record(0x23, &[&bytes[..], &vec![Byte(1); length as usize]].concat());
            let references = head(place(array_header.next_multiple_of(reference) + reference * length), Ref(pairs));
            heap.heap_record(0x22, &[&references[..], &vec![NULL; length as usize]].concat());
            heap.instance_at(place(pair_size), pair, &[NULL, NULL]);
        }
        let query = "select shallow_size from objects where kind <> 'class' order by address_of(address)";
        assert_eq!(rows(&heap, query), wanted, "{header} {reference} {array_header}");
    }
}

#[test]
fn fields_of_one_name_are_numbered() {
    let mut heap = HeapBuilder::new();
    let fields = [("a", Int(0)), ("a", Long(0)), ("a$2", Int(0)), ("a", Byte(0))];
    let class = heap
        .define("b", ClassSpec { fields: &fields, statics: &[("s", Int(5)), ("s", Long(6))], ..ClassSpec::default() });
    heap.instance(class, &[Int(1), Long(2), Int(3), Byte(4)]);
    assert_eq!(rows(&heap, r#"select a, "a$3", "a$2", x.this."a$4" from b x"#), ["1|2|3|4"]);
    assert_eq!(rows(&heap, "select static_field('b', 's'), static_field('b', 's$2')"), ["5|6"]);
    let json: serde_json::Value = serde_json::from_str(&rows(&heap, "select read_object(this) from b")[0]).unwrap();
    assert_eq!(["a", "a$3", "a$2", "a$4"].map(|name| json[name].as_i64()), [1, 2, 3, 4].map(Some));
}

/// Each thread names the empty trace, and only those with a method have a trace of their own.
fn as_jhsdb_writes(threads: &[(&str, Option<&str>)]) -> HeapBuilder {
    let mut heap = HeapBuilder::new();
    let class = heap.class("java/lang/Thread", &[("name", NULL)]);
    let mut traces = 0;
    for (number, &(name, method)) in (1..).zip(threads) {
        let name = heap.string(name);
        let thread = heap.instance(class, &[Ref(name)]);
        heap.heap_record(0x08, &[Ref(thread), Int(number), Int(1)]);
        if let Some(method) = method {
            traces += 1;
            let method = heap.name(method);
            heap.records.push(record(0x04, &heap.encode(&[method, method, NULL, NULL, Int(0), Int(1)])));
            heap.records.push(record(0x05, &heap.encode(&[Int(traces + 1), Int(traces), Int(1), method])));
        }
    }
    heap
}

#[test]
fn the_stacks_of_jhsdb_go_to_their_threads_or_to_none() {
    let query = "select to_string(thread), method from stack_frames";
    let threads = |hidden| [("main", Some("read")), ("Service Thread", None), (hidden, None), ("worker", Some("park"))];
    assert_eq!(rows(&as_jhsdb_writes(&threads("C2 CompilerThread0")), query), ["main|read", "worker|park"]);
    let unknown = as_jhsdb_writes(&threads("A thread of a later JVM"));
    ask(unknown.finish(), query).assert_fails(1, "stacks that can be matched");
    assert_eq!(rows(&unknown, "select count(*) from threads"), ["4"]);
}

/// A sparse file, in which a `long[]` of 5 GB has as many elements as a record holds.
#[test]
fn an_array_that_the_jvm_shortened_has_its_true_size() {
    const SIZE: u64 = 5_000_000_016;
    let (mut heap, at) = (HeapBuilder::new(), 1 << 32);
    heap.instance_at(at + SIZE, heap.object_class, &[]);
    let kept = (u32::MAX - 18) / 8;
    let array: [Value; 4] = [Ref(at), Int(0), Int(kept as i32), Byte(11)];
    let segment = [&[SEGMENT, 0, 0, 0, 0][..], &(18 + kept * 8).to_be_bytes(), &[0x23], &heap.encode(&array)].concat();
    let start = [heap.head(), segment].concat();
    let sandbox = Sandbox::new();
    let file = std::fs::File::options().write(true).open(sandbox.path(sandbox.write("huge", &start))).unwrap();
    let end = [heap.segments(100).concat(), record(END, &[])].concat();
    file.write_all_at(&end, start.len() as u64 + u64::from(kept) * 8).unwrap();
    for query in
        ["select shallow_size from long_arrays", "select total_shallow_size from classes where name = 'long[]'"]
    {
        assert_eq!(sandbox.query(&["huge"], query).assert_warns("shortened").rows(), [SIZE.to_string()]);
    }
}
