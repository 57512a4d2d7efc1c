//! Names and numbers, as people read them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// Each alternative keeps its one group, and drops the counter or address after it.
const GENERATED: &str = r"(?x)
      (\$\$Lambda) (?:\$\d+)?
    | (\$Proxy | jdk\.proxy | Generated\w*?Accessor) \d+
    | (\$\$\w+\$\$) (?:[0-9a-f]+\b)
    | (\$(?:ByteBuddy|HibernateProxy|MockitoMock)\$) \w+
    | [+./] 0x[0-9a-f]{6,}";
const MAX_WORDS: usize = 2;

/// A class name or path without the counters and addresses that differ between runs.
pub(crate) fn stable_name(text: &str) -> Cow<'_, str> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(GENERATED).expect("the pattern is valid"));
    PATTERN.replace_all(text, "$1$2$3$4")
}

/// A class's stable name without its package.
pub(super) fn simple_name(class: &str) -> String {
    stable_name(class).rsplit('.').next().unwrap_or_default().to_owned()
}

/// The class whose source has the code: for a lambda or an anonymous class, the one that it is written in.
pub(super) fn source_class(class: &str) -> String {
    let stable = stable_name(class);
    let class = stable.split("$$Lambda").next().unwrap_or_default();
    class
        .rsplit_once('$')
        .filter(|(_, number)| number.parse::<u32>().is_ok())
        .map_or(class, |(outer, _)| outer)
        .to_owned()
}

/// Servers name threads after their request or user, but the first words are the program's own.
pub(crate) fn start_of_name(name: &str) -> String {
    let is_in_word = |character: char| character.is_alphabetic() || character == '-';
    let mut rest = name.trim_start_matches(is_in_word);
    for _ in 1..MAX_WORDS {
        let next_word = rest.strip_prefix(' ').filter(|next| next.starts_with(is_in_word));
        rest = next_word.map_or(rest, |next| next.trim_start_matches(is_in_word));
    }
    format!("{}{}", &name[..name.len() - rest.len()], if rest.is_empty() { "" } else { "…" })
}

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

pub(super) fn bytes(amount: u64) -> String {
    format_bytes(amount.try_into().unwrap_or(i64::MAX))
}

/// With commas between the thousands.
pub(super) fn number(count: u64) -> String {
    let digits = count.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Such as `all` or `85%`, for a share from 0 to 1.
pub(super) fn share(part: f64) -> String {
    if part > 0.9999 { "all".into() } else { format!("{:.0}%", (100.0 * part).min(99.0)) }
}

/// `a`, `a and b`, or `a, b and c`.
pub(super) fn listed(items: &[String]) -> String {
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// A field's name in lower case, without underscores or a prefix such as that of `isClosed` or `mSize`.
pub(super) fn plain(field: &str) -> String {
    let field = field.trim_start_matches('_');
    let after = |prefix| field.strip_prefix(prefix).filter(|rest| rest.starts_with(char::is_uppercase));
    ["is", "has", "was", "m"].into_iter().find_map(after).unwrap_or(field).replace('_', "").to_lowercase()
}
