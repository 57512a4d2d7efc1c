//! `format_bytes`

use super::{Function, Parameter, Returns};
use crate::sql::types::{SqlType, text_array};

pub(crate) const FORMAT_BYTES: Function = Function {
    name: "format_bytes",
    usage: "n",
    description: "A number of bytes for people to read, such as `1.5 GiB`.",
    parameters: &[Parameter::Any],
    returns: Returns::Always(SqlType::Text),
    parts: &[],
    evaluate: |call| Ok(text_array(call.integers(0)?.iter().map(|bytes| bytes.map(format_bytes)))),
    ..Function::OF_REFERENCE
};

pub(crate) fn format_bytes(bytes: i64) -> String {
    let (mut amount, mut units) = (bytes as f64, ["KiB", "MiB", "GiB", "TiB", "PiB", "EiB"].into_iter());
    let mut text = format!("{bytes} B");
    // From here on, the amount would be rounded to 1024.0.
    while let Some(unit) = units.next().filter(|_| amount.abs() >= 1023.95) {
        amount /= 1024.0;
        text = format!("{amount:.1} {unit}");
    }
    text
}
