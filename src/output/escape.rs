//! Keeps text from a heap from acting on a terminal or a page.

use std::borrow::Cow;

/// Control characters, and those that reorder the text around them.
pub(super) fn is_active(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

pub(crate) fn for_terminal(text: &str) -> Cow<'_, str> {
    replace(text, is_active, |character| character.escape_default().to_string())
}

/// Like `for_terminal`, for a message. A line break in it may come from a heap, so each further
/// line is marked as part of the message, and cannot pass for another.
pub(crate) fn lines_for_terminal(text: &str) -> String {
    text.split('\n').map(for_terminal).collect::<Vec<_>>().join("\n  | ")
}

/// The rendered text is the same, but has no markup and no link.
pub(crate) fn for_markdown(text: &str) -> String {
    let text = for_terminal(text);
    let mut escaped = String::with_capacity(text.len());
    for (at, character) in text.char_indices() {
        let (before, after) = (&text.as_bytes()[..at], &text[at + character.len_utf8()..]);
        escaped += match character {
            '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '>' | '|' | '&' | '~' | '$' | '!' | '#' => "\\",
            ':' if after.starts_with("//") => "\\",
            '.' if before.last_chunk::<3>().is_some_and(|word| word.eq_ignore_ascii_case(b"www")) => "\\",
            // GitHub finds mail addresses once it has removed the backslashes, so only a comment stops it.
            '@' if starts_with_domain(after) => "<!-- -->",
            _ => "",
        };
        escaped.push(character);
    }
    escaped
}

fn starts_with_domain(text: &str) -> bool {
    text.trim_start_matches(|next: char| next.is_alphanumeric() || matches!(next, '-' | '_')).starts_with('.')
}

pub(super) fn replace(text: &str, is_special: impl Fn(char) -> bool, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(&is_special) {
        return text.into();
    }
    text.chars().map(|character| if is_special(character) { escape(character) } else { character.into() }).collect()
}
