//! Roots, threads and stacks.

use super::rows;
use crate::support::builder::Value::{Boolean, Char, Int, Long, Ref};
use crate::support::builder::{HeapBuilder, NULL};

#[test]
fn every_kind_of_root() {
    let mut heap = HeapBuilder::new();
    let [thread, held] = [(); 2].map(|()| heap.instance(heap.object_class, &[]));
    let serial = heap.thread(thread, &[]);
    heap.root(held);
    for (tag, rest) in [
        (0xFF, &[][..]),
        (2, &[serial, Int(-1)]),
        (3, &[serial, Int(2)]),
        (4, &[serial]),
        (5, &[]),
        (6, &[Int(999)]),
        (7, &[]),
    ] {
        heap.heap_record(tag, &[&[Ref(held)], rest].concat());
    }
    assert_eq!(
        rows(&heap, &format!("select kind, address = {held:#x}, thread = {thread:#x}, frame_depth from gc_roots")),
        [
            "thread_object|false|true|",
            "jni_global|true||",
            "unknown|true||",
            "jni_local|true|true|",
            "java_frame|true|true|2",
            "native_stack|true|true|",
            "sticky_class|true||",
            "thread_block|true||",
            "monitor_used|true||"
        ]
    );
}

#[test]
fn an_old_thread_that_ran_out_of_memory() {
    let mut heap = HeapBuilder::new();
    let class = heap.class(
        "java/lang/Thread",
        &[("name", NULL), ("tid", Long(0)), ("daemon", Boolean(false)), ("threadStatus", Int(0))],
    );
    let error = heap.class("java/lang/OutOfMemoryError", &[]);
    let name = heap.array(&[Char(b'm'.into()), Char(b'e'.into())]);
    let failing = heap.instance(class, &[Ref(name), Long(1), Boolean(false), Int(5)]);
    heap.thread(failing, &[(error, "<init>", 48), (class, "start0", -3)]);
    let nameless = heap.instance(class, &[NULL, Long(2), Boolean(true), Int(0x401)]);
    heap.thread(nameless, &[]);
    assert_eq!(
        rows(&heap, "select id, name, daemon, state, is_virtual, threw_oom from threads"),
        ["1|me|false|RUNNABLE|false|true", "2||true|BLOCKED|false|false"]
    );
    assert_eq!(
        rows(&heap, "select depth, class_name, method, signature, file, line from stack_frames"),
        ["0|java.lang.OutOfMemoryError|<init>|()V||48", "1|java.lang.Thread|start0|()V||"]
    );
}

#[test]
fn a_dump_cut_before_its_roots_still_has_threads() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("java/lang/Thread", &[("tid", Long(0)), ("threadStatus", Int(0))]);
    for (id, status) in [(1, 0xe1), (2, 0), (3, 2)] {
        heap.instance(class, &[Long(id), Int(status)]);
    }
    assert_eq!(rows(&heap, "select id, state from threads"), ["1|TIMED_WAITING"]);
}
