//! A complaint about one place in a script, shown with its line, a caret and a hint.

use unicode_width::UnicodeWidthStr;

use crate::diagnostic::{Diagnostic, ErrorKind, Hint, Position, Span};

/// So many characters of a line are shown on each side of the caret.
const CONTEXT: usize = 60;

/// A byte offset in the script. All are equal, so that trees compare by what they say.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place(pub usize);

impl PartialEq for Place {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

#[derive(Debug)]
pub(super) struct Problem {
    place: Place,
    message: String,
    hint: Option<Hint>,
}

impl Place {
    pub fn problem(self, message: impl Into<String>) -> Problem {
        Problem { place: self, message: message.into(), hint: None }
    }
}

impl Problem {
    pub fn hint(self, hint: impl Into<String>) -> Self {
        self.with_hint(Hint::Advice(hint.into()))
    }

    pub fn with_hint(self, hint: Hint) -> Self {
        Self { hint: Some(hint), ..self }
    }

    pub fn diagnostic(self, kind: ErrorKind, script: &str) -> Diagnostic {
        let (before, after) = script.split_at(self.place.0);
        let number = before.matches('\n').count() + 1;
        let before = before.rsplit('\n').next().unwrap_or_default().trim_start_matches('\u{feff}');
        let column = before.chars().count();
        let shown = |character: char| if character.is_control() { ' ' } else { character };
        let left: String = before.chars().skip(column.saturating_sub(CONTEXT)).map(shown).collect();
        let right: String = after.lines().next().unwrap_or_default().chars().take(CONTEXT).map(shown).collect();
        let (margin, indent) = (" ".repeat(number.to_string().len()), " ".repeat(left.width()));
        let diagnostic = Diagnostic::new(kind, self.message)
            .with_span(Some(Span::at(Position { line: number, column: column + 1 })))
            .with_excerpt(format!(" {number} | {left}{right}\n {margin} | {indent}^"));
        match self.hint {
            Some(hint) => diagnostic.with_hint(hint),
            None => diagnostic,
        }
    }
}
