//! Class names, ids and hierarchies.

use super::{ask, nodes, rows, with_nodes};
use crate::support::builder::Value::{Int, Long, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL};

#[test]
fn names_in_every_spelling() {
    let mut heap = HeapBuilder::new();
    for name in ["[[I", "[Ljava/util/Map$Entry;", "java.lang.String[]", "A$$Lambda$8+0x00007f01", "a/A$$Lambda/0x7f02"]
    {
        heap.class(name, &[]);
    }
    let modified = heap.class("replaced below", &[]);
    heap.load_class(modified, b"Zero\xC0\x80Clef\xED\xA0\xB4\xED\xB4\x9E");
    assert_eq!(
        rows(
            &heap,
            "select name, element_type from classes where depth = 1 and name <> 'java.lang.Class' order by address"
        ),
        [
            "int[][]|int[]",
            "java.util.Map$Entry[]|java.util.Map$Entry",
            "java.lang.String[]|java.lang.String",
            "A$$Lambda$8+0x00007f01|",
            "a.A$$Lambda.0x7f02|",
            "Zero\0Clef𝄞|"
        ]
    );
}

#[test]
fn repeated_loads_and_roots_without_classes_are_no_damage() {
    let mut heap = nodes(1);
    let array = heap.class("[LNode;", &[]);
    heap.load_class(array, "[LNode;");
    heap.load_class(0x9000, "Unloaded");
    heap.heap_record(0x05, &[Ref(0x9000)]);
    heap.heap_record(0x05, &[NULL]);
    assert_eq!(rows(&heap, "select name from classes where name in ('Node[]', 'Unloaded')"), ["Node[]"]);
    assert_eq!(rows(&heap, "select address, kind, class_name(address) from gc_roots"), ["0x9000|sticky_class|"]);
}

#[test]
fn ids_need_be_neither_aligned_nor_ordered_nor_close() {
    let scattered: Vec<u64> = (1..=200u64).map(|n| n.wrapping_mul(0x9E37_79B9_7F4A_7C15)).collect();
    for ids in [(1..=200).rev().collect(), scattered] {
        let mut heap = HeapBuilder::new();
        let class = heap.class("Node", &[("n", Int(0)), ("next", NULL)]);
        for (n, &id) in ids.iter().enumerate() {
            heap.instance_at(id, class, &[Int(n as i32), Ref(ids[(n + 1) % ids.len()])]);
        }
        assert_eq!(rows(&heap, r#"select count(*) from "Node" where next.n = (n + 1) % 200"#), ["200"]);
        assert_eq!(rows(&heap, &format!(r#"select n from "Node" where this = {:#x}"#, ids[7])), ["7"]);
    }
}

#[test]
fn a_dangling_reference_keeps_its_address() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("Node", &[("n", Int(0)), ("next", NULL)]);
    heap.instance(class, &[Int(1), Ref(0xdead0)]);
    assert_eq!(rows(&heap, r#"select next, next.n, class_name(next), shallow_size(next) from "Node""#), ["0xdead0|||"]);
}

#[test]
fn hidden_fields_and_names_that_differ_in_case() {
    let mut heap = HeapBuilder::new();
    let parent = heap.class("Base", &[("id", Int(0)), ("link", NULL)]);
    let child =
        heap.define("Child", ClassSpec { parent, fields: &[("id", Long(0)), ("ID", Int(0))], ..ClassSpec::default() });
    heap.instance(child, &[Long(1), Int(2), Int(3), NULL]);
    heap.heap.reverse();
    assert_eq!(rows(&heap, r#"select id, ID, "Base.id", this.id, this.ID from "Child""#), ["1|2|3|1|2"]);
    assert_eq!(rows(&heap, r#"select id from instanceof."Base""#), ["3"]);
    assert_eq!(
        rows(&heap, "select declared_in, name, long_value from fields where type <> 'object'"),
        ["Base|id|3", "Child|id|1", "Child|ID|2"]
    );
    assert_eq!(
        rows(&heap, "select depth, super_name, reference_slots, instance_slots from classes where name = 'Child'"),
        ["2|Base|1|8"]
    );
}

#[test]
fn one_name_in_several_loaders() {
    let mut heap = with_nodes(HeapBuilder::new(), 2);
    let loader = heap.instance(heap.object_class, &[]);
    let other = heap.define(
        "Node",
        ClassSpec { loader, fields: &[("extra", Int(0)), ("n", Int(0)), ("next", Long(0))], ..ClassSpec::default() },
    );
    heap.instance(other, &[Int(7), Int(8), Long(9)]);
    assert_eq!(
        rows(&heap, r#"select n, extra, next is null, "next:long" from "Node""#),
        ["1||true|", "2||false|", "8|7|true|9"]
    );
    assert_eq!(
        rows(&heap, "select instance_count, loader is null from classes where name = 'Node'"),
        ["2|true", "1|false"]
    );
}

#[test]
fn the_jvms_own_statics_are_not_the_users() {
    let mut heap = HeapBuilder::new();
    let lock = heap.array(&[Int(0)]);
    let statics = [
        ("<resolved_references>", Ref(lock)),
        ("<resolved_references>", NULL),
        ("<init_lock>", Ref(lock)),
        ("limit", Long(5)),
    ];
    heap.define("Config", ClassSpec { statics: &statics, ..ClassSpec::default() });
    assert_eq!(rows(&heap, "select class_name, name, long_value from static_fields"), ["Config|limit|5"]);
    assert_eq!(rows(&heap, "select name, is_static from class_fields"), ["limit|true"]);
}

#[test]
fn class_objects_and_plain_instances_of_class() {
    let mut heap = HeapBuilder::new();
    heap.instance(heap.object_class + 0x408, &[]);
    assert_eq!(
        rows(&heap, "select kind, count(*) from objects where class_name = 'java.lang.Class' group by 1 order by 1"),
        ["class|2", "instance|1"]
    );
    assert_eq!(rows(&heap, "select instance_count from classes where name = 'java.lang.Class'"), ["3"]);
}

#[test]
fn an_instance_without_a_class_is_counted() {
    let mut heap = HeapBuilder::new();
    heap.instance(0x77000, &[Int(1)]);
    let outcome = ask(heap.finish(), "select class_name from objects where kind = 'instance'");
    assert_eq!(outcome.assert_warns("class is missing").rows(), ["<unknown class 0x77000>"]);
}

#[test]
fn classes_whose_names_were_never_written() {
    let mut heap = nodes(2);
    heap.array(&[NULL]);
    heap.records.clear();
    let outcome =
        ask(heap.finish(), "select kind, count(*), max(class_name like '%>[]') from objects group by 1 order by 1");
    assert_eq!(
        outcome.assert_warns("lacks the names of 4").rows(),
        ["array|1|true", "class|4|false", "instance|2|false"]
    );
}
