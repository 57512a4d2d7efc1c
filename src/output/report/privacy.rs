//! Keeps the heap's text out of a report.

use crate::analysis::start_of_name;
use crate::output::Grid;

/// A column that has text from the heap, by its name.
#[derive(Clone, Copy)]
pub(super) enum Quote {
    Text(&'static str),
    ThreadName(&'static str),
    /// A path that starts at a thread has its name, as in `[thread_object "main"] java.lang.Thread`.
    Path(&'static str),
}

impl Quote {
    pub fn withhold(self, grid: Grid) -> Grid {
        match self {
            Self::Text(column) => grid.without(Some(column)),
            Self::ThreadName(column) => grid.map(column, start_of_name),
            Self::Path(column) => grid.map(column, with_start_of_name),
        }
    }
}

/// The name may itself have what ends it, so it reaches to the last such mark.
fn with_start_of_name(path: &str) -> String {
    let Some((root, quoted)) = path.split_once(" \"").filter(|(root, _)| root.contains('[')) else {
        return path.into();
    };
    let (name, steps) = quoted.rsplit_once("\"] ").unwrap_or((quoted, ""));
    format!("{root} \"{}\"] {steps}", start_of_name(name))
}
