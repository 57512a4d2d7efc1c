//! Refuses statements that would take the parser or the planner very long, before either starts.
//!
//! The guards model how sqlparser and DataFusion work inside, so an upgrade of either should be tried against
//! `tests/integration/bad_input/oversized_queries.rs`.

mod backtracking;
mod expansion;
mod size;

use datafusion::common::Result;
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::tokenizer::Token;
pub(super) use size::MAX_DEPTH;

use super::syntax::walk;
use crate::diagnostic::Diagnostic;

/// This also bounds the depth of a syntax tree, before anything walks it.
const MAX_TOKENS: usize = 20_000;

/// The tokens are those of one statement, without white space.
pub(super) fn check_tokens(tokens: &[&Token]) -> Result<(), Diagnostic> {
    if tokens.len() > MAX_TOKENS {
        return Err(Diagnostic::syntax(format!("the statement has more than {MAX_TOKENS} tokens")));
    }
    if backtracking::is_excessive(tokens) {
        return Err(Diagnostic::syntax("CAST, NOT, ARRAY and the like are nested too deeply"));
    }
    Ok(())
}

pub(super) fn check_statement(statement: &mut Statement) -> Result<()> {
    walk(statement, &mut size::Size::default())?;
    walk(statement, &mut expansion::Expansion::default())
}
