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

    /// A lone surrogate is kept, as an escape.
    pub fn utf16(&mut self, units: impl Iterator<Item = u16>) {
        self.0.push('"');
        for decoded in char::decode_utf16(units) {
            match decoded {
                Ok(character) => self.character(character),
                Err(lone) => self.escape(lone.unpaired_surrogate()),
            }
        }
        self.0.push('"');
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
            (Value::Char(unit), _) => self.utf16([unit].into_iter()),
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
