//! Identity, depth and size in `read_object`.

use oopsql::{Address, ReadLimits, Session, Snapshot};
use serde_json::{Value as Json, json};

use super::fixtures::{HEAP, answer, hash_map_classes, saved, strings};
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, Id, NULL};

fn parsed(text: String) -> Json {
    serde_json::from_str(&text).unwrap()
}

fn hex(id: Id) -> String {
    format!("{id:#x}")
}

#[test]
fn cycles_and_missing_objects_are_marked() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("Pair", &[("left", NULL), ("right", NULL)]);
    let (pair, missing) = (heap.reserve(), heap.reserve());
    heap.instance_at(pair, class, &[Ref(pair), Ref(missing)]);
    let sandbox = saved(&heap);
    assert_eq!(
        parsed(answer(&sandbox, pair, "read_object(r)")),
        json!({"$class": "Pair", "$address": hex(pair), "left": {"$ref": hex(pair)}, "right": {"$missing": hex(missing)}})
    );
    assert_eq!(answer(&sandbox, pair, "to_string(r), size(r), bytes(r)"), format!("Pair@{pair:#x}||"));
    assert_eq!(answer(&sandbox, missing, "read_object(r), to_string(r), size(r)"), "||");
}

#[test]
fn a_deep_chain_is_cut_at_the_depth_and_needs_no_stack() {
    const LINKS: usize = 100_000;
    let mut heap = HeapBuilder::new();
    let class = heap.class("Link", &[("next", NULL)]);
    let head = (0..LINKS).fold(0, |next, _| heap.instance(class, &[Ref(next)]));
    let sandbox = saved(&heap);
    let usual = parsed(answer(&sandbox, head, "read_object(r)"));
    assert_eq!(usual.pointer(&format!("{}/$cut", "/next".repeat(8))), Some(&json!("depth")));
    assert_eq!(parsed(answer(&sandbox, head, "read_object(r, 1)"))["next"]["$cut"], "depth");
    let whole = answer(&sandbox, head, "read_object(r, 1000000)");
    assert!(whole.ends_with(&format!("\"next\":null{}", "}".repeat(LINKS))));
}

#[test]
fn every_size_limit_gives_valid_json_that_says_it_is_cut() {
    let mut heap = HeapBuilder::new();
    let (map_class, node_class) = hash_map_classes(&mut heap);
    let [key, long] = strings(&mut heap, ["key", &"long ".repeat(40)]);
    let numbers = heap.array(&[Int(7); 50]);
    let node = heap.instance(node_class, &[key, Ref(numbers), NULL]);
    let table = heap.array(&[Ref(node)]);
    let map = heap.instance(map_class, &[Ref(table), Int(1)]);
    let top = heap.array(&[Ref(map), long, NULL]);
    let whole = json!([{"key": vec![7; 50]}, "long ".repeat(40), null]);
    let limited = format!("select value, read_object(object_at({top}), 8, value) from range(400)");
    let rows = saved(&heap).query(&[HEAP], &limited).cells();
    for row in &rows {
        assert_ne!(parsed(row[1].clone()) == whole, row[1].contains(r#""$cut":"size""#), "{row:?}");
        assert!(row[1].len() < row[0].parse::<usize>().unwrap() + 200, "{row:?}");
    }
    assert_eq!(parsed(rows[399][1].clone()), whole);
}

#[test]
fn keys_that_an_object_cannot_hold_make_pairs() {
    for keys in [["same", "same"], ["$ref", "other"]] {
        let mut heap = HeapBuilder::new();
        let (map_class, node_class) = hash_map_classes(&mut heap);
        let nodes = strings(&mut heap, keys).map(|key| Ref(heap.instance(node_class, &[key, NULL, NULL])));
        let table = heap.array(&nodes);
        let map = heap.instance(map_class, &[Ref(table), Int(2)]);
        let pairs = keys.map(|key| json!({"key": key, "value": null}));
        assert_eq!(parsed(answer(&saved(&heap), map, "read_object(r)")), json!(pairs));
    }
}

#[test]
fn the_library_reads_objects() {
    let mut heap = HeapBuilder::new();
    let [text] = strings(&mut heap, ["日本"]);
    let inner = heap.array(&[Int(1)]);
    let outer = Address::new(heap.array(&[text, Ref(inner)])).unwrap();
    let sandbox = saved(&heap);
    let snapshot = Snapshot::open(sandbox.path(HEAP)).unwrap();
    assert_eq!(snapshot.read_object(outer, ReadLimits::default()).unwrap(), r#"["日本",[1]]"#);
    let mut limits = ReadLimits::default();
    limits.depth = 1;
    let shallow = snapshot.read_object(outer, limits).unwrap();
    assert_eq!(parsed(shallow)[1], json!({"$class": "int[]", "$address": hex(inner), "$cut": "depth"}));
}

#[tokio::test]
async fn the_library_gives_no_answer_from_an_overwritten_file() {
    let mut heap = HeapBuilder::new();
    let array = Address::new(heap.array(&[Int(1)])).unwrap();
    let sandbox = saved(&heap);
    let session = Session::new(Snapshot::open(sandbox.path(HEAP)).unwrap()).unwrap();
    let mut rows = session.sql("select elements from int_arrays").await.unwrap();
    let file = std::fs::File::options().write(true).open(sandbox.path(HEAP)).unwrap();
    file.set_modified(std::time::UNIX_EPOCH).unwrap();
    for error in [
        rows.next_batch().await.unwrap_err().to_string(),
        session.sql("select 1").await.unwrap_err().to_string(),
        session.snapshot().read_object(array, ReadLimits::default()).unwrap_err().to_string(),
    ] {
        assert!(error.contains("was overwritten"), "{error}");
    }
}
