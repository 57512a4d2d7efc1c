//! From text to a syntax tree, and back.

pub(super) mod ast;
mod expected;
mod outline;
mod parse;
mod print;
#[cfg(test)]
mod round_trip;

pub(super) use expected::{JAVASCRIPT_HINT, SNAPSHOT_HINT};
pub(super) use outline::has_oql_marks;
pub(super) use parse::parse;
