//! The collections and buffers that only Android has.

use super::fixtures::{answer, saved, strings};
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, NULL};

#[test]
fn guavas_maps_keep_keys_and_values_in_one_array() {
    let mut heap = HeapBuilder::new();
    let texts = strings(&mut heap, ["a", "1", "b", "2"]);
    let array = Ref(heap.array(&[&texts[..], &[NULL, NULL]].concat()));
    let mut cases = Vec::new();
    for (class, side, offset, json) in [
        ("Map", "unused", 0, r#"{"a":"1","b":"2"}"#),
        ("BiMap", "keyOffset", 0, r#"{"a":"1","b":"2"}"#),
        ("BiMap", "keyOffset", 1, r#"{"1":"a","2":"b"}"#),
        ("Map$KeysOrValuesAsList", "offset", 0, r#"["a","b"]"#),
        ("Map$KeysOrValuesAsList", "offset", 1, r#"["1","2"]"#),
    ] {
        let fields = [("alternatingKeysAndValues", NULL), ("size", Int(0)), (side, Int(0))];
        let class = heap.class(&format!("com/google/common/collect/RegularImmutable{class}"), &fields);
        cases.push((heap.instance(class, &[array, Int(2), Int(offset)]), json));
    }
    let sandbox = saved(&heap);
    for (collection, json) in cases {
        assert_eq!(answer(&sandbox, collection, "size(r), read_object(r)"), format!("2|{json}"));
    }
}

#[test]
fn a_buffer_has_a_backing_array() {
    let mut heap = HeapBuilder::new();
    let fields = [("backingArray", NULL), ("arrayOffset", Int(0)), ("limit", Int(0))];
    let (class, array) = (heap.class("java/nio/ByteArrayBuffer", &fields), heap.bytes(b"the middle part"));
    let buffer = heap.instance(class, &[Ref(array), Int(4), Int(6)]);
    assert_eq!(answer(&saved(&heap), buffer, "to_string(r, 'utf-8')"), "middle");
}
