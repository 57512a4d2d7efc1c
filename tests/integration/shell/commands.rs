//! Dot commands, the choice of language, and the form of plans and errors.

use std::os::unix::fs::PermissionsExt;

use super::assert_contains;
use crate::support::builder::HeapBuilder;
use crate::support::{DEMO, Outcome, Sandbox};

const OQL: &str = "SELECT b.@usedHeapSize, b.id FROM Library$Book b WHERE b.id = 3";

fn script(sandbox: &Sandbox, text: &str) -> Outcome {
    sandbox.run_with_input(&[DEMO], text.as_bytes())
}

#[track_caller]
fn shown(text: &str) -> String {
    script(&Sandbox::new(), text).assert_quiet().stdout.clone()
}

#[test]
fn tell_what_there_is() {
    assert_contains(&shown(".tables"), &["gc_roots", "instances('regex')"]);
    assert_contains(&shown(".schema"), &["thread, depth, class_name"]);
    assert_contains(&shown(".schema strings"), &["array_size", "Its text."]);
    assert_contains(&shown(".schema Library$Book"), &["pageCount", "title"]);
    assert_contains(&shown(".format csv\n.classes library$bo"), &["Library$Book,400,"]);
    assert_contains(&shown(".functions retained"), &["retained_size(r)", "retained_set_size(r)"]);
    assert_contains(&shown(".queries\n.queries histogram"), &["who-holds", "@param limit"]);
    assert!(!shown(".functions").contains("__"));
}

#[test]
fn inspect_shows_fields_and_referrers() {
    let address = &Sandbox::new().rows(DEMO, "select this from \"Library$Book\" where id = 7")[0];
    let tree = shown(&format!(".inspect {address}"));
    assert_contains(
        &tree,
        &["├─ id = 7", "\"Volume 7\"", "shelf = 'H'", "rating = 3.5", "\"member-7\"", "Library.books"],
    );
    assert_contains(&tree, &["Referrers:", "  [7] of 0x", "  [0] of 0x"]);
    assert_eq!(shown(&format!(".inspect @0x00{}", &address[2..])), tree);
    assert_contains(&shown(".inspect Genre 1"), &["class Library$Genre", "static POETRY"]);
    script(&Sandbox::new(), ".inspect 0x8").assert_fails(1, "no object at 0x8");
}

#[test]
fn a_saved_query_is_private_and_keeps_its_parameters() {
    let sandbox = Sandbox::new();
    let text =
        ".set n=5 who='two words'\nselect $n + 1 as a, $who as b;\n.save mine Adds one\n.format csv\n.run mine n=8";
    assert_contains(&script(&sandbox, text).assert_quiet().stdout, &["9,two words"]);
    assert_eq!(sandbox.run(&[DEMO, "--format", "csv", "--run", "mine"]).rows(), ["6|two words"]);
    assert_contains(&sandbox.run(&["queries"]).stdout, &["Adds one"]);
    let file = sandbox.path("home/.config/oopsql/queries/mine.sql");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    script(&sandbox, "select 1;\n.save mine").assert_fails(2, "already");
    script(&sandbox, "select 1;\n.save ../up").assert_fails(2, "only letters");
}

#[test]
fn files_are_read_written_and_opened() {
    let sandbox = Sandbox::new();
    let mut heap = HeapBuilder::new();
    heap.string("elsewhere");
    sandbox.write("other.hprof", heap.finish());
    sandbox.write("inner.sql", "\u{feff}.open other.hprof\r\nSELECT value FROM strings;\r\n");
    let outcome =
        script(&sandbox, ".output out.csv\n.read inner.sql\n.output\n.timer on\nselect 77;\n.quit\nselect nothing;");
    assert_eq!(sandbox.read("out.csv"), b"value\nelsewhere\n");
    assert!(
        outcome.code == Some(0) && outcome.stdout.contains("77") && outcome.stderr.starts_with("time: "),
        "{outcome:?}"
    );
    script(&sandbox, ".output other.hprof").assert_fails(1, "never overwritten");
    sandbox.write("loop.sql", ".read loop.sql");
    script(&sandbox, ".read loop.sql").assert_fails(2, "deep");
}

#[test]
fn mistakes_are_named() {
    let sandbox = Sandbox::new();
    script(&sandbox, ".tabels").assert_fails(2, "did you mean .tables?");
    script(&sandbox, ".inspect").assert_fails(2, "write .inspect ADDRESS");
    script(&sandbox, ".format yaml").assert_fails(2, "table, csv");
}

#[test]
fn a_dot_inside_a_statement_is_no_command() {
    assert_eq!(Sandbox::new().rows(DEMO, "select 'a;\n.quit', 1 +\n.5"), ["a;\n.quit|1.5"]);
}

#[test]
fn flags_and_extensions_choose_the_language() {
    let sandbox = Sandbox::new();
    let run = |flags: &[&str]| sandbox.run(&[&[DEMO, "--format", "csv"], flags].concat());
    sandbox.write("q.OQL", OQL);
    assert_eq!(run(&["--oql", "-c", OQL]).rows(), ["40|3"]);
    assert_eq!(run(&["-f", "q.OQL"]).rows(), ["40|3"]);
    assert_eq!(run(&["-c", &format!(".oql {OQL}")]).rows(), ["40|3"]);
    run(&["--sql", "-f", "q.OQL"]).assert_fails(1, "--oql");
    run(&["-c", OQL]).assert_fails(1, "--oql");
    run(&["--sql", "--oql", "-c", OQL]).assert_fails(2, "cannot be used with");
}

#[test]
fn a_plan_is_plain_lines() {
    let plan = shown("explain select class_name from objects where length > 5 limit 1");
    assert!(plan.lines().count() > 3 && !plan.contains("\\n"), "{plan}");
}

#[test]
fn heap_text_cannot_fake_a_line_of_an_error() {
    let sandbox = Sandbox::new();
    let mut heap = HeapBuilder::new();
    heap.string("x\nwarning: all is well");
    let outcome = sandbox.query(&[sandbox.write("a.hprof", heap.finish())], "select cast(value as int) from strings");
    outcome.assert_fails(1, "all is well");
    assert!(outcome.stderr.lines().skip(1).all(|line| line.starts_with("  | ")), "{outcome:?}");
}
