//! Turns the rows of each query into what its section shows.

use foldhash::HashMap;

use super::tree::Block;
use crate::graph::ARROW;
use crate::output::readable::is_bytes;
use crate::output::{Grid, Row, escape, grouped};
use crate::sql::functions::format_bytes;

const MAX_TEXT: usize = 2000;

pub(super) const ORIGIN: &str = "select format, java_version, truncated, \
                                 to_char(taken_at, '%Y-%m-%d %H:%M:%S UTC') as taken_at from snapshot_info";

/// A section shows all of these that it has, in this order.
#[derive(Default)]
pub(super) struct Body {
    pub sentence: Option<String>,
    pub findings: Vec<Finding>,
    pub suspects: Vec<Suspect>,
    pub blocks: Vec<Block>,
    pub table: Option<Table>,
    pub stacks: Vec<Stack>,
}

pub(super) struct Table {
    pub headings: Vec<Cell>,
    pub rows: Vec<Vec<Cell>>,
}

pub(super) struct Cell {
    pub text: String,
    pub is_numeric: bool,
}

pub(super) struct Finding {
    /// Such as `Leak (queue)`.
    pub verdict: String,
    pub culprit: String,
    pub summary: String,
    pub fix: String,
    pub evidence: Vec<Evidence>,
    pub paths: Vec<Vec<String>>,
}

pub(super) struct Evidence {
    pub fact: String,
    pub query: String,
}

pub(super) struct Suspect {
    pub holder: String,
    pub percent: f64,
    pub size: String,
    /// Such as `500 entries of`.
    pub entries: String,
    pub entry_class: String,
    pub path: Vec<String>,
}

pub(super) struct Stack {
    pub name: String,
    pub facts: String,
    pub frames: Vec<String>,
}

impl Body {
    pub fn note(sentence: &str) -> Self {
        Self { sentence: Some(text(sentence)), ..Self::default() }
    }
}

/// Short enough for a page, and without the characters that would reorder it.
pub(super) fn text(raw: &str) -> String {
    match raw.char_indices().nth(MAX_TEXT) {
        Some((cut, _)) => format!("{}…", escape::for_terminal(&raw[..cut])),
        None => escape::for_terminal(raw).into_owned(),
    }
}

pub(super) fn origin(grid: &Grid) -> Vec<String> {
    let facts = |row: Row| {
        let fact = |words: &str, column| {
            Some(row.text(column)).filter(|value| !value.is_empty()).map(|value| format!("{words} {value}"))
        };
        let cut =
            (row.text("truncated") == "true").then(|| "The snapshot is cut off, so the figures are too low".into());
        [fact("Format", "format"), fact("Java", "java_version"), fact("Taken", "taken_at"), cut]
    };
    grid.rows().flat_map(facts).flatten().collect()
}

pub(super) fn table(grid: &Grid) -> Body {
    let columns = || grid.headings.iter().zip(grid.is_numeric.iter().copied());
    let cell = |row: Row, heading: &str, is_numeric| {
        let text = match row.integer(heading).filter(|_| is_numeric) {
            Some(bytes) if is_bytes(heading) => format_bytes(bytes),
            Some(number) => grouped(number),
            None => text(row.text(heading)),
        };
        Cell { text, is_numeric }
    };
    let headings = columns().map(|(heading, is_numeric)| Cell { text: heading.replace('_', " "), is_numeric });
    let rows = grid.rows().map(|row| columns().map(|(heading, is_numeric)| cell(row, heading, is_numeric)).collect());
    Body { table: Some(Table { headings: headings.collect(), rows: rows.collect() }), ..Body::default() }
}

