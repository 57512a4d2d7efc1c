//! Finding saved queries, and binding their parameters.

use super::{assert_contains, query_names, saved};
use crate::support::{DEMO, Sandbox};

const FLAGS: [&str; 3] = [DEMO, "--queries", "team"];

#[test]
fn every_file_is_embedded() {
    let files = glob::glob("queries/*").unwrap().map(Result::unwrap);
    let mut names: Vec<String> = files.map(|file| file.file_stem().unwrap().to_str().unwrap().to_owned()).collect();
    names.sort();
    assert_eq!(query_names(&Sandbox::new()), names, "a new file needs `touch src/queries/mod.rs`");
}

#[test]
fn headers_give_defaults_however_the_file_was_saved() {
    let sandbox = Sandbox::new();
    let text = "\u{feff}\r\n-- Greets.\r\n\r\n--@PARAM $who = 'the world' Whom.\r\n-- @param n=2\r\nSELECT $who AS a, $n * 2 AS b";
    sandbox.write("team/greet.SQL", text);
    assert_eq!(saved(&sandbox, &FLAGS, "greet", "a b"), ["the world|4"]);
    let given = [&FLAGS[..], &["-v", "who=x' or '1"]].concat();
    assert_eq!(saved(&sandbox, &given, "greet", "a b"), ["x' or '1|4"]);
    assert_eq!(sandbox.run(&[DEMO, "--format", "csv", "-f", "team/greet.SQL"]).rows(), ["the world|4"]);
    assert_contains(&sandbox.run(&["queries", "--queries", "team"]).stdout, &["Greets. (team/greet.SQL)"]);
}

#[test]
fn a_saved_query_may_be_oql() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "team/book.oql",
        "// One book.\n// @param id=3\nSELECT b.pageCount AS n FROM Library$Book b WHERE b.id = $id",
    );
    assert_eq!(saved(&sandbox, &FLAGS, "book", "n"), ["103"]);
}

#[test]
fn later_directories_win() {
    let sandbox = Sandbox::new();
    sandbox.write("home/.config/oopsql/queries/histogram.sql", "select 'own' as a");
    sandbox.write("team/histogram.sql", "select 'team' as a");
    assert_eq!(saved(&sandbox, &[DEMO], "histogram", "a"), ["own"]);
    assert_eq!(saved(&sandbox, &FLAGS, "histogram", "a"), ["team"]);
}

#[test]
fn mistakes_are_found_before_the_snapshot_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("team/needy.sql", "-- @param n How many.\nselect $n");
    let run = |flags: &[&str]| sandbox.run(&[&["absent.hprof"], flags].concat());
    run(&["--run", "histgram"]).assert_fails(2, "did you mean histogram?");
    run(&["--run", "histogram", "-v", "limt=1"]).assert_fails(2, "no parameter limt; it has pattern, limit");
    run(&["--run", "needy", "--queries", "team"]).assert_fails(2, "needs a value for its parameter n");
    run(&["--run", "histogram", "--queries", "nowhere"]).assert_fails(2, "nowhere");
}

#[test]
fn one_unreadable_file_does_not_stop_the_others() {
    let sandbox = Sandbox::new();
    sandbox.write("team/bad.sql", b"\xff\xfe");
    assert_contains(&sandbox.run(&["queries", "--queries", "team"]).assert_warns("bad.sql").stdout, &["histogram"]);
}
