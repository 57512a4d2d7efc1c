//! The shapes that only libraries have, when they are damaged or very long.

use super::fixtures::{HEAP, answer, saved, strings};
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, NULL};

const UNREADABLE: &str = r#"{"$cut":"unreadable"}]"#;

#[test]
fn every_cell_of_a_long_list_has_its_size() {
    const CELLS: u64 = 30_000;
    let mut heap = HeapBuilder::new();
    let class = heap.class("scala/collection/immutable/$colon$colon", &[("head", NULL), ("next", NULL)]);
    (0..CELLS).fold(NULL, |tail, _| Ref(heap.instance(class, &[NULL, tail])));
    let ring = heap.reserve();
    heap.instance_at(ring, class, &[NULL, Ref(ring)]);
    let sizes =
        r#"select sum(size(this)), count(*) - count(size(this)) from "scala.collection.immutable.$colon$colon""#;
    let sandbox = saved(&heap);
    assert_eq!(sandbox.rows(HEAP, sizes), [format!("{}|1", CELLS * (CELLS + 1) / 2)]);
    assert_eq!(sandbox.rows(HEAP, "select count(*) from collection_elements"), ["0"]);
}

#[test]
fn a_trie_with_a_loop_or_endless_sharing_is_cut() {
    let mut heap = HeapBuilder::new();
    let vector = heap.class("clojure/lang/PersistentVector", &[("cnt", Int(0)), ("root", NULL), ("tail", NULL)]);
    let node = heap.class("clojure/lang/PersistentVector$Node", &[("array", NULL)]);
    let looped = heap.reserve();
    let array = heap.array(&[Ref(looped)]);
    heap.instance_at(looped, node, &[Ref(array)]);
    let shared = (0..60).fold(NULL, |below, _| {
        let array = heap.array(&[below, below]);
        Ref(heap.instance(node, &[Ref(array)]))
    });
    let vectors = [Ref(looped), shared].map(|root| heap.instance(vector, &[Int(i32::MAX), root, NULL]));
    let sandbox = saved(&heap);
    for vector in vectors {
        assert!(answer(&sandbox, vector, "read_object(r)").ends_with(UNREADABLE));
    }
}

#[test]
fn a_shaded_queue_is_read_as_far_as_its_counters_make_sense() {
    let mut heap = HeapBuilder::new();
    let fields = [("buffer", NULL), ("consumerIndex", Int(0)), ("producerIndex", Int(0))];
    let class = heap.class("com/example/shaded/org/jctools/queues/MpscArrayQueue", &fields);
    let texts = strings(&mut heap, ["a", "b"]);
    let buffer = heap.array(&texts);
    let [sound, damaged @ ..] = [(buffer, 7, 9), (buffer, 9, 7), (buffer, 0, i32::MAX), (0, 0, 1)]
        .map(|(buffer, start, end)| heap.instance(class, &[Ref(buffer), Int(start), Int(end)]));
    let sandbox = saved(&heap);
    assert_eq!(answer(&sandbox, sound, "read_object(r)"), r#"["b","a"]"#);
    for queue in damaged {
        assert!(answer(&sandbox, queue, "read_object(r)").ends_with(UNREADABLE));
    }
}
