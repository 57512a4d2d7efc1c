//! Cuts a script of either language into parsed statements. This needs no snapshot.

use crate::diagnostic::{Diagnostic, ErrorKind, Hint};
use crate::queries::Language;
use crate::{oql, sql};

pub(crate) enum Statement {
    Sql(Box<datafusion::sql::parser::Statement>),
    Oql(Box<oql::Statement>),
}

/// SQL is parsed lazily, so that the statements before a faulty one can run.
pub(crate) fn statements(script: &str, language: Language) -> impl Iterator<Item = Result<Statement, Diagnostic>> {
    let all = parse(script, language).unwrap_or_else(|error| Box::new(std::iter::once(Err(error))));
    all.map(move |parsed| parsed.map_err(|error| with_language_hint(error, script, language)))
}

pub(crate) fn only_statement(text: &str, language: Language) -> Result<Statement, Diagnostic> {
    exactly_one(statements(text, language))
}

/// Parses up to so many of the first statements.
pub(crate) fn check_syntax(script: &str, language: Language, most: usize) -> Result<(), Diagnostic> {
    statements(script, language).take(most).try_for_each(|parsed| parsed.map(drop))
}

type Parsed = Result<Statement, Diagnostic>;

pub(super) fn parse(script: &str, language: Language) -> Result<Box<dyn Iterator<Item = Parsed>>, Diagnostic> {
    Ok(match language {
        Language::Sql => Box::new(sql::statements(script)?.map(|parsed| Ok(Statement::Sql(parsed?.into())))),
        Language::Oql => Box::new(oql::statements(script)?.into_iter().map(|parsed| Ok(Statement::Oql(parsed.into())))),
    })
}

pub(super) fn exactly_one(mut statements: impl Iterator<Item = Parsed>) -> Parsed {
    match (statements.next(), statements.next()) {
        (Some(only), None) => only,
        _ => Err(Diagnostic::syntax("expected exactly one statement")),
    }
}

/// Whether the text may be sound in the other language.
pub(super) fn is_mistake(error: &Diagnostic) -> bool {
    matches!(error.kind(), ErrorKind::Syntax | ErrorKind::Invalid | ErrorKind::Failed)
}

pub(super) fn with_language_hint(error: Diagnostic, script: &str, language: Language) -> Diagnostic {
    let may_be_oql = language == Language::Sql && (is_mistake(&error) || error.kind() == ErrorKind::Lacking);
    if may_be_oql && oql::looks_like_oql(script) { error.with_hint(Hint::ReadAsOql) } else { error }
}
