//! The descriptions of collections that users add.

use super::fixtures::{ask, ask_with, saved, strings};
use crate::support::Sandbox;
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL};

const BAG: &str = r#"
[[collection]]
classes = ["com.example.Bag"]
kind = "list"
shape.array = { at = "items", count = "used" }
"#;

/// An instance of a subclass of `Bag`, with two of its three places used.
fn bag() -> (Sandbox, Id) {
    let mut heap = HeapBuilder::new();
    let parent = heap.class("com/example/Bag", &[("items", NULL), ("used", Int(0))]);
    let class = heap.define("com/example/Sack", ClassSpec { parent, ..ClassSpec::default() });
    let texts = strings(&mut heap, ["a", "b", "stale"]);
    let items = heap.array(&texts);
    let bag = heap.instance(class, &[Ref(items), Int(2)]);
    (saved(&heap), bag)
}

#[test]
fn a_flag_or_the_configuration_adds_a_collection() {
    let (sandbox, bag) = bag();
    let columns = "size(r), read_object(r)";
    assert!(ask(&sandbox, bag, columns).rows()[0].starts_with(r#"|{"$class":"com.example.Sack""#));
    let file = sandbox.write("bag.toml", format!("\u{feff}{}", BAG.replace('\n', "\r\n")));
    assert_eq!(ask_with(&sandbox, &["--collections", file], bag, columns).assert_quiet().rows(), [r#"2|["a","b"]"#]);
    sandbox.write("home/.config/oopsql/collections.toml", BAG);
    assert_eq!(ask(&sandbox, bag, columns).rows(), [r#"2|["a","b"]"#]);
    let file = sandbox.write("whole.toml", BAG.replace(r#", count = "used""#, ""));
    assert_eq!(ask_with(&sandbox, &["--collections", file], bag, "size(r)").rows(), ["3"]);
}

#[test]
fn a_description_that_does_not_fit_is_reported() {
    let (sandbox, bag) = bag();
    let file = sandbox.write("bag.toml", BAG.replace("items", "itmes"));
    let outcome = ask_with(&sandbox, &["--collections", file], bag, "size(r) is null");
    assert_eq!(outcome.assert_warns("no field for the path \"itmes\"").rows(), ["true"]);
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let (sandbox, bag) = bag();
    let refusal = |file| ask_with(&sandbox, &["--collections", file], bag, "1");
    refusal("absent.toml").assert_fails(2, "absent.toml");
    for (right, wrong, complaint) in [
        ("count", "cuont", "unknown field `cuont`"),
        ("shape.array", "shape.ring", "unknown variant `ring`"),
        ("\"items\"", "\"items.\"", "is not a path"),
        ("\"list\"", "\"map\"", "com.example.Bag is a map, so it needs a key and a value"),
        ("kind = \"list\"", "", "needs a kind"),
        ("}", "", "line 5"),
    ] {
        refusal(sandbox.write("bad.toml", BAG.replace(right, wrong))).assert_fails(2, complaint);
    }
}
