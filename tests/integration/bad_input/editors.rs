//! Files as editors save them, and quotes as web pages have them.

use crate::support::builder::{HeapBuilder, NULL, Value};
use crate::support::{Outcome, Sandbox};

const SQL: &str = "-- Counts.\n-- @param least=1\n.set step=1\n/* Two\nlines. */\nselect used + $step as n -- one more\n\
                   from \"Bag\"\nwhere used > $least and items is not null;\n";
const OQL: &str = "// Counts.\n// @param least=1\nselect b.used + 1 as n // one more\nfrom Bag b\n\
                   where b.used > $least and b.items is not null;\n";
const TOML: &str = "# A list.\n[[collection]]\nclasses = [\n  \"Bag\",\n]\nkind = \"list\"\n\
                    shape.array = { at = \"items\", count = \"used\" }\n";

/// One `Bag`, with two of its three places used.
fn bag() -> Sandbox {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let (class, items) = (heap.class("Bag", &[("items", NULL), ("used", Value::Int(0))]), heap.array(&[NULL; 3]));
    let bag = heap.instance(class, &[Value::Ref(items), Value::Int(2)]);
    heap.root(bag);
    sandbox.write("dump", heap.finish());
    sandbox
}

fn run(sandbox: &Sandbox, arguments: &[&str]) -> Outcome {
    sandbox.run(&[&["dump", "--format", "csv"], arguments].concat())
}

fn size_with(sandbox: &Sandbox, descriptions: &str) -> Outcome {
    run(sandbox, &["--collections", sandbox.write("bag.toml", descriptions), "-c", r#"select size(this) from "Bag""#])
}

/// Each habit alone, then all at once.
fn as_saved(clean: &str, keywords: &[&str]) -> Vec<String> {
    let in_capitals =
        |text: &str| keywords.iter().fold(text.to_owned(), |text, word| text.replace(word, &word.to_uppercase()));
    let habits: [&dyn Fn(&str) -> String; 6] = [
        &in_capitals,
        &|text| format!("\n\n{}", text.replace('\n', "\n\n")),
        &|text| text.replace('\n', " \t\n"),
        &|text| text.replace('\n', "\r\n"),
        &|text| text.trim_end().trim_end_matches(';').into(),
        &|text| format!("\u{feff}{text}"),
    ];
    let all = habits.iter().fold(clean.to_owned(), |text, habit| habit(&text));
    habits.iter().map(|habit| habit(clean)).chain([clean.into(), all]).collect()
}

#[test]
fn scripts_mean_the_same_however_they_were_saved() {
    let sandbox = bag();
    let keywords = ["select", " as ", "from", "where", " and ", "is not null", "@param", ".set"];
    for (name, clean) in [("q.sql", SQL), ("q.oql", OQL)] {
        for text in as_saved(clean, &keywords) {
            assert_eq!(run(&sandbox, &["-f", sandbox.write(name, &text)]).assert_quiet().stdout, "n\n3\n", "{text:?}");
        }
    }
}

#[test]
fn descriptions_mean_the_same_however_they_were_saved() {
    let sandbox = bag();
    for text in as_saved(TOML, &["list", "collection", "classes", "kind", "shape.array", "count"]) {
        assert_eq!(size_with(&sandbox, &text).assert_quiet().rows(), ["2"], "{text:?}");
    }
}

#[test]
fn curly_quotes_are_named() {
    let sandbox = bag();
    for (quoted, quote) in [("“Bag”", '“'), ("‘Bag’", '‘'), ("„Bag“", '„'), ("\"Bag”", '”'), ("‘it's’", '‘')]
    {
        let (of_oql, of_others) = (format!("{quote} is a curly quote"), format!("curly quote {quote}"));
        run(&sandbox, &["-c", &format!("select * from {quoted}")]).assert_fails(1, &of_others);
        run(&sandbox, &["--oql", "-c", &format!("select * from {quoted}")]).assert_fails(1, &of_oql);
        size_with(&sandbox, &TOML.replace("\"Bag\"", quoted)).assert_fails(2, &of_others);
    }
    run(&sandbox, &["-v", "name=“Bag”", "-c", "select $name"]).assert_fails(2, "curly quote “");
    let script = sandbox.write("q.sql", "-- @param name=‘a bag’\nselect $name");
    run(&sandbox, &["-f", script]).assert_fails(2, "@param name: the value starts with a curly quote ‘");
}

#[test]
fn curly_quotes_within_text_and_comments_stay() {
    let sandbox = bag();
    assert_eq!(run(&sandbox, &["-v", "b='“b”'", "-c", "select '‘a’', $b -- “c”"]).rows(), ["‘a’|“b”"]);
    assert_eq!(run(&sandbox, &["--oql", "-c", "select \"‘a’\" from Bag // “c”"]).rows(), ["‘a’"]);
}

#[test]
fn a_backslash_before_a_quote_hides_no_dot_command() {
    let script = "select \"a\\\" as x from Bag;\n.sql select 2 as y";
    assert_eq!(run(&bag(), &["--oql", "-c", script]).assert_quiet().stdout, "x\na\\\ny\n2\n");
}
