//! Tells the line editor when input is complete, and how to colour it.

use std::borrow::Cow;

use anstyle::{AnsiColor, Style};
use rustyline::completion::{Completer, FilenameCompleter, Pair, longest_common_prefix};
use rustyline::highlight::{CmdKind, Highlighter};
use rustyline::hint::Hinter;
use rustyline::validate::{ValidationContext, ValidationResult, Validator};
use rustyline::{Context, Helper};

use super::completion::{KEYWORDS, Vocabulary, wants_file};
use crate::cli::lexer::{Kind, Token, tokens};

pub(super) struct Assistant(pub Vocabulary);

/// What people type who do not know the dot commands yet.
pub(super) fn bare_command(input: &str) -> Option<&'static str> {
    match input.trim().trim_end_matches(';').to_lowercase().as_str() {
        "help" | "?" | "\\?" => Some(".help"),
        "quit" | "exit" | ".exit" | "\\q" => Some(".quit"),
        _ => None,
    }
}

impl Validator for Assistant {
    fn validate(&self, context: &mut ValidationContext) -> rustyline::Result<ValidationResult> {
        let last = tokens(context.input()).filter(Token::is_significant).last();
        // Comments alone wait too: they may be the header of a query.
        let is_complete = last.map_or(context.input().trim().is_empty(), |token| token.ends_statement());
        Ok(match is_complete || bare_command(context.input()).is_some() {
            true => ValidationResult::Valid(None),
            false => ValidationResult::Incomplete,
        })
    }
}

impl Highlighter for Assistant {
    fn highlight<'l>(&self, line: &'l str, _: usize) -> Cow<'l, str> {
        let painted = |token: Token| {
            let style = style_of(token);
            format!("{style}{}{style:#}", token.text)
        };
        tokens(line).map(painted).collect()
    }

    fn highlight_char(&self, _: &str, _: usize, kind: CmdKind) -> bool {
        kind != CmdKind::MoveCursor
    }
}

fn style_of(token: Token) -> Style {
    match token.kind {
        Kind::Word if KEYWORDS.split(' ').any(|keyword| keyword.eq_ignore_ascii_case(token.text)) => {
            AnsiColor::Blue.on_default().bold()
        }
        Kind::Quoted | Kind::Open => AnsiColor::Green.on_default(),
        Kind::Number => AnsiColor::Magenta.on_default(),
        Kind::DotCommand => AnsiColor::Cyan.on_default(),
        Kind::Comment => Style::new().dimmed(),
        Kind::Word | Kind::Space | Kind::Sign => Style::new(),
    }
}

impl Completer for Assistant {
    type Candidate = Pair;

    fn complete(&self, line: &str, cursor: usize, _: &Context) -> rustyline::Result<(usize, Vec<Pair>)> {
        if wants_file(&line[..cursor]) {
            return FilenameCompleter::new().complete_path(line, cursor);
        }
        let (start, words) = self.0.complete(line, cursor);
        let mut pairs: Vec<_> =
            words.into_iter().map(|word| Pair { display: word.clone(), replacement: word }).collect();
        // The editor puts what all replacements share in place of the word. For classes that were found by their
        // short names, that may be a mere package.
        let typed = &line[start..cursor];
        if longest_common_prefix(&pairs).is_some_and(|shared| !shared.to_lowercase().contains(&typed.to_lowercase())) {
            pairs.iter_mut().for_each(|pair| pair.replacement = typed.into());
        }
        Ok((start, pairs))
    }
}

impl Hinter for Assistant {
    type Hint = String;
}

impl Helper for Assistant {}
