//! The report: the results of saved queries, put into words and pictures, as HTML or Markdown.

mod bodies;
mod privacy;
mod tree;

use std::io::{self, Write};
use std::{panic, thread};

use askama::Template;
use strum::VariantArray;

use super::{Grid, escape};
use crate::queries::{Library, LibraryError, SavedQuery};
use crate::sql::{Parameter, Parameters};
use bodies::Body;
use privacy::Quote;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    strum::EnumString,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum ReportFormat {
    #[default]
    Html,
    #[strum(to_string = "markdown", serialize = "md")]
    Markdown,
}

/// What a section's query runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Basis {
    Snapshot,
    /// The snapshot without its garbage, as under `--live`.
    Live,
    /// The baseline as `before`, and the snapshot as `after`.
    Comparison,
    /// The snapshot, which knows its baseline if there is one.
    Diagnosis,
}

struct Chapter {
    basis: Basis,
    title: &'static str,
    query: &'static str,
    limit: Option<i64>,
    body: fn(&Grid) -> Body,
    if_empty: &'static str,
    /// Where the rows quote text from the heap.
    quote: Option<Quote>,
}

const fn table(title: &'static str, query: &'static str, limit: Option<i64>) -> Chapter {
    Chapter { basis: Basis::Snapshot, title, query, limit, body: bodies::table, if_empty: "None.", quote: None }
}

const fn growth(title: &'static str, query: &'static str) -> Chapter {
    Chapter { basis: Basis::Comparison, if_empty: "Nothing has grown.", ..table(title, query, Some(10)) }
}

const CHAPTERS: &[Chapter] = &[
    Chapter {
        basis: Basis::Diagnosis,
        body: bodies::findings,
        if_empty: "No leak found: nothing shows a sign of one, and nothing large is without a bound.",
        ..table("Findings", "diagnose", None)
    },
    growth("Growth by culprit", "growth-by-culprit"),
    growth("Growth by class", "growth-by-class"),
    Chapter {
        body: bodies::suspects,
        quote: Some(Quote::Path("path")),
        if_empty: "No single field holds a large share of the heap.",
        ..table("Largest holders", "leak-suspects", None)
    },
    Chapter { body: tree::picture, ..table("Dominator tree", "dominator-tree", None) },
    Chapter { body: bodies::totals, ..table("Live and dead", "summary", None) },
    Chapter {
        body: bodies::failed_thread,
        quote: Some(Quote::ThreadName("thread")),
        if_empty: "The snapshot marks no thread as having run out of memory.",
        ..table("Out of memory", "oom-thread", None)
    },
    Chapter { basis: Basis::Live, ..table("Histogram", "histogram", Some(25)) },
    Chapter { quote: Some(Quote::Path("path")), ..table("Memory outside the heap", "direct-buffers", Some(10)) },
    table("Class loaders", "class-loaders", Some(10)),
    Chapter { quote: Some(Quote::Text("value")), ..table("Duplicate strings", "duplicate-strings", Some(10)) },
    table("Duplicate arrays", "duplicate-arrays", Some(10)),
    table("Zeroed arrays", "zeroed-arrays", Some(10)),
    table("Empty collections", "empty-collections", Some(10)),
    table("Boxed primitives", "boxed-primitives", None),
    Chapter { body: bodies::stacks, quote: Some(Quote::ThreadName("name")), ..table("Threads", "thread-stacks", None) },
];

/// Finding dominators and laying out their tree each keep one core busy, so three lanes of queries run side by side.
#[derive(Clone, Copy, PartialEq, Eq, strum::VariantArray)]
enum Lane {
    Dominators,
    Tree,
    Scans,
}

impl Chapter {
    fn lane(&self) -> Lane {
        match self.query {
            "leak-suspects" | "dominator-tree" | "empty-collections" => Lane::Tree,
            "summary" | "duplicate-strings" | "duplicate-arrays" | "zeroed-arrays" | "boxed-primitives" => Lane::Scans,
            _ => Lane::Dominators,
        }
    }
}

