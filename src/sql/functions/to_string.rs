//! `to_string`

use std::borrow::Cow;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, plan_datafusion_err};
use encoding_rs::Encoding;

use super::{Call, Function, Parameter, Returns};
use crate::heap::Object;
use crate::sql::Content;
use crate::sql::types::{SqlType, text_array};

pub(crate) const TO_STRING: Function = Function {
    name: "to_string",
    usage: "r [, 'charset']",
    description: "The text of a string, builder, box, enum, class, thread, `char[]`, `BigDecimal`, `UUID`, date and \
                  more; else `class@address`. With a charset, what `bytes(r)` gives is decoded.",
    parameters: &[Parameter::Reference, Parameter::Text],
    optional: 1,
    returns: Returns::Computed(|_, literals| {
        if let [_, Some(name), ..] = literals {
            Charset::named(name)?;
        }
        Ok(SqlType::Text.arrow())
    }),
    content: |arguments| Some(if arguments.len() > 1 { Content::Array } else { Content::Text }),
    evaluate,
    ..Function::OF_REFERENCE
};

/// At least so many characters of `to_string(r, 'charset')` as the third argument says. The planner puts it in, so
/// that a preview does not decode a huge array.
pub(crate) const TO_STRING_START: Function = Function {
    name: "__to_string_start",
    parameters: &[Parameter::Reference, Parameter::Text, Parameter::Integer],
    content: |_| None,
    ..TO_STRING
};

/// No charset takes more for a character, with the escape sequence before it.
const MAX_CHARACTER_BYTES: usize = 8;

#[derive(Clone, Copy)]
enum Charset {
    /// The web's names for it mean Windows-1252, but Java's do not.
    Latin1,
    /// Big-endian as in Java, unless a byte order mark says otherwise.
    Utf16,
    Other(&'static Encoding),
}

impl Charset {
    fn named(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().replace(['-', '_'], "").as_str() {
            "latin1" | "iso88591" => Ok(Self::Latin1),
            "utf16" => Ok(Self::Utf16),
            _ => Encoding::for_label_no_replacement(name.as_bytes())
                .or_else(|| Encoding::for_label_no_replacement(name.replace('_', "-").as_bytes()))
                .map(Self::Other)
                .ok_or_else(|| plan_datafusion_err!("{name} is not a charset: try utf-8, latin1 or utf-16le")),
        }
    }

    fn decode(self, bytes: &[u8]) -> Cow<'_, str> {
        match self {
            Self::Latin1 => encoding_rs::mem::decode_latin1(bytes),
            Self::Utf16 => encoding_rs::UTF_16BE.decode(bytes).0,
            Self::Other(encoding) => encoding.decode_without_bom_handling(bytes).0,
        }
    }
}

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, objects) = (call.values()?, call.objects(0)?);
    let charset = call.constant_text(1)?.map(Charset::named).transpose()?;
    // One more character is read, since the last may be cut in two.
    let wanted = call.counts(2, usize::MAX)?.first().copied().flatten().unwrap_or(0).saturating_add(1);
    let decoded = |object| {
        let (charset, bytes) = (charset?, lookup.bytes(object)?);
        Some(charset.decode(&bytes[..bytes.len().min(wanted.saturating_mul(MAX_CHARACTER_BYTES))]))
    };
    let identity = |object: &Object| format!("{}@{}", lookup.heap().class(object.class).name, object.address).into();
    let texts = lookup.texts_up_to(&objects, wanted.saturating_mul(2)).into_iter().zip(&objects);
    Ok(text_array(texts.map(|(text, object)| {
        text.or_else(|| object.as_ref().map(|object| decoded(object).unwrap_or_else(|| identity(object))))
    })))
}
