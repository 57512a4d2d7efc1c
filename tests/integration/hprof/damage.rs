//! Files that are empty, foreign or damaged.

use super::{NODES, ask, nodes};
use crate::support::Sandbox;
use crate::support::builder::{ClassSpec, END, SEGMENT, Value, record};

#[test]
fn empty_foreign_and_missing() {
    ask("", NODES).assert_fails(3, "empty");
    ask("<html>\x1b[2J", NODES).assert_fails(3, r#"at offset 0 it has "<html>\x1b[2J""#);
    ask("JAVA PROFILE 1.0.2\0\0\0", NODES).assert_fails(3, "offset 21: the file ends within the HPROF header");
    ask("JAVA PROFILE 9.9.9\0\0\0\0\x0812345678", NODES).assert_fails(3, "unknown HPROF version");
    ask("JAVA PROFILE 1.0.2\0\0\0\0\x0712345678", NODES).assert_fails(3, "ids of 7 bytes");
    ask("JAVA PROFILE 1.0.2\0\0\0\0\x0812345678", NODES).assert_fails(3, "before any class or object");
    Sandbox::new().query(&["absent"], NODES).assert_fails(3, "absent: cannot open it");
}

#[test]
fn damage_is_named_with_its_offset() {
    let heap = nodes(10);
    let body = heap.heap.concat();
    let offset = heap.head().len() + 9 + body.len();
    let array = |length, element| {
        [vec![0x23], heap.encode(&[Value::Ref(8), Value::Int(0), Value::Int(length), Value::Byte(element)])].concat()
    };
    for (bad, complaint) in [
        (vec![0x55], "unknown heap record kind 0x55"),
        (array(0, 3), "unknown value type 3"),
        (array(-1, 11), "a heap record runs past the end of its segment"),
    ] {
        let dump = [heap.head(), record(SEGMENT, &[&body[..], &bad].concat()), record(END, &[])].concat();
        ask(dump, NODES).assert_fails(3, &format!("damaged at offset {offset}: {complaint}"));
    }
}

#[test]
fn a_class_that_extends_itself() {
    let mut heap = nodes(1);
    heap.define("Ouroboros", ClassSpec { parent: heap.next_address, ..ClassSpec::default() });
    ask(heap.finish(), NODES).assert_fails(3, "the superclasses of Ouroboros form a cycle");
}

#[test]
fn an_instance_that_does_not_match_its_class_has_no_values() {
    let mut heap = nodes(0);
    let class = heap.class("Pair", &[("a", Value::Int(0)), ("b", Value::Int(0))]);
    heap.instance(class, &[Value::Int(1), Value::Int(2)]);
    heap.instance(class, &[Value::Int(3)]);
    assert_eq!(ask(heap.finish(), r#"select a, b from "Pair""#).assert_warns("unreadable").rows(), ["1|2", "|"]);
}

#[test]
fn any_cut_or_corruption_gives_an_answer_or_a_clear_refusal() {
    const QUERY: &str = "select count(*), sum(shallow_size), max(retained_size) from objects; select count(long_value) from fields; \
                         select count(value) from strings; select * from threads; select count(*) from array_elements";
    let mut heap = nodes(20);
    let text = heap.string("text");
    let array = heap.array(&[Value::Ref(text)]);
    heap.thread(array, &[(heap.object_class, "wait", 1)]);
    let dump = heap.finish();
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..120 {
        let mut changed = dump.clone();
        if round % 4 == 0 {
            changed.truncate(random.usize(..dump.len()));
        } else {
            (0..3)
                .for_each(|_| changed[random.usize(..dump.len())] = *random.choice(&[0, 1, 0x21, 0x7f, 0xff]).unwrap());
        }
        let outcome = ask(changed, QUERY);
        assert!(matches!(outcome.code, Some(0 | 3)), "round {round}: {outcome:?}");
        assert!(round % 4 != 0 || !outcome.stderr.is_empty(), "round {round}: a cut went unnoticed");
    }
}
