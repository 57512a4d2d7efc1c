//! What makes two keys of a map the same.

use std::borrow::Cow;

use crate::heap::{Address, Lookup, Object, Value};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    Identity(Address),
    Text(Cow<'a, str>),
    Integer(i64),
    /// The bits of a number that is not whole.
    Fraction(u64),
    Boolean(bool),
}

impl Key<'_> {
    pub fn number(number: f64) -> Self {
        let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        if is_whole { Self::Integer(number as i64) } else { Self::Fraction(number.to_bits()) }
    }
}

impl<'a> Lookup<'a> {
    /// The number or boolean in a box.
    pub fn box_key(&self, object: &Object) -> Option<Key<'a>> {
        match self.boxed(object)? {
            Value::Char(_) => None,
            Value::Boolean(value) => Some(Key::Boolean(value)),
            value => value.integer().map(Key::Integer).or(value.fraction().map(Key::number)),
        }
    }
}
