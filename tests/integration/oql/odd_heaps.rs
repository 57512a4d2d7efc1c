//! Heaps with what the demo lacks: missing objects, hidden fields, fields of several types, and loops.

use super::expect_on;
use crate::support::Sandbox;
use crate::support::builder::Value::{Boolean, Double, Float, Int, Long, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL};

fn expect(heap: &HeapBuilder, cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    expect_on(&sandbox, &[sandbox.write("odd.hprof", heap.finish()), "--all-objects"], cases);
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
fn of_two_fields_with_one_name_the_query_must_choose() {
    let mut heap = HeapBuilder::new();
    let parent = heap.class("Parent", &[("port", Int(0))]);
    let child = heap.define("Child", ClassSpec { parent, fields: &[("port", Int(0))], ..ClassSpec::default() });
    heap.instance(child, &[Int(1), Int(2)]);
    expect(
        &heap,
        &[(r#"SELECT field(c, "port", "int") FROM Child c"#, "1"), ("SELECT port FROM INSTANCEOF Parent", "2")],
    );
    let sandbox = Sandbox::new();
    let outcome = sandbox.query(&[sandbox.write("odd.hprof", heap.finish()), "--oql"], "SELECT port FROM Child");
    outcome.assert_fails(1, "Child and its superclass Parent both have a field port");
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

#[test]
fn a_fraction_means_what_is_written_beside_a_float_and_a_double() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("Rate", &[("f", Float(0.0)), ("d", Double(0.0))]);
    heap.instance(class, &[Float(0.1), Double(0.1)]);
    heap.instance(class, &[Float(-1.234_567_9), Double(-1.234_567_89)]);
    expect(
        &heap,
        &[
            (
                "SELECT f = 0.1, d = 0.1, f > 0.1, d < 0.1, f IN (0.1, 2) FROM Rate WHERE d > 0",
                "true|true|false|false|true",
            ),
            ("SELECT f * 2 = 0.2, d * 2 = 0.2, f + 0 FROM Rate WHERE d > 0", "true|true|0.1"),
            ("SELECT f = -1.23456789, -1.23456789 = d FROM Rate WHERE d < 0", "true|true"),
        ],
    );
}

#[test]
fn a_sum_does_not_wrap() {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let class = heap.class("Big", &[("n", Long(0))]);
    for number in [i64::MAX, 1, -2] {
        let object = heap.instance(class, &[Long(number)]);
        heap.root(object);
    }
    let arguments = [sandbox.write("odd.hprof", heap.finish()), "--oql"];
    assert_eq!(sandbox.query(&arguments, "SELECT sum(n) FROM Big").rows(), [(i64::MAX - 1).to_string()]);
    sandbox.query(&arguments, "SELECT sum(n) FROM Big WHERE n > 0").assert_fails(1, "9223372036854775808");
}

#[test]
fn a_uuid_has_text_and_a_boolean_box_is_no_condition() {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let uuid = heap.class("java/util/UUID", &[("mostSigBits", Long(0)), ("leastSigBits", Long(0))]);
    let boolean = heap.class("java/lang/Boolean", &[("value", Boolean(false))]);
    let order = heap.class("Order", &[("id", NULL), ("paid", NULL)]);
    let (id, paid) =
        (heap.instance(uuid, &[Long(0x0123_4567_89ab_cdef), Long(1)]), heap.instance(boolean, &[Boolean(false)]));
    let order = heap.instance(order, &[Ref(id), Ref(paid)]);
    heap.root(order);
    let text = "01234567-89ab-cdef-0000-000000000001";
    expect(&heap, &[(&format!(r#"SELECT toString(o.id) FROM Order o WHERE o.id = "{text}""#), text)]);
    let outcome =
        sandbox.query(&[sandbox.write("odd.hprof", heap.finish()), "--oql"], "SELECT * FROM Order WHERE paid");
    outcome.assert_fails(1, "write paid.value");
}
