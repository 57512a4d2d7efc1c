//! The shell, dot commands, saved queries, the report and the manual.

mod commands;
mod diagnosis;
mod docs;
mod garbage;
#[cfg(feature = "jvm-tests")]
mod leaks;
mod library;
#[cfg(feature = "jvm-tests")]
mod locks;
mod mistakes;
mod queries;
mod report;
mod runtimes;
mod terminal;
#[cfg(feature = "jvm-tests")]
mod waste;
#[cfg(feature = "jvm-tests")]
mod waste_by_field;

use crate::support::Sandbox;

/// The named columns of a saved query's rows, joined by `|`. `arguments` name the snapshot, and any flags.
#[track_caller]
fn saved(sandbox: &Sandbox, arguments: &[&str], name: &str, columns: &str) -> Vec<String> {
    let outcome = sandbox.run(&[arguments, &["--format", "csv", "--raw", "--run", name]].concat());
    let rows = outcome.assert_quiet().cells();
    let headings: Vec<&str> = outcome.stdout.lines().next().unwrap().split(',').collect();
    let position = |column| headings.iter().position(|&heading| heading == column).expect(column);
    let positions: Vec<usize> = columns.split(' ').map(position).collect();
    rows.iter().map(|row| positions.iter().map(|&at| row[at].as_str()).collect::<Vec<_>>().join("|")).collect()
}

#[track_caller]
fn assert_has(rows: &[String], wanted: &str) {
    assert!(rows.iter().any(|row| row == wanted), "wanted {wanted} in {rows:#?}");
}

#[track_caller]
fn assert_contains(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "wanted {part:?} in:\n{text}"));
}

/// Those that compare several snapshots have their tests elsewhere.
fn queries_of_one_snapshot(sandbox: &Sandbox) -> Vec<String> {
    query_names(sandbox).into_iter().filter(|name| !name.starts_with("growth-") && name != "trend").collect()
}

/// The names that `oopsql queries` lists.
fn query_names(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&["queries"]).stdout.lines().map(|line| line.split(' ').next().unwrap().to_owned()).collect()
}
