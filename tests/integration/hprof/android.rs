//! Android's dialect, written as Dalvik and ART write it.

use super::rows;
use crate::support::Sandbox;
use crate::support::builder::Value::{self, Boolean, Byte, Char, Int, Long, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL};

fn android() -> HeapBuilder {
    let mut heap = HeapBuilder::with_id_size(4);
    heap.version = "1.0.3";
    heap.heap.clear();
    heap.object_class = 0;
    heap
}

fn primitive_array(heap: &mut HeapBuilder, id: Id, elements: &[Value]) {
    let code = if matches!(elements.first(), Some(Char(_))) { 5 } else { 8 };
    heap.heap_record(0x23, &[&[Ref(id), Int(0), Int(elements.len() as i32), Byte(code)], elements].concat());
}

fn enter(heap: &mut HeapBuilder, name: &str) {
    let name = heap.name(name);
    heap.heap_record(0xFE, &[Int(0), name]);
}

#[test]
fn art_strings_and_made_up_arrays_cost_what_they_do_in_the_runtime() {
    let mut heap = android();
    let header = [NULL, Int(0)];
    let fields = [("shadow$_klass_", NULL), ("shadow$_monitor_", Int(0))];
    heap.object_class =
        heap.define("java.lang.Object", ClassSpec { fields: &fields, stated_size: 8, ..ClassSpec::default() });
    heap.class("java.lang.Class", &[]);
    let overhead = heap.next_address + 1;
    primitive_array(&mut heap, overhead, &[Byte(0); 44]);
    let statics =
        [("$classOverhead", Ref(overhead)), ("$class$name", NULL), ("$class$status", Int(0)), ("LIMIT", Int(3))];
    let fields = [("count", Int(0)), ("hash", Int(0)), ("value", NULL)];
    let class = heap.define(
        "java.lang.String",
        ClassSpec { fields: &fields, statics: &statics, stated_size: 16, ..ClassSpec::default() },
    );
    for (text, at) in [(&[Byte(b'h' as i8); 9][..], 16), (&[Char(0x65e5)], 16), (&[], 8)] {
        let string = heap.reserve();
        heap.instance_at(string, class, &[&[Int(text.len() as i32), Int(0), Ref(string + at)], &header[..]].concat());
        primitive_array(&mut heap, string + at, text);
    }
    heap.array(&[Byte(1); 5]);
    assert_eq!(rows(&heap, "select value, shallow_size + array_size from strings"), ["hhhhhhhhh|32", "日|24", "|16"]);
    assert_eq!(rows(&heap, "select length, shallow_size from byte_arrays"), ["44|44", "9|16", "0|0", "5|24"]);
    assert_eq!(rows(&heap, "select total_shallow_size from classes where name = 'byte[]'"), ["84"]);
    assert_eq!(rows(&heap, "select shallow_size(address) from classes where name = 'java.lang.String'"), ["16"]);
    assert_eq!(rows(&heap, "select name from static_fields"), ["LIMIT"]);
    assert_keeps_sizes_when_converted(heap);
}

/// `hprof-conv` changes the version, and of these records nothing.
fn assert_keeps_sizes_when_converted(mut heap: HeapBuilder) {
    const SIZES: &str = "select address, shallow_size from objects order by address_of(address)";
    let (sandbox, wanted) = (Sandbox::new(), rows(&heap, SIZES));
    assert_eq!(sandbox.run(&["export", sandbox.write("dump", heap.finish()), "copy.hprof"]).code, Some(0));
    assert_eq!(sandbox.rows("copy.hprof", SIZES), wanted);
    heap.version = "1.0.2";
    assert_eq!(rows(&heap, SIZES), wanted);
    assert_eq!(sandbox.rows(sandbox.write("split", [heap.head(), heap.segments(1).concat()].concat()), SIZES), wanted);
}

#[test]
fn dalvik_is_known_by_its_classes() {
    let mut heap = android();
    heap.object_class = heap.define("java.lang.Object", ClassSpec { stated_size: 8, ..ClassSpec::default() });
    let class = heap.define("dalvik.system.VMRuntime", ClassSpec { stated_size: 20, ..ClassSpec::default() });
    heap.instance(class, &[]);
    heap.array(&[Byte(1); 3]);
    assert_eq!(rows(&heap, "select shallow_size from objects where kind <> 'class'"), ["24", "24"]);
    assert_keeps_sizes_when_converted(heap);
}

#[test]
fn a_running_thread_of_art_has_no_known_state() {
    let mut heap = android();
    let class = heap
        .class("java.lang.Thread", &[("nativePeer", Long(0)), ("started", Boolean(false)), ("threadStatus", Int(0))]);
    for (peer, started) in [(0x7000, true), (0, true), (0, false)] {
        let thread = heap.instance(class, &[Long(peer), Boolean(started), Int(0)]);
        heap.thread(thread, &[]);
    }
    assert_eq!(rows(&heap, "select coalesce(state, '?') from threads"), ["?", "TERMINATED", "NEW"]);
}

#[test]
fn dalvik_heaps_roots_and_arrays_without_data() {
    let mut heap = android();
    enter(&mut heap, "zygote");
    heap.object_class = heap.define("java.lang.Object", ClassSpec { stated_size: 8, ..ClassSpec::default() });
    let class = heap.define("Odd", ClassSpec { stated_size: 12, ..ClassSpec::default() });
    let old = heap.instance(class, &[]);
    enter(&mut heap, "app");
    let emptied = heap.reserve();
    heap.heap_record(0xC3, &[Ref(emptied), Int(0), Int(3), Byte(10)]);
    heap.heap_record(0x90, &[Ref(emptied)]);
    (0x89..=0x8D).for_each(|tag| heap.heap_record(tag, &[Ref(old)]));
    heap.heap_record(0x8E, &[Ref(old), Int(77), Int(0)]);
    assert_eq!(
        rows(&heap, "select class_name, heap, shallow_size from objects where kind <> 'class'"),
        ["Odd|zygote|16", "int[]|app|32"]
    );
    assert_eq!(rows(&heap, "select distinct heap from objects where kind = 'class'"), ["zygote"]);
    assert_eq!(rows(&heap, "select length, elements is null from int_arrays"), ["3|true"]);
    assert_eq!(
        rows(&heap, "select kind from gc_roots where kind <> 'inferred'"),
        ["interned_string", "finalizing", "debugger", "reference_cleanup", "vm_internal", "jni_monitor"]
    );
}
