//! Values for `$name`. They enter a statement as literals, never as text to parse.

use std::collections::BTreeMap;

use crate::quotes;

pub(crate) type Parameters = BTreeMap<String, Parameter>;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Parameter {
    Integer(i64),
    Fraction(f64),
    Boolean(bool),
    Address(u64),
    Text(String),
}

impl Parameter {
    /// Goes by the value's look. Quotes around it force text.
    pub fn parse(written: &str) -> Self {
        let hex = written.strip_prefix("0x").or_else(|| written.strip_prefix("0X"));
        if let Some(text) = quotes::enclosed(written) {
            Self::Text(text.into())
        } else if let Some(address) = hex.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            Self::Address(address)
        } else if let Ok(integer) = written.parse() {
            Self::Integer(integer)
        } else if let Some(fraction) = written.parse().ok().filter(|fraction: &f64| fraction.is_finite()) {
            Self::Fraction(fraction)
        } else if let Ok(boolean) = written.to_ascii_lowercase().parse() {
            Self::Boolean(boolean)
        } else {
            Self::Text(written.into())
        }
    }
}
