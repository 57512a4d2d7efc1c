//! Lets a description have its keywords in any case. The names of classes and fields keep theirs.

use toml::de::{DeTable, DeValue};

/// The keys whose values are keywords too.
const CHOICES: [&str; 5] = ["kind", "shape", "view", "skip_null", "role"];

/// The same text, so that errors keep their places. Text that is not TOML is left as it is.
pub(super) fn in_lower_case(text: &str) -> String {
    let mut lowered = text.to_owned();
    if let Ok(table) = DeTable::parse(text) {
        lower_keywords(&DeValue::Table(table.into_inner()), &mut lowered);
    }
    lowered
}

fn lower_keywords(value: &DeValue, text: &mut str) {
    for item in value.as_array().into_iter().flatten() {
        lower_keywords(item.get_ref(), text);
    }
    for (key, value) in value.as_table().into_iter().flatten() {
        let is_choice = value.get_ref().is_str() && CHOICES.contains(&&*key.get_ref().to_lowercase());
        for span in [key.span()].into_iter().chain(is_choice.then(|| value.span())) {
            text[span].make_ascii_lowercase();
        }
        lower_keywords(value.get_ref(), text);
    }
}
