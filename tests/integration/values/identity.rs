//! Which objects are equal, and in what order, by Java's rules.

use super::Values;
use crate::support::Sandbox;
use crate::support::builder::{NULL, Value};

#[test]
fn values_of_different_classes_are_unequal_but_for_numbers() {
    let (sandbox, mut values) = (Sandbox::new(), Values::new());
    let items = [
        values.string("A"),
        values.string("A"),
        values.constant("Grade", "A"),
        values.constant("Note", "A"),
        values.boxed(Value::Char(65)),
        values.boxed(Value::Int(65)),
        values.boxed(Value::Long(65)),
        values.boxed(Value::Double(65.0)),
        values.string("65"),
        values.boxed(Value::Long((1 << 53) + 1)),
        values.boxed(Value::Double(9007199254740992.0)),
        Value::Ref(values.heap.bytes(b"A")),
        Value::Ref(values.heap.bytes(b"A")),
    ];
    let heap = values.into_cells(&items, &sandbox);
    assert_eq!(
        sandbox.rows(heap, "select min(id), count(*) from Cell group by item order by 1"),
        ["0|2", "2|1", "3|1", "4|1", "5|3", "8|1", "9|1", "10|1", "11|1", "12|1"]
    );
    assert_eq!(sandbox.rows(heap, "select count(distinct address_of(item)) from Cell"), ["13"]);
}

#[test]
fn mixed_values_sort_as_booleans_numbers_text_and_addresses() {
    let (sandbox, mut values) = (Sandbox::new(), Values::new());
    let object = Value::Ref(values.heap.bytes(b"x"));
    let ordered = [
        values.boxed(Value::Boolean(false)),
        values.boxed(Value::Boolean(true)),
        values.boxed(Value::Double(f64::NEG_INFINITY)),
        values.boxed(Value::Long(i64::MIN)),
        values.boxed(Value::Double(-0.5)),
        values.boxed(Value::Int(0)),
        values.boxed(Value::Long(i64::MAX - 1)),
        values.boxed(Value::Long(i64::MAX)),
        values.boxed(Value::Double(f64::NAN)),
        values.string("\0"),
        values.string("a"),
        values.constant("Letter", "a"),
        values.string("a\0"),
        values.string("ab"),
        values.string("é"),
        values.string("京"),
        object,
        NULL,
    ];
    let heap = values.into_cells(&ordered.into_iter().rev().collect::<Vec<_>>(), &sandbox);
    let wanted: Vec<String> = (0..ordered.len()).rev().map(|id| id.to_string()).collect();
    assert_eq!(sandbox.rows(heap, "select id from Cell order by item"), wanted);
    let extremes = "select min(item), class_name(max(item)), min(item) filter (where id between 5 and 7) from Cell";
    assert_eq!(sandbox.rows(heap, extremes), ["false|byte[]|a"]);
}

#[test]
fn arithmetic_on_mixed_values_is_refused_or_filtered() {
    let (sandbox, mut values) = (Sandbox::new(), Values::new());
    let items = [values.boxed(Value::Int(2)), values.string("40"), values.boxed(Value::Long(5))];
    let heap = values.into_cells(&items, &sandbox);
    sandbox.query(&[heap], "select sum(item) from Cell").assert_fails(1, "several types");
    assert_eq!(sandbox.rows(heap, "select sum(item) from Cell where id <> 1"), ["7"]);
    assert_eq!(sandbox.rows(heap, "select id from Cell where item + 1 > 3 and id <> 1"), ["2"]);
    assert_eq!(sandbox.rows(heap, "select sum(cast(item as bigint)) from Cell"), ["47"]);
}

#[test]
fn a_parameter_takes_the_type_of_what_it_is_compared_with() {
    let (sandbox, mut values) = (Sandbox::new(), Values::new());
    let items = ["01234", "1234", "1.10", "true"].map(|text| values.string(text));
    let heap = values.into_cells(&items, &sandbox);
    let ids = |value: &str, test: &str| {
        sandbox.query(&[heap, "-v", &format!("v={value}")], &format!("select id from Cell where {test}")).rows()
    };
    for (id, value) in ["01234", "1234", "1.10", "true"].into_iter().enumerate() {
        for test in ["item = $v", "to_string(item) = $v", "item in ($v, 'x')", "item like $v"] {
            assert_eq!(ids(value, test), [id.to_string()], "{test} for {value}");
        }
    }
    assert_eq!(ids("002", "id = $v"), ["2"]);
}

#[test]
fn a_class_may_be_named_like_a_table() {
    let (sandbox, mut values) = (Sandbox::new(), Values::new());
    let class = values.heap.class("objects", &[("shallow_size", Value::Int(0))]);
    for size in [3, 4] {
        values.heap.instance(class, &[Value::Int(size)]);
    }
    let heap = values.into_cells(&[], &sandbox);
    assert_eq!(sandbox.rows(heap, "select count(*), sum(shallow_size) from instanceof.objects"), ["2|7"]);
}

#[test]
fn values_are_equal_across_snapshots() {
    let sandbox = Sandbox::new();
    for (name, padding) in [("a.hprof", 0), ("b.hprof", 3)] {
        let mut values = Values::new();
        for _ in 0..padding {
            values.string("padding");
        }
        let items = [values.string("x"), values.constant("Grade", "LOW"), Value::Ref(values.heap.bytes(b"x"))];
        std::fs::rename(sandbox.path(values.into_cells(&items, &sandbox)), sandbox.path(name)).unwrap();
    }
    let query = "select class_name(item), count(*) from Cell group by item order by min(id)";
    let rows = sandbox.query(&["a.hprof", "b.hprof"], query).rows();
    assert_eq!(rows, ["java.lang.String|2", "Grade|2", "byte[]|1", "byte[]|1"]);
}
