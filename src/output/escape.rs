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

pub(crate) fn for_markdown(text: &str) -> String {
    replace(
        &for_terminal(text),
        |character| r"\`*_[]<>|&~$!#".contains(character),
        |character| format!("\\{character}"),
    )
    .into_owned()
}

pub(super) fn replace(text: &str, is_special: impl Fn(char) -> bool, escape: impl Fn(char) -> String) -> Cow<'_, str> {
    if !text.contains(&is_special) {
        return text.into();
    }
    text.chars().map(|character| if is_special(character) { escape(character) } else { character.into() }).collect()
}
