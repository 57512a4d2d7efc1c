//! Heaps with what the demo lacks: missing objects, hidden fields, fields of several types, and loops.

use super::expect_on;
use crate::support::Sandbox;
use crate::support::builder::Value::{Double, Int, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL};

fn expect(heap: &HeapBuilder, cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    expect_on(&sandbox, sandbox.write("odd.hprof", heap.finish()), cases);
}

#[test]
fn a_field_whose_object_is_missing_is_null() {
    let mut heap = HeapBuilder::new();
    let (node, missing) = (heap.class("Node", &[("next", NULL)]), heap.reserve());
    let last = heap.instance(node, &[Ref(missing)]);
    heap.instance(node, &[Ref(last)]);
    expect(&heap, &[("SELECT n.next = null, n.next.next, toString(n.next) FROM Node n", "true||null false||")]);
}

#[test]
fn of_two_fields_with_one_name_that_of_the_superclass_is_read() {
    let mut heap = HeapBuilder::new();
    let parent = heap.class("Parent", &[("port", Int(0))]);
    let child = heap.define("Child", ClassSpec { parent, fields: &[("port", Int(0))], ..ClassSpec::default() });
    heap.instance(child, &[Int(1), Int(2)]);
    expect(&heap, &[(r#"SELECT c.port, c.@object.port, field(c, "port", "int") FROM Child c"#, "2|2|1")]);
}

#[test]
fn a_field_takes_the_type_of_the_rows_that_reach_it() {
    let mut heap = HeapBuilder::new();
    let (holder, text) = (heap.class("Holder", &[("item", NULL)]), heap.string("text"));
    for (name, value) in [("Whole", Int(3)), ("Part", Double(0.5)), ("Named", Ref(text))] {
        let class = heap.class(name, &[("content", value)]);
        let item = heap.instance(class, &[value]);
        heap.instance(holder, &[Ref(item)]);
    }
    expect(
        &heap,
        &[
            ("SELECT h.item.content FROM Holder h", &format!("3 0.5 {text:#x}")),
            ("SELECT toString(h.item.content) FROM Holder h", "3 0.5 text"),
            ("SELECT h.item.content = 3, h.item.content = null FROM Holder h", "true|false false|false false|false"),
            (r#"SELECT h.item.content + 1 FROM Holder h WHERE classof(h.item).@name = "Whole""#, "4"),
            (r#"SELECT h.item.content * 2 FROM Holder h WHERE classof(h.item).@name != "Named""#, "6.0 1.0"),
        ],
    );
}

#[test]
fn several_snapshots_are_refused() {
    let (sandbox, heap) = (Sandbox::new(), HeapBuilder::new().finish());
    let arguments = [sandbox.write("a.hprof", &heap), sandbox.write("b.hprof", &heap), "--oql"];
    sandbox.query(&arguments, "SELECT * FROM java.lang.Class").assert_fails(1, "OQL reads one snapshot");
}

#[test]
fn text_is_whole_and_ends_on_a_loop() {
    let mut heap = HeapBuilder::new();
    heap.string(&"é\n".repeat(1000));
    let (atomic, itself) =
        (heap.class("java/util/concurrent/atomic/AtomicReference", &[("value", NULL)]), heap.reserve());
    heap.instance_at(itself, atomic, &[Ref(itself)]);
    expect(
        &heap,
        &[
            (r#"SELECT toString(s).length() FROM java.lang.String s WHERE toString(s) LIKE "(é.)+""#, "2000"),
            ("SELECT toString(r).length() FROM java.util.concurrent.atomic.AtomicReference r", "0"),
        ],
    );
}
