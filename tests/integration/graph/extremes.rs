//! Shapes that break recursive or quadratic algorithms.

use super::{Dump, Pattern, holder_class, holding, links};
use crate::support::builder::{HeapBuilder, Value};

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
