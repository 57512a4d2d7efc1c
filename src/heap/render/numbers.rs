//! Numbers as Java prints them.

use std::fmt::{Debug, LowerExp};

use num_bigint::{BigInt, Sign};

use super::Fields;
use crate::heap::Value;

/// The time to print a number grows with the square of its length; a longer one has no text.
const MAX_MAGNITUDE_INTS: u32 = 1 << 14;

/// A primitive as Java prints it; `None` for a reference.
pub(crate) fn primitive(value: Value) -> Option<String> {
    Some(match value {
        Value::Boolean(value) => value.to_string(),
        Value::Char(unit) => String::from_utf16_lossy(&[unit]),
        Value::Float(number) => fraction(number),
        Value::Double(number) => fraction(number),
        _ => value.integer()?.to_string(),
    })
}

fn fraction<T: Copy + Debug + LowerExp + Into<f64>>(number: T) -> String {
    let (wide, scientific) = (number.into(), format!("{number:e}"));
    match scientific.split_once('e') {
        None if wide.is_nan() => "NaN".into(),
        None => if wide > 0.0 { "Infinity" } else { "-Infinity" }.into(),
        Some((_, exponent)) if matches!(exponent.parse(), Ok(-3..=6)) => format!("{number:?}"),
        Some((digits, exponent)) if digits.contains('.') => format!("{digits}E{exponent}"),
        // Java prints at least two digits, and takes the nearest such number: 4.9E-324, where 5E-324 would do.
        Some(_) => format!("{number:.1e}").replace('e', "E"),
    }
}

pub(super) fn big_integer(fields: Fields) -> Option<BigInt> {
    let magnitude = fields.object("mag")?;
    let length = fields.lookup.heap().readable_length(&magnitude).filter(|&length| length <= MAX_MAGNITUDE_INTS)?;
    let digits = fields.lookup.heap().elements(&magnitude, 0..length).map(|digit| Some(digit.integer()? as u32));
    let mut digits: Vec<u32> = digits.collect::<Option<_>>()?;
    digits.reverse();
    Some(BigInt::new(if fields.integer("signum")? < 0 { Sign::Minus } else { Sign::Plus }, digits))
}

pub(super) fn big_decimal(fields: Fields) -> Option<String> {
    let unscaled = match fields.integer("intCompact").filter(|&compact| compact != i64::MIN) {
        Some(compact) => compact.to_string(),
        None => big_integer(fields.follow("intVal")?)?.to_string(),
    };
    let (sign, digits) = unscaled.split_at(usize::from(unscaled.starts_with('-')));
    let scale = i64::from(i32::try_from(fields.integer("scale")?).ok()?);
    let whole_digits = digits.len() as i64 - scale;
    Some(match whole_digits {
        _ if scale == 0 => unscaled.clone(),
        1.. if scale > 0 => format!("{sign}{}.{}", &digits[..whole_digits as usize], &digits[whole_digits as usize..]),
        -5..=0 if scale > 0 => format!("{sign}0.{}{digits}", "0".repeat(-whole_digits as usize)),
        _ if digits.len() == 1 => format!("{unscaled}E{:+}", whole_digits - 1),
        _ => format!("{sign}{}.{}E{:+}", &digits[..1], &digits[1..], whole_digits - 1),
    })
}

pub(super) fn uuid(fields: Fields) -> Option<String> {
    let hex = format!("{:016x}{:016x}", fields.integer("mostSigBits")?, fields.integer("leastSigBits")?);
    Some([&hex[..8], &hex[8..12], &hex[12..16], &hex[16..20], &hex[20..]].join("-"))
}
