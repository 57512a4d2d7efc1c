//! The target for OQL: a script is refused at a place in it, or else prints as text that means the same.

#[path = "../../src/oql/pattern.rs"]
mod pattern;
#[path = "../../src/oql/problem.rs"]
mod problem;
#[path = "../../src/oql/syntax/mod.rs"]
mod syntax;

use crate::diagnostic::ErrorKind;

/// Compiling is slow, and the `regex` crate's own business.
const MAX_COMPILED: usize = 16;

pub fn oql(input: &[u8]) {
    let Ok(script) = str::from_utf8(input) else { return };
    syntax::has_oql_marks(script);
    match syntax::parse(script) {
        Ok(statements) => statements.iter().for_each(|statement| print_and_parse(&statement.query)),
        Err(problem) => assert!(problem.diagnostic(ErrorKind::Syntax, script).to_string().contains('^')),
    }
    let java = pattern::with_class_name_signs(script);
    pattern::as_sql_like(&java);
    pattern::has_sql_wildcards(&java);
    if java.len() <= MAX_COMPILED {
        pattern::compile(&java, problem::Place::default()).ok();
    }
}

fn print_and_parse(query: &syntax::ast::Query) {
    let text = query.to_string();
    // The printed form may be over a limit that the script was just within.
    if let Ok(statements) = syntax::parse(&text) {
        assert_eq!(&statements[0].query, query, "{text}");
    }
}
