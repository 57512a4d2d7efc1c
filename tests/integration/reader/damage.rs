//! Collections whose fields break their own rules.

use super::fixtures::{HEAP, answer, ask, hash_map_classes, saved, strings};
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, Id, NULL};

#[test]
fn a_loop_in_one_bucket_loses_and_repeats_no_entry() {
    let mut heap = HeapBuilder::new();
    let (map_class, node_class) = hash_map_classes(&mut heap);
    let [a, b, c] = strings(&mut heap, ["a", "b", "c"]);
    let first = heap.reserve();
    let second = heap.instance(node_class, &[b, b, Ref(first)]);
    heap.instance_at(first, node_class, &[a, a, Ref(second)]);
    let apart = heap.instance(node_class, &[c, c, NULL]);
    let table = heap.array(&[Ref(first), Ref(apart)]);
    let map = heap.instance(map_class, &[Ref(table), Int(3)]);
    let sandbox = saved(&heap);
    assert_eq!(answer(&sandbox, map, "read_object(r)"), r#"{"a":"a","b":"b","c":"c","$cut":"unreadable"}"#);
    let keys = sandbox.query(&[HEAP], "select to_string(key) from map_entries");
    assert_eq!(keys.assert_warns("java.util.HashMap is read in part").rows(), ["a", "b", "c"]);
}

#[test]
fn a_missing_array_or_a_wild_size_is_not_an_empty_list() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("java/util/ArrayList", &[("elementData", NULL), ("size", Int(0))]);
    let (missing, short) = (heap.reserve(), heap.array(&[NULL]));
    let fields = [(missing, 1), (short, i32::MAX), (short, -1), (0, 2)];
    let lists = fields.map(|(array, size)| heap.instance(class, &[Ref(array), Int(size)]));
    let sandbox = saved(&heap);
    for list in lists {
        assert_eq!(answer(&sandbox, list, "read_object(r)"), r#"[{"$cut":"unreadable"}]"#);
    }
}

#[test]
fn a_wrapper_of_itself_is_a_plain_object() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("java/util/Collections$UnmodifiableCollection", &[("c", NULL)]);
    let wrapper = heap.reserve();
    heap.instance_at(wrapper, class, &[Ref(wrapper)]);
    let cells = ask(&saved(&heap), wrapper, "size(r), read_object(r)").cells().concat();
    assert!(cells[0].is_empty() && cells[1].contains(r#""c":{"$ref""#), "{cells:?}");
}

#[test]
fn collections_that_are_wired_at_random_give_valid_json() {
    const CLASSES: [(&str, &[&str]); 12] = [
        ("java/util/HashMap", &["table", "size"]),
        ("java/util/TreeMap", &["root", "size"]),
        ("java/util/LinkedList", &["first", "size"]),
        ("java/util/HashSet", &["map"]),
        ("java/util/Properties", &["map", "defaults"]),
        ("java/util/ArrayList$SubList", &["root", "offset", "size"]),
        ("java/util/concurrent/ArrayBlockingQueue", &["items", "takeIndex", "count"]),
        ("java/util/concurrent/ConcurrentHashMap", &["table"]),
        ("java/util/concurrent/ConcurrentLinkedDeque", &["head"]),
        ("com/google/common/collect/ImmutableSortedMap", &["keySet", "valueList"]),
        ("Node", &["key", "value", "val", "item", "next", "prev", "left", "right"]),
        ("Forward", &["nextTable", "first"]),
    ];
    const NUMBERS: [&str; 4] = ["size", "offset", "takeIndex", "count"];
    let (mut heap, mut random) = (HeapBuilder::new(), fastrand::Rng::with_seed(3));
    let declared = |name: &&'static str| (*name, if NUMBERS.contains(name) { Int(0) } else { NULL });
    let classes = CLASSES.map(|(name, fields)| heap.class(name, &fields.iter().map(declared).collect::<Vec<_>>()));
    for _ in 0..300 {
        let instances: Vec<Id> = (0..8).map(|_| heap.reserve()).collect();
        let mut targets = [&instances[..], &[0, 0, heap.reserve()]].concat();
        for length in [1, 2, 4] {
            let elements: Vec<_> = (0..length).map(|_| Ref(*random.choice(&targets).unwrap())).collect();
            targets.push(heap.array(&elements));
        }
        for instance in instances {
            let class = random.usize(..CLASSES.len() + 6);
            let class = if class < CLASSES.len() { class } else { CLASSES.len() - 2 };
            let value = |name| match NUMBERS.contains(name) {
                true => Int(random.i32(-1..5)),
                false => Ref(*random.choice(&targets).unwrap()),
            };
            heap.instance_at(instance, classes[class], &CLASSES[class].1.iter().map(value).collect::<Vec<_>>());
        }
    }
    let query = "select read_object(address), size, capacity, map_get(address, address) from collections";
    let rows = saved(&heap).query(&[HEAP], query).cells();
    assert!(rows.len() > 500);
    for row in rows {
        assert!(serde_json::from_str::<serde_json::Value>(&row[0]).is_ok(), "{row:?}");
    }
}
