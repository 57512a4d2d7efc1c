//! What the shell says first. It needs no graph, so that the prompt comes at once.

use crate::cli::console::Console;
use crate::cli::failure::Failure;
use crate::output::{Grid, Row, aligned, grouped};
use crate::sql::Parameters;
use crate::sql::functions::format_bytes;

const TOTALS: &str = "select sum(instance_count) as objects, sum(total_shallow_size) as bytes, count(*) as classes \
                      from classes";
const LARGEST: &str = "select name, total_shallow_size as bytes from classes order by 2 desc, 1 limit 3";
const ORIGIN: &str = "select java_version from snapshot_info where java_version is not null";
const FAILED: &str = "select name from threads where threw_oom";

const TO_TRY: [[&str; 2]; 3] = [
    ["  .run leak-suspects", "which fields hold the memory"],
    ["  .run histogram", "which classes it is made of"],
    ["  select * from objects limit 10;", "any query in SQL or OQL"],
];

pub(in crate::cli) fn greet(console: &mut Console) -> Result<(), Failure> {
    let runner = console.runner();
    let path = runner.session.snapshots().main().path().display().to_string();
    let line = |query, words: &dyn Fn(&Grid) -> Option<String>| {
        let answer = runner.fetch_or_excuse(query, &Parameters::new())?;
        Ok::<_, Failure>(answer.map_or_else(Some, |grid| words(&grid)))
    };
    let size = |row: Row| format_bytes(row.integer("bytes").unwrap_or(0));
    let count = |row: Row, column| grouped(row.integer(column).unwrap_or(0));
    let facts = [
        line(TOTALS, &|grid| {
            let row = grid.rows().next()?;
            Some(format!(
                "{path}: {} in {} objects of {} classes.",
                size(row),
                count(row, "objects"),
                count(row, "classes")
            ))
        })?,
        line(ORIGIN, &|grid| Some(format!("From Java {}.", grid.rows().next()?.text("java_version"))))?,
        line(LARGEST, &|grid| {
            let classes: Vec<_> = grid.rows().map(|row| format!("{} ({})", row.text("name"), size(row))).collect();
            Some(format!("Most of all: {}.", classes.join(", ")))
        })?,
        line(FAILED, &|grid| Some(format!("The thread \"{}\" ran out of memory.", grid.rows().next()?.text("name"))))?,
    ];
    let mut lines: Vec<String> = facts.into_iter().flatten().collect();
    lines.extend(["", "Try one of these, or .help:"].map(String::from));
    lines.extend(aligned(TO_TRY.map(|row| row.map(String::from)).into()));
    lines.push(String::new());
    console.print(lines)
}
