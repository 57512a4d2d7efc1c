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
    /// A number that would not be written back as it was, such as `01234` or `1.10`.
    Numeral(String),
}

impl Parameter {
    /// Goes by the value's look. Quotes around it force text.
    pub fn parse(written: &str) -> Self {
        let hex = written.strip_prefix("0x").or_else(|| written.strip_prefix("0X"));
        if let Some(text) = quotes::enclosed(written) {
            Self::Text(text.into())
        } else if let Some(address) = hex.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
            Self::Address(address)
        } else if let Some(number) = Self::number(written) {
            let is_as_written = number.readings().is_some_and(|(_, text)| text == written);
            if is_as_written { number } else { Self::Numeral(written.into()) }
        } else if let Ok(boolean) = written.to_ascii_lowercase().parse() {
            Self::Boolean(boolean)
        } else {
            Self::Text(written.into())
        }
    }

    fn number(written: &str) -> Option<Self> {
        let fraction = || written.parse().ok().filter(|fraction: &f64| fraction.is_finite()).map(Self::Fraction);
        written.parse().ok().map(Self::Integer).or_else(fraction)
    }

    /// What it means beside a number or boolean, and beside text, if it can mean either.
    pub fn readings(&self) -> Option<(Self, String)> {
        match self {
            Self::Integer(integer) => Some((self.clone(), integer.to_string())),
            Self::Fraction(fraction) => Some((self.clone(), format!("{fraction:?}"))),
            Self::Boolean(boolean) => Some((self.clone(), boolean.to_string())),
            Self::Numeral(written) => Some((Self::number(written)?, written.clone())),
            Self::Address(_) | Self::Text(_) => None,
        }
    }

    /// What it means where it is not compared. Digits that a number would lose are kept as text.
    pub fn on_its_own(&self) -> Self {
        match self.readings() {
            Some((_, text)) if matches!(self, Self::Numeral(_)) && text.bytes().all(|byte| byte.is_ascii_digit()) => {
                Self::Text(text)
            }
            Some((typed, _)) => typed,
            None => self.clone(),
        }
    }
}
