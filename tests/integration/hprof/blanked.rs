//! Dumps whose values another tool has overwritten.

use super::{ask, rows};
use crate::support::builder::HeapBuilder;
use crate::support::builder::Value::Int;

const VALUES: &str = r#"select (select count(value) from strings), (select max(long_value) from array_elements where type = 'int'),
    (select max(value) from "java.lang.Integer"), (select max(n) from "Count")"#;

/// 50 strings of one text, the name of a thread, and a number each in an array, a box and a field.
fn heap(text: &str, [in_array, in_box, in_field]: [i32; 3]) -> HeapBuilder {
    let mut heap = HeapBuilder::new();
    (0..50).for_each(|_| _ = heap.string(text));
    heap.string("main");
    heap.array(&[Int(in_array)]);
    let (integer, count) =
        (heap.class("java/lang/Integer", &[("value", Int(0))]), heap.class("Count", &[("n", Int(0))]));
    heap.instance(integer, &[Int(in_box)]);
    heap.instance(count, &[Int(in_field)]);
    heap
}

#[test]
fn what_was_overwritten_is_null_and_the_rest_is_read() {
    for (text, numbers, wanted) in
        [("\0\0\0", [1, 2, 3], "0|1|2|3"), ("???", [0, 0, 3], "0|||3"), ("\0\0\0", [0; 3], "0|||")]
    {
        let dump = heap(text, numbers).finish();
        assert_eq!(ask(&dump, VALUES).assert_warns("no text").rows(), [wanted]);
        assert_eq!(ask(&dump, "select count(*), sum(shallow_size) from byte_arrays").rows(), ["51|1224"]);
    }
}

#[test]
fn zeros_that_the_program_made_are_values() {
    assert_eq!(rows(&heap("abc", [0; 3]), VALUES), ["51|0|0|0"]);
    let mut padded = heap("\0\0\0", [0; 3]);
    (0..5000).for_each(|_| _ = padded.string("\0\0\0"));
    (0..1100).for_each(|n| _ = padded.string(&format!("a string of the JDK's, {n}")));
    assert_eq!(rows(&padded, VALUES), ["6151|0|0|0"]);
}
