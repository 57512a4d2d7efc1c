//! The methods of `String` that SQL's functions do not match, mostly as Java counts in UTF-16 units.

use std::borrow::Cow;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err};

use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::types::{SqlType, integer_array, text_array};

const TO_INTEGER: Function = Function {
    parameters: &[Parameter::Text],
    returns: Returns::Always(SqlType::Integer),
    parts: &[],
    ..Function::OF_REFERENCE
};
const TO_TEXT: Function = Function { returns: Returns::Always(SqlType::Text), ..TO_INTEGER };
const OF_TWO: Function = Function { parameters: &[Parameter::Text, Parameter::Text], ..TO_INTEGER };

pub(in crate::oql) const LENGTH: Function = Function {
    name: "textLength",
    evaluate: |call| Ok(integer_array(call.texts(0)?.iter().map(|text| Some(length(text?))))),
    ..TO_INTEGER
};

pub(in crate::oql) const HASH_CODE: Function = Function {
    name: "hashCode",
    evaluate: |call| {
        let hash =
            |text: &str| text.encode_utf16().fold(0i32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        Ok(integer_array(call.texts(0)?.iter().map(|text| Some(hash(text?).into()))))
    },
    ..TO_INTEGER
};

pub(in crate::oql) const TRIM: Function = Function {
    name: "javaTrim",
    evaluate: |call| Ok(text_array(call.texts(0)?.iter().map(|text| Some(text?.trim_matches(|one| one <= ' '))))),
    ..TO_TEXT
};

pub(in crate::oql) const INDEX_OF: Function = Function {
    name: "indexOf",
    parameters: &[Parameter::Text, Parameter::Text, Parameter::Integer],
    optional: 1,
    evaluate: |call| {
        let (texts, parts, starts) = (call.texts(0)?, call.texts(1)?, optional_integers(call, 2)?);
        Ok(integer_array(texts.iter().zip(&parts).zip(starts).map(|((text, part), start)| {
            let (text, start) = (text?, start.unwrap_or(0).clamp(0, length(text?)));
            let rest = units(text, start, length(text))?;
            Some(rest.find(part?).map_or(-1, |at| start + length(&rest[..at])))
        })))
    },
    ..OF_TWO
};

pub(in crate::oql) const LAST_INDEX_OF: Function = Function {
    name: "lastIndexOf",
    evaluate: |call| of_two(call, |text, part| text.rfind(part).map_or(-1, |at| length(&text[..at]))),
    ..OF_TWO
};

pub(in crate::oql) const COMPARE_TO: Function = Function {
    name: "compareTo",
    evaluate: |call| {
        of_two(call, |one, other| match one.encode_utf16().zip(other.encode_utf16()).find(|(a, b)| a != b) {
            Some((a, b)) => i64::from(a) - i64::from(b),
            None => length(one) - length(other),
        })
    },
    ..OF_TWO
};

pub(in crate::oql) const SUBSTRING: Function = Function {
    name: "javaSubstring",
    parameters: &[Parameter::Text, Parameter::Integer, Parameter::Integer],
    optional: 1,
    evaluate: |call| cut(call, |text, _, end| end.unwrap_or_else(|| length(text))),
    ..TO_TEXT
};

pub(in crate::oql) const CHAR_AT: Function =
    Function { name: "charAt", evaluate: |call| cut(call, |_, start, _| start.saturating_add(1)), ..SUBSTRING };

fn length(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { text.encode_utf16().count() }) as i64
}

/// `None` if the range is not within the text.
fn units(text: &str, start: i64, end: i64) -> Option<Cow<'_, str>> {
    let range = usize::try_from(start).ok()?..usize::try_from(end).ok()?;
    if text.is_ascii() {
        return text.get(range).map(Cow::from);
    }
    Some(String::from_utf16_lossy(text.encode_utf16().collect::<Vec<_>>().get(range)?).into())
}

fn optional_integers(call: &Call, position: usize) -> Result<Vec<Option<i64>>> {
    Ok(if position < call.arguments.len() { call.integers(position)?.iter().collect() } else { vec![None; call.rows] })
}

fn of_two(call: &Call, compute: fn(&str, &str) -> i64) -> Result<ArrayRef> {
    let (ones, others) = (call.texts(0)?, call.texts(1)?);
    Ok(integer_array(ones.iter().zip(&others).map(|(one, other)| Some(compute(one?, other?)))))
}

fn cut(call: &Call, end_of: fn(&str, i64, Option<i64>) -> i64) -> Result<ArrayRef> {
    let (texts, starts, ends) = (call.texts(0)?, call.integers(1)?, optional_integers(call, 2)?);
    let parts = texts.iter().zip(&starts).zip(ends).map(|((text, start), end)| {
        let Some((text, start)) = text.zip(start) else { return Ok(None) };
        let end = end_of(text, start, end);
        match units(text, start, end) {
            None => exec_err!(
                "a text of length {} has no characters from {start} to {end}\nhint: test its length() first",
                length(text)
            ),
            part => Ok(part),
        }
    });
    Ok(text_array(parts.collect::<Result<Vec<_>>>()?))
}