pub(crate) struct Report {
    snapshot: String,
    facts: Vec<String>,
    has_strings: bool,
    sections: Vec<Section>,
}

struct Section {
    title: &'static str,
    query: SavedQuery,
    /// The flags that give the same rows.
    flags: String,
    body: Body,
}

impl Report {
    /// `fetch` gives a query's rows, or a sentence on why the snapshot has none to give. `flags` tells a
    /// reader how to get the rows of the saved query of that name, with that limit.
    pub fn compile<E: From<LibraryError> + Send>(
        snapshot: &str,
        has_strings: bool,
        has_baseline: bool,
        flags: fn(Basis, &str, Option<i64>) -> String,
        fetch: impl Fn(Basis, &str, &Parameters) -> Result<Result<Grid, String>, E> + Sync,
    ) -> Result<Self, E> {
        let library = Library::built_in();
        let section = |chapter: &Chapter| -> Result<Section, E> {
            let query = library.get(chapter.query)?.clone();
            let limit = chapter.limit.map(|limit| ("limit".to_owned(), Parameter::Integer(limit)));
            let body = match fetch(chapter.basis, &query.text, &query.bind(&limit.into_iter().collect())?)? {
                Ok(grid) if grid.is_empty() => Body::note(chapter.if_empty),
                Ok(grid) => match chapter.quote.filter(|_| !has_strings) {
                    Some(quote) => (chapter.body)(&quote.withhold(grid)),
                    None => (chapter.body)(&grid),
                },
                Err(excuse) => Body::note(&format!("Not available: {excuse}")),
            };
            Ok(Section { title: chapter.title, flags: flags(chapter.basis, &query.name, chapter.limit), query, body })
        };
        let run = |lane: Lane| -> Result<Vec<Section>, E> {
            let wanted = CHAPTERS.iter().filter(|chapter| has_baseline || chapter.basis != Basis::Comparison);
            wanted.filter(|chapter| chapter.lane() == lane).map(section).collect()
        };
        let lanes: Result<Vec<_>, E> = thread::scope(|scope| {
            let lanes = Vec::from_iter(Lane::VARIANTS.iter().map(|&lane| scope.spawn(move || run(lane))));
            lanes.into_iter().map(|lane| lane.join().unwrap_or_else(|panic| panic::resume_unwind(panic))).collect()
        });
        let mut sections = Vec::from_iter(lanes?.into_iter().flatten());
        sections.sort_by_key(|section| CHAPTERS.iter().position(|chapter| chapter.title == section.title));
        let facts = fetch(Basis::Snapshot, bodies::ORIGIN, &Parameters::new())?
            .map_or_else(|excuse| vec![excuse], |grid| bodies::origin(&grid));
        let facts = facts.iter().map(|fact| bodies::text(fact)).collect();
        Ok(Self { snapshot: bodies::text(snapshot), facts, has_strings, sections })
    }

    /// Whoever reads the report has not seen the run's warnings.
    pub fn add_warning(&mut self, warning: &str) {
        self.facts.push(format!("Warning: {}", bodies::text(warning)));
    }

    pub fn write(&self, format: ReportFormat, out: &mut dyn Write) -> io::Result<()> {
        match format {
            ReportFormat::Html => Html { report: self }.write_into(out),
            ReportFormat::Markdown => Markdown { report: self }.write_into(out),
        }
    }

    fn privacy(&self) -> &'static str {
        match self.has_strings {
            true => "This report quotes strings and thread names from the heap, which may be secret.",
            false => {
                "This report has the names of classes and fields, the start of each thread's name, and no other text from the heap."
            }
        }
    }
}

/// The template escapes every value.
#[derive(Template)]
#[template(path = "report.html")]
struct Html<'a> {
    report: &'a Report,
}

/// Each value from the heap must go through `escaped`.
#[derive(Template)]
#[template(path = "report.md", escape = "none")]
struct Markdown<'a> {
    report: &'a Report,
}

impl Markdown<'_> {
    fn escaped(&self, text: &str) -> String {
        escape::for_markdown(text)
    }
}
