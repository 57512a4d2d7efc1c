//! Primitive values and strings.

use super::rows;
use crate::support::builder::Value::{self, *};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL};

const EXTREMES: [(&str, Value); 9] = [
    ("z", Boolean(true)),
    ("c", Char(0xe9)),
    ("f", Float(-1.5)),
    ("d", Double(1e300)),
    ("b", Byte(i8::MIN)),
    ("s", Short(i16::MIN)),
    ("i", Int(i32::MIN)),
    ("j", Long(i64::MIN)),
    ("r", Ref(0xabc0)),
];

#[test]
fn every_type_as_field_static_and_element() {
    let mut heap = HeapBuilder::new();
    let class = heap.define("All", ClassSpec { fields: &EXTREMES, statics: &EXTREMES, ..ClassSpec::default() });
    heap.instance(class, &EXTREMES.map(|(_, value)| value));
    for (_, value) in EXTREMES {
        heap.array(&[value]);
    }
    let expected = [
        "boolean|||true|",
        "char|233|||",
        "float||-1.5||",
        "double||1e300||",
        "byte|-128|||",
        "short|-32768|||",
        "int|-2147483648|||",
        "long|-9223372036854775808|||",
        "object||||0xabc0",
    ];
    for table in ["fields", "static_fields", "array_elements"] {
        assert_eq!(
            rows(&heap, &format!("select type, long_value, double_value, boolean_value, ref_value from {table}")),
            expected
        );
    }
    assert_eq!(
        rows(&heap, r#"select z, c, f, d, b, s, i, j, r from "All""#),
        ["true|é|-1.5|1e300|-128|-32768|-2147483648|-9223372036854775808|0xabc0"]
    );
    let firsts = ["boolean", "char", "float", "double", "byte", "short", "int", "long", "object"]
        .map(|of| format!("(select elements[1] from {of}_arrays) as {of}s"));
    assert_eq!(
        rows(&heap, &format!("select {}", firsts.join(", "))),
        ["true|233|-1.5|1e300|-128|-32768|-2147483648|-9223372036854775808|0xabc0"]
    );
}

#[test]
fn a_long_array_is_read_in_windows() {
    let mut heap = HeapBuilder::new();
    heap.array(&[Int(5)]);
    heap.array(&(0..150_000).map(Int).collect::<Vec<_>>());
    assert_eq!(
        rows(&heap, "select count(*), count(*) filter (where idx = long_value) from array_elements"),
        ["150001|150000"]
    );
}

#[test]
fn compact_strings_in_both_byte_orders() {
    let mut heap = HeapBuilder::new();
    heap.string("Zürich");
    heap.string("日本𝄞");
    assert_eq!(
        rows(&heap, "select value, length, shallow_size, array_size from strings"),
        ["Zürich|6|24|24", "日本𝄞|4|24|24"]
    );

    let mut heap = HeapBuilder::new();
    heap.define("java/lang/StringUTF16", ClassSpec { statics: &[("HI_BYTE_SHIFT", Int(8))], ..ClassSpec::default() });
    let class = heap.class("java/lang/String", &[("value", NULL), ("coder", Byte(0))]);
    let array = heap.bytes(&[0xfe, 0xff, 0x65, 0xe5, 0xd8, 0x00]);
    heap.instance(class, &[Ref(array), Byte(1)]);
    heap.instance(class, &[NULL, Byte(0)]);
    assert_eq!(
        rows(&heap, "select value, length, value is null from strings"),
        ["\u{feff}日\u{fffd}|3|false", "||true"]
    );
}

#[test]
fn strings_that_share_a_char_array() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("java/lang/String", &[("count", Int(0)), ("offset", Int(0)), ("value", NULL)]);
    let array = heap.array(&"left 右".encode_utf16().map(Char).collect::<Vec<_>>());
    for (count, offset) in [(4, 0), (1, 5), (2, 5), (-1, 0)] {
        heap.instance(class, &[Int(count), Int(offset), Ref(array)]);
    }
    assert_eq!(rows(&heap, "select value, length from strings"), ["left|4", "右|1", "|", "|"]);
}
