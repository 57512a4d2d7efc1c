//! The saved queries that need no JVM, on built heaps and on the demo. `waste.rs` has the others.

use super::{assert_contains, assert_has, queries_of_one_snapshot, saved};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL, Value};
use crate::support::{DEMO, Sandbox};

const JAVA_FRAME: u8 = 0x03;
const FILE: &str = "a.hprof";

fn root_class(heap: &mut HeapBuilder, name: &str, statics: &[(&str, Value)]) {
    let class = heap.define(name, ClassSpec { statics, ..ClassSpec::default() });
    heap.root(class);
}

/// A rooted box (16 bytes) with an array (416) of 100 items (16), each with 1000 bytes (1016). Three items are garbage.
fn store() -> (Sandbox, Id) {
    let mut heap = HeapBuilder::new();
    let (item, holder) = (heap.class("shop/stock/Item", &[("data", NULL)]), heap.class("shop/Box", &[("items", NULL)]));
    let mut new_item = |_| {
        let data = heap.bytes(&[1; 1000]);
        Value::Ref(heap.instance(item, &[Value::Ref(data)]))
    };
    let items: Vec<Value> = (0..103).map(&mut new_item).collect();
    let array = heap.array(&items[..100]);
    let top = heap.instance(holder, &[Value::Ref(array)]);
    heap.root(top);
    let sandbox = Sandbox::new();
    sandbox.write(FILE, heap.finish());
    (sandbox, array)
}

#[test]
fn totals_by_class() {
    let (sandbox, _) = store();
    let rows = |name, columns| saved(&sandbox, &[FILE], name, columns);
    assert_eq!(
        rows("histogram", "class_name objects shallow_size")[..2],
        ["byte[]|103|104648", "shop.stock.Item|103|1648"]
    );
    assert_has(&rows("unreachable", "class_name objects shallow_size"), "byte[]|3|3048");
    assert_has(&rows("retained-by-class", "class_name retained_size"), "shop.stock.Item|103200");
    assert_eq!(rows("retained-by-package", "package objects")[..2], ["shop|2", "shop.stock|101"]);
    assert_has(&rows("class-model", "class_name depth instance_size reference_slots"), "shop.Box|1|16|1");
    // The box, its array, the items with their bytes, their three classes, `Object` and `Class`.
    assert_has(&rows("summary", "reachability objects"), "strong|207");
}

#[test]
fn who_retains_what() {
    let (sandbox, array) = store();
    let rows = |name, columns| saved(&sandbox, &[FILE], name, columns);
    assert_eq!(rows("top-retainers", "class_name shallow_size")[0], "shop.Box|16");
    assert_eq!(rows("leak-suspects", "holder entries entry_class"), ["shop.Box.items|100|shop.stock.Item"]);
    assert_contains(&rows("dominator-children", "class_name objects")[0], &["shop.Box|1"]);
    assert_has(&rows("dominator-tree", "depth field class_name"), "2|items|java.lang.Object[]");
    let below = saved(
        &sandbox,
        &[FILE, "-v", &format!("address={array:#x}")],
        "dominator-children",
        "class_name objects retained_size",
    );
    assert_eq!(below[0], "shop.stock.Item|100|103200");
    let paths = rows("who-holds", "objects shallow_size path");
    assert_eq!(paths.len(), 1);
    assert_contains(&paths[0], &["100|101600|", "shop.Box.items", "shop.stock.Item.data"]);
}

#[test]
fn a_field_is_blamed_though_a_local_points_into_its_chain() {
    let mut heap = HeapBuilder::new();
    let link = heap.class("Link", &[("next", NULL)]);
    let mut links = vec![heap.instance(link, &[NULL])];
    for at in 0..4999 {
        links.push(heap.instance(link, &[Value::Ref(links[at])]));
    }
    root_class(&mut heap, "Log", &[("newest", Value::Ref(links[4999]))]);
    let thread_class = heap.class("java/lang/Thread", &[]);
    let thread = heap.instance(thread_class, &[]);
    let serial = heap.thread(thread, &[(thread_class, "run", 1)]);
    heap.heap_record(JAVA_FRAME, &[Value::Ref(links[3000]), serial, Value::Int(0)]);
    let sandbox = Sandbox::new();
    let suspects =
        saved(&sandbox, &[sandbox.write(FILE, heap.finish())], "leak-suspects", "holder entries entry_class");
    assert_eq!(suspects, ["Log.newest|5000|Link"]);
}

#[test]
fn the_demo_has_its_leak_and_its_thread() {
    let sandbox = Sandbox::new();
    let rows = |name, columns| saved(&sandbox, &[DEMO], name, columns);
    assert_eq!(rows("leak-suspects", "holder entries entry_class")[0], "Library.receipts|1000|Library$Receipt");
    assert_has(&rows("threads", "name state daemon running"), "printer|TIMED_WAITING|true|java.lang.Thread.sleep");
    assert_has(&rows("thread-stacks", "name depth frame"), "printer|1|Library.print(Library.java:111)");
}

#[test]
fn all_run_on_the_demo() {
    let sandbox = Sandbox::new();
    for name in queries_of_one_snapshot(&sandbox) {
        let outcome = sandbox.run(&[DEMO, "--run", &name]);
        assert!(outcome.code == Some(0) && outcome.stderr.is_empty(), "{name}: {outcome:?}");
    }
}
