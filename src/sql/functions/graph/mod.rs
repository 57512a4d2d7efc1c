//! The functions that need the graph, one a file.

use super::Function;

pub(super) const FUNCTIONS: &[&Function] = &[];
