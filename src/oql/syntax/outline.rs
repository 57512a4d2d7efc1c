//! One pass over the text outside quotes and comments, for what must be known before parsing.

use std::sync::LazyLock;

use regex::Regex;

use crate::oql::problem::{Place, Problem};
use crate::{quotes, script_size};

const MAX_NESTING: usize = 32;

/// Refuses what is too large or too deep for the parser, curly quotes, and quotes and comments that do not end.
pub(super) fn check(script: &str) -> Result<(), Problem> {
    script_size::check(script.as_bytes()).map_err(|error| Place(0).problem(error.to_string()))?;
    let mut depth = 0usize;
    for (at, byte) in code(script)?.bytes().enumerate() {
        match byte {
            b'(' | b'[' => depth += 1,
            // The `[` of a class name such as `[I` is never closed.
            b';' if !ends_descriptor(&script[..at]) => depth = 0,
            b')' | b']' => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_NESTING {
            return Err(Place(at).problem(format!("brackets are nested more than {MAX_NESTING} deep")));
        }
    }
    Ok(())
}

/// Whether a `;` after this text is that of a class name such as `[Ljava.lang.String;`.
fn ends_descriptor(text: &str) -> bool {
    let before_name = text.trim_end_matches(|last: char| last.is_alphanumeric() || "_$./+".contains(last));
    before_name.ends_with('[')
}

/// The script with spaces in place of comments and of what is between quotes.
fn code(script: &str) -> Result<String, Problem> {
    const ENCLOSURES: [(&str, &str); 5] = [("\"", "\""), ("'", "'"), ("/*", "*/"), ("//", "\n"), ("--", "\n")];
    let mut code = String::with_capacity(script.len());
    while let Some(next) = script[code.len()..].chars().next() {
        let rest = &script[code.len()..];
        let is_double_minus =
            rest.strip_prefix("--").is_some_and(|after| after.starts_with(|one: char| !one.is_whitespace()));
        let Some((start, end)) = ENCLOSURES.into_iter().find(|(start, _)| rest.starts_with(start) && !is_double_minus)
        else {
            if quotes::CURLY.contains(&next) {
                return Err(Place(code.len()).problem(format!("{next} is a curly quote")).hint(quotes::ADVICE));
            }
            code.push(next);
            continue;
        };
        let inside = &rest[start.len()..];
        let length = match end {
            "\n" => inside.find(['\n', '\r']).unwrap_or(inside.len()),
            _ => inside.find(end).ok_or_else(|| unclosed(Place(code.len()), inside, end))? + end.len(),
        };
        code.extend(std::iter::repeat_n(' ', start.len() + length));
    }
    Ok(code)
}

fn unclosed(place: Place, inside: &str, end: &str) -> Problem {
    if end == "*/" {
        return place.problem("this comment does not end").hint("close it with */");
    }
    place.problem("this text does not end").hint(match inside.lines().next().and_then(quotes::find_curly) {
        Some((_, quote)) => format!("{quote} is a curly quote: {}", quotes::ADVICE),
        None => format!("close it with {end}; a backslash escapes nothing"),
    })
}

/// Whether the text has words or signs that SQL has no use for.
pub(in crate::oql) fn has_oql_marks(text: &str) -> bool {
    const MARKS: &str = r"(?x-u)
        @[a-zA-Z] | \$\{ | \b(toString|toHex|classof|dominators|dominatorof|r?sizeof|objectid|referrers|referees)\s*\(
        | \b(?i: as\s+retained\s+set\b | select\s+(distinct\s+)?objects\s+\w+[.(\[] | implements\s+\w+\.
               | from\s+(objects\s+)?instanceof\s+[\w(] | from\s+objects\s+(0x|\(|\w+\.\w) | from\s+0x )
        | \b(?i:from)\s+( \[ | [\w.$]+\[\] )";
    static COMPILED: LazyLock<Regex> = LazyLock::new(|| Regex::new(MARKS).expect("the pattern is valid"));
    code(text).is_ok_and(|code| COMPILED.is_match(&code))
}
