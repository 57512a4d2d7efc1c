//! Writes JSON that loses nothing of a Java value.

use std::fmt::Write;

use crate::heap::{Address, Value, primitive_text};

#[derive(Default)]
pub(super) struct Json(pub String);

impl Json {
    pub fn raw(&mut self, json: &str) {
        self.0.push_str(json);
    }

    /// Puts a comma, unless an array or object has just begun.
    pub fn separate(&mut self) {
        if !self.0.ends_with(['[', '{']) {
            self.0.push(',');
        }
    }

    pub fn key(&mut self, name: &str) {
        self.separate();
        self.string(name);
        self.0.push(':');
    }

    pub fn member(&mut self, name: &str, text: &str) {
        self.key(name);
        self.string(text);
    }

    pub fn string(&mut self, text: &str) {
        self.0.push('"');
        text.chars().for_each(|character| self.character(character));
        self.0.push('"');
    }

    /// Writes a string of up to about `room` bytes, and says whether that is all of it.
    /// A lone surrogate is kept, as an escape.
    pub fn utf16(&mut self, units: impl Iterator<Item = u16>, room: usize) -> bool {
        self.0.push('"');
        let (end, mut characters) = (self.0.len().saturating_add(room), char::decode_utf16(units));
        while self.0.len() < end {
            match characters.next() {
                Some(Ok(character)) => self.character(character),
                Some(Err(lone)) => self.escape(lone.unpaired_surrogate()),
                None => break,
            }
        }
        self.0.push('"');
        characters.next().is_none()
    }

    /// Takes back what `write` wrote, if it returns false.
    pub fn attempt(&mut self, write: impl FnOnce(&mut Self) -> bool) -> bool {
        let start = self.0.len();
        let is_kept = write(self);
        if !is_kept {
            self.0.truncate(start);
        }
        is_kept
    }

    pub fn address(&mut self, name: &str, address: Address) {
        self.key(name);
        write!(self.0, "\"{address}\"").ok();
    }

    pub fn integer(&mut self, number: i64) {
        self.0.push_str(itoa::Buffer::new().format(number));
    }

    /// JSON has no number for NaN and the infinities, so they are strings. A reference is written as null.
    pub fn primitive(&mut self, value: Value) {
        match (value, value.integer()) {
            (Value::Char(unit), _) => _ = self.utf16([unit].into_iter(), usize::MAX),
            (_, Some(number)) => self.integer(number),
            _ => match primitive_text(value) {
                Some(text) if value.fraction().is_some_and(|number| !number.is_finite()) => self.string(&text),
                text => self.raw(text.as_deref().unwrap_or("null")),
            },
        }
    }

    #[inline]
    fn character(&mut self, character: char) {
        match character {
            '"' => self.raw("\\\""),
            '\\' => self.raw("\\\\"),
            '\n' => self.raw("\\n"),
            '\t' => self.raw("\\t"),
            _ if character.is_control() => self.escape(character as u16),
            _ => self.0.push(character),
        }
    }

    fn escape(&mut self, unit: u16) {
        write!(self.0, "\\u{unit:04x}").ok();
    }
}