pub(super) fn totals(grid: &Grid) -> Body {
    let verdict = |row: &Row| match row.text("reachability") {
        "none" => "Dead",
        "unknown" => "Either",
        _ => "Live",
    };
    let total = |wanted: &'static str| {
        let rows = || grid.rows().filter(move |row| verdict(row) == wanted);
        let sum = |column| rows().filter_map(|row| row.integer(column)).fold(0, i64::saturating_add);
        format!("{} in {} objects", format_bytes(sum("shallow_size")), grouped(sum("objects")))
    };
    let mut sentence = format!("Live: {}. Dead: {}.", total("Live"), total("Dead"));
    if grid.rows().any(|row| verdict(&row) == "Either") {
        sentence += &format!(" The snapshot lacks roots, so it cannot tell for {}.", total("Either"));
    }
    Body { sentence: Some(sentence), ..table(grid) }
}

pub(super) fn failed_thread(grid: &Grid) -> Body {
    let sentence =
        grid.rows().next().map(|row| format!("The thread \"{}\" ran out of memory.", text(row.text("thread"))));
    Body { sentence, ..table(&grid.without(Some("thread"))) }
}

pub(super) fn findings(grid: &Grid) -> Body {
    let finding = |(at, row): (usize, Row)| {
        let verdict = if row.text("verdict") == "leak" { "Leak" } else { "Suspect" };
        Finding {
            verdict: format!("{verdict} ({})", row.text("kind").replace('_', " ")),
            culprit: text(row.text("culprit")),
            summary: text(row.text("summary")),
            fix: text(row.text("fix")),
            evidence: grid
                .list(at, "evidence")
                .iter()
                .map(|each| Evidence { fact: text(&each[0]), query: text(&each[1]) })
                .collect(),
            paths: grid.list(at, "paths").iter().map(|path| path[0].split(ARROW).map(text).collect()).collect(),
        }
    };
    Body { findings: grid.rows().enumerate().map(finding).collect(), ..Body::default() }
}

pub(super) fn suspects(grid: &Grid) -> Body {
    let suspect = |row: Row| Suspect {
        holder: text(row.text("holder")),
        percent: row.text("percent").parse().unwrap_or(0.0),
        size: format_bytes(row.integer("held_bytes").unwrap_or(0)),
        entries: match row.integer("entries").unwrap_or(0) {
            1 => "one".into(),
            count => format!("{} entries of", grouped(count)),
        },
        entry_class: text(row.text("entry_class")),
        path: row.text("path").split(ARROW).map(text).collect(),
    };
    Body { suspects: grid.rows().map(suspect).collect(), ..Body::default() }
}

/// Threads in the same state and frames are shown once, under the name of the first.
pub(super) fn stacks(grid: &Grid) -> Body {
    let rows: Vec<Row> = grid.rows().collect();
    let (mut groups, mut positions) = (Vec::<(Row, Vec<String>, i64, Option<i64>)>::new(), HashMap::default());
    for rows in rows.chunk_by(|a, b| ["address", "name"].iter().all(|column| a.text(column) == b.text(column))) {
        let frames: Vec<String> =
            rows.iter().map(|row| text(row.text("frame"))).filter(|frame| !frame.is_empty()).collect();
        let bytes = rows[0].integer("retained_size");
        // Without frames, nothing says that two threads are alike.
        let key = (rows[0].text("state"), frames.clone(), frames.is_empty().then_some(groups.len()));
        let position: usize = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
            Some((_, _, others, sum)) => {
                (*others, *sum) = (*others + 1, sum.zip(bytes).map(|(sum, more)| sum.saturating_add(more)))
            }
            None => groups.push((rows[0], frames, 0, bytes)),
        }
    }
    let stack = |(first, frames, others, bytes): (Row, Vec<String>, i64, Option<i64>)| {
        let alike = (others > 0).then(|| format!("and {} more with this stack", grouped(others)));
        let state = Some(text(first.text("state"))).filter(|state| !state.is_empty());
        let retained = bytes
            .map(|bytes| format!("{} {}", if others > 0 { "together retain" } else { "retains" }, format_bytes(bytes)));
        Stack {
            name: text(Some(first.text("name")).filter(|name| !name.is_empty()).unwrap_or(first.text("address"))),
            facts: [alike, state, retained].into_iter().flatten().collect::<Vec<_>>().join(", "),
            frames,
        }
    };
    Body { stacks: groups.into_iter().map(stack).collect(), ..Body::default() }
}
