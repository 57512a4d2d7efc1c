//! Saved queries on the classes of Android, Tomcat and older JDKs, in built heaps.

use super::saved;
use crate::support::Sandbox;
use crate::support::builder::Value::{Int, Long, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL, Value};

fn hold(heap: &mut HeapBuilder, class: &str, name: &str, objects: Id) {
    let class = heap.define(class, ClassSpec { statics: &[(name, Ref(objects))], ..ClassSpec::default() });
    heap.root(class);
}

fn rows(heap: &HeapBuilder, query: &str, columns: &str) -> Vec<String> {
    let sandbox = Sandbox::new();
    saved(&sandbox, &[sandbox.write("a", heap.finish())], query, columns)
}

fn references<const N: usize>(names: [&str; N]) -> [(&str, Value); N] {
    names.map(|name| (name, NULL))
}

#[test]
fn tomcats_pool_does_not_extend_the_jdks() {
    let mut heap = HeapBuilder::new();
    let pool = heap.class("org/apache/tomcat/util/threads/ThreadPoolExecutor", &references(["workQueue"]));
    let queue = heap.class("java/util/ArrayDeque", &[("elements", NULL), ("head", Int(0)), ("tail", Int(0))]);
    let (request, other) = (heap.class("Request", &[]), heap.class("Other", &[]));
    let [a, b, c] = [other, request, request].map(|class| Ref(heap.instance(class, &[])));
    let tasks = heap.array(&[a, b, c, NULL]);
    let queue = heap.instance(queue, &[Ref(tasks), Int(0), Int(3)]);
    let [live, _dead] = [(); 2].map(|()| heap.instance(pool, &[Ref(queue)]));
    hold(&mut heap, "Server", "pool", live);
    assert_eq!(rows(&heap, "executor-queues", "waiting task_class"), ["3|Request"]);
}

#[test]
fn android_moves_what_is_to_be_finalized() {
    let mut heap = HeapBuilder::new();
    let finalizer = heap.class("java/lang/ref/FinalizerReference", &references(["referent", "zombie"]));
    let cursor = heap.class("Cursor", &[]);
    let [open, done] = [(); 2].map(|()| Ref(heap.instance(cursor, &[])));
    let finalizers = [[open, NULL], [NULL, done], [NULL, NULL]].map(|fields| Ref(heap.instance(finalizer, &fields)));
    let finalizers = heap.array(&finalizers);
    hold(&mut heap, "Daemons", "finalizers", finalizers);
    assert_eq!(rows(&heap, "finalizer-queue", "class_name waiting registered"), ["Cursor|1|2"]);
}

#[test]
fn android_has_its_own_thread_locals() {
    let mut heap = HeapBuilder::new();
    let values = heap.class("java/lang/ThreadLocal$Values", &references(["table"]));
    let weak = heap.class("java/lang/ref/WeakReference", &references(["referent"]));
    let local = heap.class("java/lang/ThreadLocal", &[]);
    let local = heap.instance(local, &[]);
    let (key, value) = (heap.instance(weak, &[Ref(local)]), heap.bytes(&[1; 100]));
    let table = heap.array(&[NULL, NULL, Ref(key), Ref(value)]);
    let values = heap.instance(values, &[Ref(table)]);
    heap.root(values);
    hold(&mut heap, "App", "BUFFER", local);
    assert_eq!(rows(&heap, "thread-locals", "thread_local value_class retained_size"), ["App.BUFFER|byte[]|120"]);
}

#[test]
fn android_has_its_own_name_for_the_system_properties() {
    let mut heap = HeapBuilder::new();
    let map = heap.class("java/util/Collections$SingletonMap", &references(["k", "v"]));
    let entry = ["java.vm.name", "Dalvik"].map(|text| Ref(heap.string(text)));
    let map = heap.instance(map, &entry);
    hold(&mut heap, "java/lang/System", "systemProperties", map);
    assert_eq!(rows(&heap, "system-properties", "name value"), ["java.vm.name|Dalvik"]);
}

#[test]
fn dalvik_shares_arrays_among_substrings_and_makes_some_up() {
    let mut heap = HeapBuilder::new();
    let overheads = [(); 2].map(|()| heap.bytes(&[0; 100]));
    let fields = [("value", NULL), ("offset", Int(0)), ("count", Int(0))];
    let statics = [("$staticOverhead", Ref(overheads[0]))];
    let string =
        heap.define("java/lang/String", ClassSpec { fields: &fields, statics: &statics, ..ClassSpec::default() });
    hold(&mut heap, "Other", "$staticOverhead", overheads[1]);
    for letter in [b'x', b'y'] {
        let mut characters = [Value::Char(letter.into()); 1000];
        characters[5] = Value::Char(b'a'.into());
        let array = heap.array(&characters);
        let part = heap.instance(string, &[Ref(array), Int(5), Int(1)]);
        heap.root(part);
    }
    assert_eq!(rows(&heap, "duplicate-strings", "value copies wasted_bytes"), ["a|2|24"]);
    assert_eq!(rows(&heap, "zeroed-arrays", "class_name"), [""; 0]);
    assert_eq!(rows(&heap, "duplicate-arrays", "class_name"), [""; 0]);
}

#[test]
fn buffers_count_for_the_native_memory_that_they_still_have() {
    let mut heap = HeapBuilder::new();
    let fields = [("address", Long(0)), ("capacity", Int(0)), ("cleaner", NULL), ("hb", NULL)];
    let buffer = heap.class("java/nio/DirectByteBuffer", &fields);
    let (cleaner_class, spent) = (heap.class("sun/misc/Cleaner", &references(["next"])), heap.reserve());
    heap.instance_at(spent, cleaner_class, &[Ref(spent)]);
    let in_heap = Ref(heap.bytes(&[1; 10]));
    let buffers = [
        [Long(1000), Int(100), NULL, NULL],
        [Long(1050), Int(100), NULL, NULL],
        [Long(1060), Int(10), NULL, NULL],
        [Long(5000), Int(700), Ref(spent), NULL],
        [Long(9000), Int(10), NULL, in_heap],
    ];
    let buffers = buffers.map(|fields| Ref(heap.instance(buffer, &fields)));
    let buffers = heap.array(&buffers);
    hold(&mut heap, "App", "buffers", buffers);
    assert_eq!(rows(&heap, "direct-buffers", "buffers native_bytes"), ["2|150"]);
}

#[test]
fn without_stacks_no_thread_is_cleared_of_having_failed() {
    let mut heap = HeapBuilder::new();
    let thread = heap.class("java/lang/Thread", &[]);
    let thread = heap.instance(thread, &[]);
    heap.thread(thread, &[]);
    let sandbox = Sandbox::new();
    let file = sandbox.write("a", heap.finish());
    assert_eq!(sandbox.rows(file, "select threw_oom is null from threads"), ["true"]);
    sandbox.run(&[file, "--run", "oom-thread"]).assert_fails(1, "error: ");
}
