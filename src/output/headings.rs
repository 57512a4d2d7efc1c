//! Headings for people. DataFusion names a computed column after its plan: `max(objects.length) + Int64(1)`.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::heap::Heap;
use crate::sql::tables::FixedTable;

/// Patterns, and what takes their place.
static NOISE: LazyLock<[(Regex, &str); 5]> = LazyLock::new(|| {
    [
        (r"\b(?:U?Int\d+|Float\d+|Boolean)\(([^()]*)\)", "$1"),
        (r#"\bUtf8(?:View)?\("(.*?)"\)"#, "'$1'"),
        (r" RANGE BETWEEN UNBOUNDED PRECEDING AND CURRENT ROW|(?: ASC)? NULLS LAST", ""),
        (r" ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING", ""),
        (r"\binstances\(\)\.|\binstanceof\.", ""),
    ]
    .map(|(pattern, replacement)| (Regex::new(pattern).expect("a valid pattern"), replacement))
});
static DOTTED: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"[^ (),\[\]']+\.[^ (),\[\]']+").expect("a valid pattern"));

/// Without the names of tables and types. Headings that would then be alike stay as they are.
pub(super) fn shortened(headings: &[&str], heap: &Heap) -> Vec<String> {
    let short: Vec<String> = headings.iter().map(|heading| shorten(heading, heap)).collect();
    let is_unique = |heading: &String| short.iter().filter(|&other| other == heading).count() == 1;
    short
        .iter()
        .zip(headings)
        .map(|(short, &long)| if is_unique(short) { short.clone() } else { long.into() })
        .collect()
}

fn shorten(heading: &str, heap: &Heap) -> String {
    if !heading.contains(['(', '.']) {
        return heading.into();
    }
    let plain = NOISE.iter().fold(heading.to_owned(), |text, (noise, with)| noise.replace_all(&text, *with).into());
    let is_table = |name: &str| FixedTable::named(name).is_some() || !heap.classes_named(name).is_empty();
    let unqualified = |found: &Captures| {
        let path = &found[0];
        let table_end = path.rmatch_indices('.').map(|(dot, _)| dot).find(|&dot| is_table(&path[..dot]));
        path[table_end.map_or(0, |dot| dot + 1)..].to_owned()
    };
    DOTTED.replace_all(&plain, unqualified).into()
}
