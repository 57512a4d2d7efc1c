//! OQL sees live objects only, while SQL beside it shows what the file holds.

use super::expect_on;
use crate::support::Sandbox;
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL};

const DUMP: &str = "garbage.hprof";

/// A live node, a dead one that refers to it, and a dead subclass. It returns the dead node's address.
fn with_garbage() -> (Sandbox, u64) {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let loader_class = heap.class("java/lang/ClassLoader", &[]);
    let (loader, node) = (heap.instance(loader_class, &[]), heap.class("Node", &[("id", Int(0)), ("next", NULL)]));
    heap.define("Unloaded", ClassSpec { parent: node, loader, ..ClassSpec::default() });
    let live = heap.instance(node, &[Int(1), NULL]);
    let dead = heap.instance(node, &[Int(2), Ref(live)]);
    heap.root(live);
    sandbox.write(DUMP, heap.finish());
    (sandbox, dead)
}

#[test]
fn no_way_leads_to_garbage_unless_it_is_asked_for() {
    let (sandbox, _) = with_garbage();
    let cases = [
        ("SELECT n.id FROM Node n ORDER BY 1", "1", "1 2"),
        ("SELECT count(*) FROM Node", "1", "2"),
        (r#"SELECT count(*) FROM INSTANCEOF java.lang.Object o WHERE classof(o).@name = "Node""#, "1", "2"),
        ("SELECT inbounds(n).@length, count(referrers(n)) FROM Node n WHERE n.id = 1", "0|0", "1|1"),
        ("SELECT c.@numberOfObjects, c.@subclasses.@length FROM OBJECTS Node c", "1|0", "2|1"),
        ("SELECT count(*) FROM OBJECTS INSTANCEOF Node", "1", "2"),
    ];
    expect_on(&sandbox, &[DUMP], &cases.map(|(query, live, _)| (query, live)));
    expect_on(&sandbox, &[DUMP, "--all-objects"], &cases.map(|(query, _, all)| (query, all)));
}

#[test]
fn the_address_of_garbage_is_an_error() {
    let (sandbox, dead) = with_garbage();
    let queries = [
        format!("SELECT n.id FROM OBJECTS {dead:#x} n"),
        format!("SELECT {dead:#x}.id FROM OBJECTS Node"),
        format!("SELECT object_at({dead}).id FROM OBJECTS Node"),
        format!("SELECT n.id FROM OBJECTS (SELECT OBJECTS {dead}L FROM OBJECTS Node) n"),
    ];
    for query in &queries {
        sandbox.query(&[DUMP, "--oql"], query).assert_fails(1, "--all-objects");
        expect_on(&sandbox, &[DUMP, "--all-objects"], &[(query, "2")]);
    }
}

#[test]
fn sql_in_the_same_session_shows_all() {
    let script =
        ".oql SELECT count(*) AS n FROM Node\nselect count(*) as n from Node;\n.oql SELECT count(*) AS n FROM Node";
    assert_eq!(with_garbage().0.query(&[DUMP], script).stdout, "n\n1\nn\n2\nn\n1\n");
}
