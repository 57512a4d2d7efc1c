//! Shapes that break recursive or quadratic algorithms.

use fastrand::Rng;

use super::{Dump, Pattern, holder_class, holding, links, reference_classes, rooted_class};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, Value};

const TEN_MILLION: u64 = 10_000_000;
const OLDEST: &str = r#"from "Link" where previous is null"#;

#[test]
fn a_chain_of_ten_million_objects() {
    let dump = Dump::new(links(TEN_MILLION, Pattern::Chain));
    let top = dump.rows("select retained_size from objects order by 1 desc limit 2");
    assert_eq!(top, [(16 * TEN_MILLION).to_string(), (16 * (TEN_MILLION - 1)).to_string()]);
}

#[test]
fn one_object_with_ten_million_referrers() {
    let dump = Dump::new(links(TEN_MILLION, Pattern::Star));
    let query = "select class_name(dominator(r)), retained_size(dominator(r)), array_length(inbounds(r)) \
                 from (select object_at(0x1000000) r)";
    assert_eq!(dump.rows(query), [format!("Link[]|{}|{TEN_MILLION}", 16 + 20 * TEN_MILLION)]);
}

#[test]
fn a_long_path_is_folded() {
    let dump = Dump::new(links(200_000, Pattern::Chain));
    let path = "[jni_global] Link.previous @0x130d3f0 -> (Link.previous) x 199998 -> Link @0x1000000";
    assert_eq!(dump.rows(&format!("select path_to_root(this) {OLDEST}")), [path]);
    assert_eq!(
        dump.rows(r#"select path_signature(this), count(*) from "Link" group by 1 order by 2 desc limit 1"#),
        ["[jni_global] Link.previous -> Link.previous -> Link|199998"]
    );
    assert_eq!(dump.rows("select total_retained_size from classes where name = 'Link'"), ["3200000"]);
}

#[test]
fn each_element_of_a_long_array_has_its_index() {
    let dump = Dump::new(links(100_000, Pattern::Star));
    let position = "(address_of(r) - 0x1000000) / 16";
    let on_paths =
        format!(r#"select count(*) from (select this r from "Link") where root_path(r)[1]['idx'] = {position}"#);
    assert_eq!(dump.rows(&on_paths), ["100000"]);
    let in_refs =
        format!("select count(*) from (select target r, idx from refs where kind = 'element') where idx = {position}");
    assert_eq!(dump.rows(&in_refs), ["100000"]);
    assert_eq!(dump.rows("select count(*) from refs where kind = 'class' and class_name(source) = 'Link[]'"), ["1"]);
}

/// Each leaf is first found at the end of the chain, and its dominator is at the start.
#[test]
fn many_objects_shared_by_both_ends_of_a_deep_chain() {
    const COUNT: usize = 100_000;
    let mut heap = HeapBuilder::new();
    let (leaf, pair) = (holder_class(&mut heap, "Leaf", &[]), holder_class(&mut heap, "Pair", &["first", "second"]));
    let leaves: Vec<_> = (0..COUNT).map(|_| Value::Ref(holding(&mut heap, leaf, &[]))).collect();
    let (deep, near) = (heap.array(&leaves), heap.array(&leaves));
    let chain = (0..COUNT).fold(deep, |next, _| holding(&mut heap, pair, &[next, 0]));
    let top = holding(&mut heap, pair, &[chain, near]);
    heap.root(top);
    let rows = Dump::new(heap.finish()).rows(r#"select dominator(this), count(*) from "Leaf" group by 1"#);
    assert_eq!(rows, [format!("{top:#x}|{COUNT}")]);
}

/// A rooted chain with one object of each of these classes, from the root down. Each class has one field.
fn chain(mut heap: HeapBuilder, classes: &[Id]) -> Dump {
    let first = classes.iter().rev().fold(0, |next, &class| holding(&mut heap, class, &[next]));
    heap.root(first);
    Dump::new(heap.finish())
}

const PATHS: &str = "from (select path_signature(address) signature, path_to_root(address) path \
                     from objects where kind = 'instance')";

#[test]
fn a_link_that_many_classes_inherit_is_one_step_of_a_signature() {
    let (mut heap, mut rng) = (HeapBuilder::new(), Rng::with_seed(1));
    let parent = holder_class(&mut heap, "Node", &["next"]);
    let kinds = ["A", "B", "C"].map(|name| rooted_class(&mut heap, name, ClassSpec { parent, ..ClassSpec::default() }));
    let classes: Vec<_> = kinds.into_iter().chain((0..5000).map(|_| kinds[rng.usize(..3)])).collect();
    let query = r#"select distinct path_signature(this) from "C""#;
    assert_eq!(chain(heap, &classes).rows(query), ["[jni_global] A.next -> B.next -> C"]);
}

#[test]
fn paths_along_a_chain_of_mixed_classes_do_not_grow_with_it() {
    for kinds in [10, 1000] {
        let (mut heap, mut rng) = (HeapBuilder::new(), Rng::with_seed(kinds as u64));
        let kinds: Vec<_> = (0..kinds).map(|nth| holder_class(&mut heap, &format!("K{nth}"), &["next"])).collect();
        let classes: Vec<_> = (0..3000).map(|_| kinds[rng.usize(..kinds.len())]).collect();
        let steps = |text: &str| format!("max(array_length(string_to_array({text}, ' -> ')))");
        let query = format!(
            "select {} <= 66, {} < 220, bool_or(path like '%(2800 more steps)%'), bool_and(signature not like '%... -> K%' \
             or signature like '%.next -> K%') {PATHS}",
            steps("signature"),
            steps("path")
        );
        assert_eq!(chain(heap, &classes).rows(&query), ["true|true|true|true"]);
    }
}

#[test]
fn the_repeats_in_each_long_path_add_up_to_its_length() {
    let mut heap = HeapBuilder::new();
    let [start, a, b, c] = ["Start", "A", "B", "C"].map(|name| holder_class(&mut heap, name, &["next"]));
    let classes: Vec<_> = [start].into_iter().chain([a, b, c].into_iter().cycle().take(900)).collect();
    let paths = chain(heap, &classes).rows(r#"select path_to_root(this) from "B" order by this desc"#);
    assert_eq!(paths.len(), 300);
    for (repeats, path) in paths.iter().enumerate().skip(4) {
        let steps: Vec<_> = path.split(" -> ").map(|step| step.split(" @").next().unwrap()).collect();
        let folded = format!("[jni_global] Start.next -> (A.next -> B.next -> C.next) x {repeats} -> A.next -> B");
        assert_eq!(steps.join(" -> "), folded);
    }
}

/// The two instances of each class share all that the classes before it have.
#[test]
fn the_groups_of_many_classes_hold_each_other() {
    const CLASSES: u64 = 20_000;
    let mut heap = HeapBuilder::new();
    let pair = holder_class(&mut heap, "Pair", &["first", "second"]);
    let outermost = (1..=CLASSES).fold(0, |inner, nth| {
        let class = holder_class(&mut heap, &format!("K{nth}"), &["inner"]);
        let twins = [(); 2].map(|()| holding(&mut heap, class, &[inner]));
        holding(&mut heap, pair, &twins)
    });
    heap.root(outermost);
    // A level has two instances of 16 bytes, and a pair of 24 that the level above frees.
    let query = "select count(*) from (select class_name, retained_set_size(address) bytes from objects \
                 where class_name like 'K%' group by 1) where bytes = 56 * cast(substr(class_name, 2) as bigint) - 24";
    let dump = Dump::new(heap.finish());
    assert_eq!(dump.rows(query), [CLASSES.to_string()]);
    let totals = "select sum(total_retained_size) from classes where name like 'K%'";
    assert_eq!(dump.rows(totals), [(1..=CLASSES).map(|nth| 56 * nth - 24).sum::<u64>().to_string()]);
}

#[test]
fn what_is_held_softly_from_both_ends_of_a_deep_chain_is_retained_by_its_start() {
    const COUNT: usize = 100_000;
    let mut heap = HeapBuilder::new();
    let [soft, ..] = reference_classes(&mut heap);
    let (link, pair) =
        (holder_class(&mut heap, "Link", &["next"]), holder_class(&mut heap, "Pair", &["first", "second"]));
    let cached = (0..COUNT).fold(0, |next, _| holding(&mut heap, link, &[next]));
    let [deep, near] = [(); 2].map(|()| holding(&mut heap, soft, &[cached]));
    let chain = (0..COUNT).fold(deep, |next, _| holding(&mut heap, link, &[next]));
    let top = holding(&mut heap, pair, &[chain, near]);
    heap.root(top);
    let query = format!("select dominator, retained_size, reachability from objects where address = {cached:#x}");
    assert_eq!(Dump::new(heap.finish()).rows(&query), [format!("{top:#x}|{}|soft", 16 * COUNT)]);
}
