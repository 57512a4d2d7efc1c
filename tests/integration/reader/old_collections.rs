//! The forms that collections had before Java 8.

use super::fixtures::{HEAP, answer, saved, strings};
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, NULL};

#[test]
fn a_concurrent_map_has_segments() {
    let mut heap = HeapBuilder::new();
    let map_class = heap.class("java/util/concurrent/ConcurrentHashMap", &[("segments", NULL)]);
    let segment_class = heap.class("Segment", &[("table", NULL)]);
    let entry_class = heap.class("HashEntry", &[("key", NULL), ("value", NULL), ("next", NULL)]);
    let [one, other] = strings(&mut heap, ["a", "b"]).map(|text| {
        let entry = heap.instance(entry_class, &[text, text, NULL]);
        let table = heap.array(&[NULL, Ref(entry)]);
        Ref(heap.instance(segment_class, &[Ref(table)]))
    });
    let segments = heap.array(&[one, NULL, other]);
    let map = heap.instance(map_class, &[Ref(segments)]);
    let sandbox = saved(&heap);
    assert_eq!(answer(&sandbox, map, "read_object(r)"), r#"{"b":"b","a":"a"}"#);
    assert_eq!(sandbox.rows(HEAP, "select kind, size, capacity from collections"), ["map|2|4"]);
}

#[test]
fn linked_collections_are_rings_around_a_header() {
    let mut heap = HeapBuilder::new();
    let list_class = heap.class("java/util/LinkedList", &[("header", NULL), ("size", Int(0))]);
    let map_class = heap.class("java/util/LinkedHashMap", &[("header", NULL), ("size", Int(0)), ("table", NULL)]);
    let entry_class = heap.class("Entry", &["element", "key", "value", "next", "after"].map(|name| (name, NULL)));
    let (header, texts) = (heap.reserve(), strings(&mut heap, ["b", "a"]));
    let link = |next, text| Ref(heap.instance(entry_class, &[text, text, text, next, next]));
    let first = texts.into_iter().fold(Ref(header), link);
    heap.instance_at(header, entry_class, &[NULL, NULL, NULL, first, first]);
    let list = heap.instance(list_class, &[Ref(header), Int(2)]);
    let map = heap.instance(map_class, &[Ref(header), Int(2), NULL]);
    let sandbox = saved(&heap);
    assert_eq!(answer(&sandbox, list, "read_object(r)"), r#"["a","b"]"#);
    assert_eq!(answer(&sandbox, map, "read_object(r)"), r#"{"a":"a","b":"b"}"#);
}
