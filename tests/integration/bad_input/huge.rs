//! Arrays of over 2 GiB in a dump of over 4 GiB. The file is sparse, and no query reads all of it.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use super::{Cap, cap, run_capped};
use crate::support::Sandbox;
use crate::support::builder::Value::{Byte, Int, Long, Ref};
use crate::support::builder::{END, HeapBuilder, Id, NULL, SEGMENT, Value, record};

const LONGS: Id = 1 << 32;
const BYTES: Id = 2 << 32;
const LONG_COUNT: i32 = 300_000_000;
const BYTE_COUNT: i32 = i32::MAX - 2;

/// A segment with one array, which is all zeros up to its last elements.
fn write_array(file: &mut File, heap: &HeapBuilder, (id, code, length): (Id, i8, i32), last: &[Value]) {
    let header = [vec![0x23], heap.encode(&[Ref(id), Int(0), Int(length), Byte(code)])].concat();
    let width = heap.encode(&last[..1]).len();
    let segment_length = (header.len() + length as usize * width) as u32;
    file.write_all(&[&[SEGMENT, 0, 0, 0, 0][..], &segment_length.to_be_bytes(), &header].concat()).unwrap();
    file.seek(SeekFrom::Current(((length as usize - last.len()) * width) as i64)).unwrap();
    file.write_all(&heap.encode(last)).unwrap();
}

/// After both arrays come a `Holder` of them, a string that has the bytes, and a map with many such keys.
fn huge_dump() -> Sandbox {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let string = heap.class("java/lang/String", &[("value", NULL), ("coder", Byte(0))]);
    let text = heap.instance(string, &[Ref(BYTES), Byte(0)]);
    let node = heap.class("java/util/HashMap$Node", &[("key", NULL), ("value", NULL), ("next", NULL)]);
    let nodes: Vec<_> = (0..1000).map(|_| Ref(heap.instance(node, &[Ref(text), NULL, NULL]))).collect();
    let (map, table) = (heap.class("java/util/HashMap", &[("table", NULL), ("size", Int(0))]), heap.array(&nodes));
    let map = heap.instance(map, &[Ref(table), Int(1000)]);
    let holder = heap.class("Holder", &[("longs", NULL), ("octets", NULL), ("label", NULL), ("lookup", NULL)]);
    let holder = heap.instance(holder, &[Ref(LONGS), Ref(BYTES), Ref(text), Ref(map)]);
    heap.root(holder);

    let mut file = File::create(sandbox.path("dump")).unwrap();
    file.write_all(&heap.head()).unwrap();
    write_array(&mut file, &heap, (LONGS, 11, LONG_COUNT), &[Long(-5), Long(i64::MAX)]);
    write_array(&mut file, &heap, (BYTES, 8, BYTE_COUNT), &b"end".map(|byte| Byte(byte as i8)));
    file.write_all(&[heap.segments(100).concat(), record(END, &[])].concat()).unwrap();
    assert!(file.metadata().unwrap().len() > 4 << 30);
    sandbox
}

#[test]
fn sizes_and_last_elements_are_right() {
    let sandbox = huge_dump();
    let rows = |language, query| run_capped(&sandbox, &["dump", language, "-c", query]).assert_quiet().rows();
    assert_eq!(
        rows("--sql", r#"select size(longs), retained_size(longs), size(octets), shallow_size(octets) from "Holder""#),
        ["300000000|2400000016|2147483645|2147483664"]
    );
    // The holder, the string, the map, its table with that class, and its nodes.
    let others = 32 + 24 + 24 + 4016 + 16 + 1000 * 24;
    assert_eq!(
        rows("--sql", "select class_name, retained_size from objects order by 2 desc limit 1"),
        [format!("Holder|{}", 2_400_000_016u64 + 2_147_483_664 + others)]
    );
    assert_eq!(rows("--sql", r#"select bytes(octets, 2147483641) from "Holder""#), ["00656e64"]);
    assert_eq!(
        rows(
            "--oql",
            "SELECT h.longs[299999997], h.longs[299999998], h.longs[299999999], h.octets[2147483644] FROM Holder h"
        ),
        [format!("0|-5|{}|100", i64::MAX)]
    );
}

#[test]
fn read_object_stops_at_its_limit() {
    let sandbox = huge_dump();
    for (call, limit) in [("longs", 16 << 20), ("label, 8, 1000000", 1_000_000), ("lookup, 8, 1000000", 1_000_000)] {
        let query = format!(r#"select length(j), right(j, 200) from (select read_object({call}) j from "Holder")"#);
        let row = run_capped(&sandbox, &["dump", "-c", &query]).cells().remove(0);
        assert!(row[0].parse::<u32>().unwrap() < limit + 200 && row[1].contains(r#""$cut":"size""#), "{row:?}");
    }
}

#[test]
fn much_of_an_array_is_saved_by_its_address() {
    let sandbox = huge_dump();
    let save = format!("select bytes(object_at({BYTES}), {})", BYTE_COUNT - 100_000_000);
    let mut command = sandbox.command(&["dump", "--threads", "2", "-o", "saved.bin", "-c", &save]);
    assert!(cap(&mut command, Cap::ProcessorSeconds(20)).status().unwrap().success());
    let saved = sandbox.read("saved.bin");
    assert_eq!((saved.len(), &saved[saved.len() - 4..]), (100_000_000, &b"\0end"[..]));
}
