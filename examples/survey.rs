//! Prints a snapshot's largest classes and its leak suspects: `cargo run --example survey app.hprof`.

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;

use oopsql::arrow::util::pretty::pretty_format_batches;
use oopsql::{Engine, EngineOptions, OpenOptions, Query, Session, SessionOptions, Values};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).unwrap_or_else(|| "demo/library.hprof.zst".into());
    survey(&Engine::new(EngineOptions::default())?, path.as_ref(), &mut io::stdout())
}

/// Runs two saved queries, and writes their rows and warnings.
pub fn survey(engine: &Engine, path: &Path, out: &mut dyn Write) -> Result<(), Box<dyn Error>> {
    let snapshot = engine.open(path, &OpenOptions::default().only_live())?;
    let session = Session::with_options(&snapshot, SessionOptions::default().read_only())?;
    for query in [Query::saved("histogram")?.parameter("limit", 5), Query::saved("leak-suspects")?] {
        let answer = session.fetch(&query.values(Values::Text))?;
        // Names come from the heap, so their control characters must not reach a terminal.
        let is_shown = |sign: &char| *sign == '\n' || !sign.is_control();
        let text = format!("{}\n{}", pretty_format_batches(&answer.batches)?, answer.warnings.join("\n"));
        writeln!(out, "{}", text.chars().filter(is_shown).collect::<String>())?;
    }
    Ok(())
}
