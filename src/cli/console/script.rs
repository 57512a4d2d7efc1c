//! A script's parts, and the mistakes in them that show without a snapshot.

use super::commands::parse_command;
use crate::cli::failure::Failure;
use crate::cli::lexer::{Kind, Token, tokens};
use crate::engine::check_syntax;
use crate::queries::Language;
use crate::sql;

/// They show nothing, so nobody misses them if the statement after them fails first.
const SETTINGS: [&str; 5] = [".sql", ".oql", ".set", ".format", ".timer"];

pub(in crate::cli) struct Script {
    pub text: String,
    /// `None` leaves it to the console.
    pub language: Option<Language>,
}

pub(super) enum Part<'a> {
    Statements(&'a str),
    DotCommand(&'a str),
}

/// How much of the scripts is parsed before the snapshot is opened.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::cli) enum Lookahead {
    /// The statements before a faulty one still run.
    FirstStatement,
    Everything,
}

impl Script {
    pub(super) fn parts(&self) -> Vec<Part<'_>> {
        let (text, mut parts, mut start) = (&self.text, Vec::new(), 0);
        for command in tokens(text).filter(|token| token.kind == Kind::DotCommand) {
            parts.extend([Part::Statements(&text[start..command.start]), Part::DotCommand(command.text)]);
            start = command.end();
        }
        parts.push(Part::Statements(&text[start..]));
        parts.retain(|part| !matches!(part, Part::Statements(text) if is_blank(text)));
        parts
    }
}

/// `language` is the console's at the start.
pub(in crate::cli) fn check_scripts(
    scripts: &[Script],
    mut language: Option<Language>,
    lookahead: Lookahead,
) -> Result<(), Failure> {
    let most = if lookahead == Lookahead::Everything { usize::MAX } else { 1 };
    for (script, part) in scripts.iter().flat_map(|script| script.parts().into_iter().map(move |part| (script, part))) {
        match part {
            Part::Statements(text) => check_syntax(text, script.language.or(language).unwrap_or(Language::Sql), most)?,
            Part::DotCommand(line) => {
                let (command, rest) = parse_command(line)?;
                match command.name[1..].parse() {
                    Ok(chosen) if !is_blank(rest) => check_syntax(rest, chosen, most)?,
                    _ if command.name == ".quit" => break,
                    chosen if SETTINGS.contains(&command.name) => {
                        language = chosen.ok().or(language);
                        continue;
                    }
                    _ => {}
                }
            }
        }
        if lookahead == Lookahead::FirstStatement {
            break;
        }
    }
    Ok(())
}

pub(super) fn is_blank(text: &str) -> bool {
    !tokens(text).any(|token| token.is_significant() && token.text != ";")
}

/// Cuts text of either language into its statements.
pub(super) fn each_statement(text: &str) -> Vec<&str> {
    let (all, mut statements, mut start) = (Vec::from_iter(tokens(text)), Vec::new(), 0);
    for (at, token) in all.iter().enumerate().filter(|(_, token)| token.text == ";") {
        let statement = &text[start..token.end()];
        // SQL has more ways to quote than the lexer knows, such as `$$a;b$$`.
        let is_within_quotes =
            || sql::statements(statement).is_err() && check_syntax(statement, Language::Oql, 1).is_err();
        if !ends_with_descriptor(&all[..at]) && !is_within_quotes() {
            statements.push(statement);
            start = token.end();
        }
    }
    statements.push(&text[start..]);
    statements.retain(|statement| !is_blank(statement));
    statements
}

/// Whether a `;` after these belongs to a class name such as `[Ljava.lang.String;`.
fn ends_with_descriptor(tokens: &[Token]) -> bool {
    matches!(tokens, [.., bracket, name] if bracket.text == "[" && name.text.starts_with('L'))
}
