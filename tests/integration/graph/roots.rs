//! Implied references, and roots that a dump lacks.

use super::{Dump, holder_class, holding, reference_classes, rooted_class};
use crate::support::builder::{ClassSpec, HeapBuilder, Value};

#[test]
fn an_instance_keeps_its_class_and_loader_alive() {
    let mut heap = HeapBuilder::new();
    let loader_class = holder_class(&mut heap, "Loader", &[]);
    let [loader, idle_loader] = [(); 2].map(|()| holding(&mut heap, loader_class, &[]));
    let parent = heap.define("Base", ClassSpec { loader, ..ClassSpec::default() });
    let plugin = heap.define("Plugin", ClassSpec { parent, ..ClassSpec::default() });
    heap.define("Unused", ClassSpec { loader: idle_loader, ..ClassSpec::default() });
    let instance = holding(&mut heap, plugin, &[]);
    heap.root(instance);
    heap.root(0xdead0);
    let dump = Dump::new(heap.finish());

    let path = "[jni_global] Plugin.<class> -> class Plugin.<super> -> class Base.<loader> -> Loader";
    assert_eq!(dump.rows(r#"select path_signature(this) from "Loader" order by this"#), [path, ""]);
    assert_eq!(dump.rows(&format!("select unnest(inbounds(object_at({plugin:#x})))")), [format!("{instance:#x}")]);
    let loaders = "select count(*) from refs where kind = 'loader'";
    assert_eq!([dump.rows(loaders), dump.ask(&["--live"], loaders).rows()], [["2"], ["1"]]);
    let listed = "select name from classes where name in ('Base', 'Unused')";
    assert_eq!(dump.ask(&["--live"], listed).rows(), ["Base"]);
}

#[test]
fn without_sticky_classes_those_of_the_boot_loader_are_roots() {
    let mut heap = HeapBuilder::new();
    let [kept, lost, loader] = [(); 3].map(|()| heap.bytes(&[0]));
    heap.define("Boot", ClassSpec { statics: &[("data", Value::Ref(kept))], ..ClassSpec::default() });
    heap.define("App", ClassSpec { loader, statics: &[("data", Value::Ref(lost))], ..ClassSpec::default() });
    heap.root(loader);
    let rows = Dump::new(heap.finish()).rows("select reachable from objects where kind = 'array' order by address");
    assert_eq!(rows, ["true", "false", "true"]);
}

#[test]
fn a_dump_cut_off_before_its_roots_gets_inferred_ones() {
    let mut heap = HeapBuilder::new();
    let node = heap.class("Node", &[("next", Value::Ref(0)), ("other", Value::Ref(0))]);
    let leak = (0..1000).fold(0, |next, _| holding(&mut heap, node, &[next, 0]));
    let loader = holding(&mut heap, node, &[0, 0]);
    heap.define("Holder", ClassSpec { loader, statics: &[("leak", Value::Ref(leak))], ..ClassSpec::default() });
    let inner = holding(&mut heap, node, &[0, 0]);
    let orphan = holding(&mut heap, node, &[inner, 0]);
    // A cycle that only a later cycle leads to.
    let [a, b, c, d] = [(); 4].map(|()| heap.reserve());
    for (at, next, other) in [(a, b, 0), (b, a, 0), (c, d, 0), (d, c, b)] {
        heap.instance_at(at, node, &[Value::Ref(next), Value::Ref(other)]);
    }
    let dump = Dump::new([heap.head(), heap.segments(100).concat()].concat());

    let roots = dump.ask(&[], "select address, kind from gc_roots where class_name(address) = 'Node' order by 1");
    assert_eq!(roots.rows(), [format!("{orphan:#x}|inferred"), format!("{c:#x}|inferred")]);
    for _ in ["built", "from the index"] {
        let top = "select path_signature(address), retained_size from objects where kind = 'instance' order by 2 desc limit 1";
        assert_eq!(
            dump.ask(&[], top).assert_warns("roots are inferred").rows(),
            ["[inferred] class Holder.leak -> Node|24000"]
        );
    }
    assert_eq!(dump.ask(&[], "select count(*) from objects where not reachable").rows(), ["0"]);
}

/// The holder of the items is lost, and an unrelated class is the largest single thing that is left.
fn cut_off_items() -> Dump {
    let mut heap = HeapBuilder::new();
    let (item, table) = (heap.class("Item", &[]), heap.bytes(&[0; 300]));
    heap.define("Unrelated", ClassSpec { statics: &[("table", Value::Ref(table))], ..ClassSpec::default() });
    (0..30_000).for_each(|_| _ = holding(&mut heap, item, &[]));
    Dump::new([heap.head(), heap.segments(1000).concat()].concat())
}

#[test]
fn a_holder_in_a_cut_off_dump_has_the_path_of_its_entries() {
    let query = "select entries, entry_class, class_name(container), split_part(path, ' @', 1) from holders \
                 order by held_bytes desc limit 1";
    assert_eq!(cut_off_items().ask(&[], query).rows(), ["30000|Item|Item|[inferred] Item"]);
}

#[test]
fn each_query_on_the_sizes_of_a_cut_off_dump_is_told_that_they_are_estimates() {
    let sizes = "select max(retained_size) from objects; select 1; select max(retained_size) from objects; \
                 select max(total_retained_size) from classes; select max(held_bytes) from holders";
    let outcome = cut_off_items().ask(&[], sizes);
    assert_eq!(outcome.stderr.matches("retained sizes are estimates").count(), 4, "{outcome:?}");
}

#[test]
fn what_may_be_garbage_takes_nothing_from_a_known_holder() {
    let mut heap = HeapBuilder::new();
    let [_, weak, ..] = reference_classes(&mut heap);
    let pair = holder_class(&mut heap, "Pair", &["first", "second"]);
    let [shared, private] = [(); 2].map(|()| holding(&mut heap, pair, &[0, 0]));
    let known = holding(&mut heap, pair, &[shared, 0]);
    let (list, watcher) = (holding(&mut heap, pair, &[shared, private]), holding(&mut heap, weak, &[private]));
    heap.root(known);
    let dump = Dump::new([heap.head(), heap.segments(1000).concat()].concat());
    let query = format!(
        "select retained_size, reachability, reachable, known_live(address), retained_set_size(address) over () \
         from objects where address in ({known:#x}, {list:#x}, {watcher:#x}) order by address"
    );
    let rows = ["48|strong|true|true|112", "48|unknown|true|false|112", "16|unknown|true|false|112"];
    assert_eq!(dump.ask(&["--live"], &query).rows(), rows);
    let as_mat =
        dump.ask(&["--retention", "mat"], "select count(*) from objects where reachable and kind = 'instance'");
    assert_eq!(as_mat.assert_warns("look unreachable").rows(), ["2"]);
}

#[test]
fn a_reference_to_a_missing_object_is_listed_but_leads_nowhere() {
    let mut heap = HeapBuilder::new();
    let class =
        rooted_class(&mut heap, "Box", ClassSpec { fields: &[("content", Value::Ref(0))], ..ClassSpec::default() });
    let object = holding(&mut heap, class, &[0xdead0]);
    heap.root(object);
    let dump = Dump::new(heap.finish());
    assert_eq!(dump.rows("select target from refs where name = 'content'"), ["0xdead0"]);
    assert_eq!(
        dump.rows(r#"select unnest(outbounds(this)), retained_size(this) from "Box""#),
        [format!("{class:#x}|16")]
    );
}
