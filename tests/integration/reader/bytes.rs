//! Previewing, searching and saving byte arrays.

use super::fixtures::{HEAP, answer, ask, saved};
use crate::support::builder::{HeapBuilder, Value};

const CONTENT: &[u8] = b"\x00\xca\xfe\x80 token \xc3\xa9";

#[test]
fn an_array_is_found_previewed_and_saved() {
    let mut heap = HeapBuilder::new();
    heap.bytes(b"another");
    let array = heap.bytes(CONTENT);
    let sandbox = saved(&heap);
    for (token, offset) in [("'token'", 5), ("'é'", 11), ("x'cafe'", 1), ("decode('00ca', 'hex')", 0)] {
        let found = format!("find_bytes(address, {token})");
        let query = format!("select address, {found} from byte_arrays where {found} >= 0");
        assert_eq!(sandbox.rows(HEAP, &query), [format!("{array:#x}|{offset}")]);
    }
    assert_eq!(answer(&sandbox, array, "bytes(r, 1, 2), bytes(r, 11), bytes(r, 99, 1)"), "cafe|c3a9|");
    let save = format!("select bytes(object_at({array}))");
    assert_eq!(sandbox.run(&[HEAP, "--format", "binary", "-o", "saved", "-c", &save]).code, Some(0));
    assert_eq!(sandbox.read("saved"), CONTENT);
}

#[test]
fn what_has_no_bytes_is_not_said_to_lack_the_token() {
    let mut heap = HeapBuilder::new();
    heap.array(&[Value::Char(b'x'.into())]);
    heap.string("x");
    let plain = heap.instance(heap.object_class, &[]);
    let sandbox = saved(&heap);
    for (table, class) in [("char_arrays", "char[]"), ("strings", "java.lang.String")] {
        let query = format!("select address from {table} where find_bytes(address, 'x') >= 0");
        sandbox.query(&[HEAP], &query).assert_fails(1, &format!("the {class} at"));
    }
    sandbox.query(&[HEAP], &format!("select bytes(object_at({plain}))")).assert_fails(1, "is no byte[]");
}

#[test]
fn charsets_have_the_meaning_that_java_gives_them() {
    let mut heap = HeapBuilder::new();
    let array = heap.bytes(b"\x80\x41");
    let sandbox = saved(&heap);
    let decoded = |charset| answer(&sandbox, array, &format!("to_string(r, '{charset}')"));
    assert_eq!(
        ["UTF-8", "ISO-8859-1", "windows-1252", "UTF-16", "utf_16le"].map(decoded),
        ["\u{fffd}A", "\u{80}A", "€A", "\u{8041}", "\u{4180}"]
    );
    ask(&sandbox, array, "to_string(r, 'klingon')").assert_fails(1, "klingon is not a charset");
}
