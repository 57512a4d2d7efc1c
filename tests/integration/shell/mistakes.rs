//! A mistake in what a query is given is an error, and never an empty result.

use super::saved;
use crate::support::builder::HeapBuilder;
use crate::support::{DEMO, Sandbox};

#[test]
fn a_class_must_exist_but_may_be_written_short() {
    let sandbox = Sandbox::new();
    for class in ["class=Library$Receipt", "class=Library.Receipt", "class=Receipt"] {
        let counts = saved(&sandbox, &[DEMO, "-v", class], "who-holds", "objects");
        assert_eq!(counts.iter().map(|count| count.parse::<u32>().unwrap()).sum::<u32>(), 1000, "{class}");
    }
    let run = |name, parameter| sandbox.run(&[DEMO, "--run", name, "-v", parameter]);
    run("who-holds", "class=Library.Reciept").assert_fails(1, "did you mean Library$Receipt?");
    for name in ["histogram", "class-model", "retained-by-class"] {
        run(name, "pattern=Nope").assert_fails(1, "no class matches the pattern Nope");
    }
    run("histogram", "pattern=Library$Receipt").assert_fails(1, r"write \$");
}

#[test]
fn an_address_must_be_that_of_a_live_object() {
    let mut heap = HeapBuilder::new();
    let dead = heap.bytes(b"dead");
    heap.root(heap.object_class);
    let sandbox = Sandbox::new();
    let file = sandbox.write("a", heap.finish());
    let run = |address: &str| sandbox.run(&[file, "--run", "dominator-children", "-v", &format!("address={address}")]);
    run("0x18").assert_fails(1, "there is no object at 0x18");
    run(&format!("{dead:#x}")).assert_fails(1, "is garbage");
    run("f00").assert_fails(1, "error: ");
}

#[test]
fn a_named_object_must_be_of_the_right_kind() {
    const MAP: &str = "static_field('Library', 'members')";
    let sandbox = Sandbox::new();
    let fails = |query: String, complaint| sandbox.query(&[DEMO], &query).assert_fails(1, complaint);
    fails(format!("select * from collection_elements where collection = {MAP}"), "map_entries");
    fails(format!("select * from collection_elements where collection = {MAP}.table"), "array_elements");
    fails(format!("select * from map_entries where map = map_get({MAP}, 'member-3').loans"), "collection_elements");
    fails(format!("select count(*) from map_entries where map = map_get({MAP}, 'member-3')"), "no known map");
    let loans = "(select loans from Library.Member where id = 3)";
    fails(format!("select count(*) from map_entries e where e.map = {loans}"), "collection_elements");
    fails(format!("select * from array_elements where {loans} = address and idx = 0"), "is no array");
    assert_eq!(
        sandbox.rows(DEMO, &format!("select count(*) from collection_elements where collection = {loans}")),
        ["2"]
    );
    fails("select * from map_entries where map = 0x18".into(), "there is no object at 0x18");
    fails(format!("select map_get({MAP}.table, 1)"), "no known map");
    fails(format!("select items(map_get({MAP}, 'member-3'))"), "no object array or known collection");
}
