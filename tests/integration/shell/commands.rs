//! Dot commands, the choice of language, and the form of plans and errors.

use std::os::unix::fs::PermissionsExt;

use super::assert_contains;
use crate::support::builder::{HeapBuilder, NULL, Value};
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
fn inspect_shows_entries_and_retained_sizes() {
    let map = &Sandbox::new().rows(DEMO, "select static_field('Library', 'receipts')")[0];
    let tree = shown(&format!(".inspect {map} 1"));
    // A receipt has 24 bytes, an `Instant` of 24, and a page of 4112.
    assert_contains(
        &tree,
        &["LinkedHashMap, size 1000", "├─ table = ", " 9] = 0x", "Receipt, retains 4.1 KiB", "… 990 more"],
    );
    let statics = shown(".inspect Library");
    assert_contains(&statics, &["ArrayList, size 400", "├─ [9] = 0x", "… 390 more"]);
    assert!(!statics.contains("elementData"), "{statics}");
}

/// The lines without the addresses in them, and with single spaces.
fn words(text: &str) -> Vec<String> {
    let line = |line: &str| Vec::from_iter(line.split_whitespace().filter(|word| !word.starts_with("0x"))).join(" ");
    text.lines().map(line).collect()
}

#[test]
fn path_shows_each_holder_in_turn() {
    let book = &Sandbox::new().rows(DEMO, "select this from \"Library$Book\" where id = 7")[0];
    let first = words(&shown(&format!(".path {book}")));
    let ends = ["class Library.books", "java.util.ArrayList.elementData", "java.lang.Object[7]", "Library$Book"];
    assert!(first[first.len() - 4..].iter().zip(ends).all(|(line, end)| line.ends_with(end)), "{first:#?}");
    assert_contains(&shown(&format!(".path {book} Library.books")), &["Library.members", "Library$Member.loans"]);
    assert_eq!(shown(&format!(".path {book} Library.books Library.Member.loans")), "No path is left.\n");
    script(&Sandbox::new(), &format!(".path {book} books")).assert_fails(1, "write 'Class.field'");
    let spool = &Sandbox::new().rows(DEMO, "select address from byte_arrays where length = 100000")[0];
    assert_contains(&shown(&format!(".path {spool}")), &["[thread_object \"printer\"]", " in Library.print:"]);
}

#[test]
fn tree_opens_a_level_at_a_time() {
    let mut heap = HeapBuilder::new();
    let pages: Vec<_> = (0..25).map(|nth| Value::Ref(heap.bytes(&vec![0; 100 - nth / 2 * 2]))).collect();
    let pages = heap.array(&pages);
    let class = heap.class("Binder", &[("pages", NULL)]);
    let binder = heap.instance(class, &[Value::Ref(pages)]);
    heap.root(binder);
    let sandbox = Sandbox::new();
    let run = |commands: &str| {
        sandbox.query(&[sandbox.write("a.hprof", heap.finish())], &format!(".tree {binder:#x}\n{commands}"))
    };
    let last = |commands: &str| {
        let lines = words(&run(commands).assert_quiet().stdout);
        lines[lines.iter().rposition(|line| line.starts_with("1 ")).unwrap()..].to_vec()
    };
    assert!(matches!(&last("")[..], [only] if only.ends_with("+ pages = java.lang.Object[], length 25")));
    let opened = last(".tree 1");
    assert!(opened[0].contains("- pages") && opened[1].ends_with("+ 25 × byte[]"), "{opened:#?}");
    let members = last(".tree 1 2");
    assert_eq!((&members[2][..], &members[12][..]), ("4 120 B byte[], length 100", "14 + … more"));
    assert_eq!(last(".tree 1 2 14 25").iter().filter(|line| line.contains("byte[], length")).count(), 25);
    assert_eq!(last(".tree 1 2\n.tree 2"), opened);
    run(".tree 9").assert_fails(2, "no row 9");
    assert_contains(&shown(".tree"), &[" 1 ", "+ 0x"]);
}

#[test]
fn the_vertical_format_has_a_line_for_each_cell_and_step() {
    let text = shown(".format vertical\nselect id, path_signature(this) as path, null as x from Book where id = 399");
    assert!(
        text.starts_with("── row 1 ──\nid   │ 399\npath │ [") && text.ends_with("x    │ NULL\n(1 row)\n"),
        "{text}"
    );
    assert_contains(&text, &["\n     │ -> class Library.books\n     │ -> java.util.ArrayList.elementData\n"]);
}

#[test]
fn headings_are_short_only_for_people() {
    let query = "select max(length) + 1, count(*) filter (where kind = 'array') from objects";
    let heading = |format: &str, query: &str| words(&shown(&format!(".format {format}\n{query}"))).remove(0);
    assert_eq!(heading("table", query), "max(length) + 1 │ count(*) FILTER (WHERE kind = 'array')");
    assert!(heading("csv", query).starts_with("max(objects.length) + Int64(1),"));
    assert_eq!(heading("table", "select max(size) from instanceof.java.util.HashMap"), "max(size)");
    let alike = "select max(strings.length), max(int_arrays.length) from strings, int_arrays where false";
    assert_eq!(heading("table", alike), "max(strings.length) │ max(int_arrays.length)");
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
