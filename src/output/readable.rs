//! Numbers and lists as people like to read them.

use indicatif::HumanCount;
use unicode_width::UnicodeWidthStr;

/// Whether a column counts bytes. A bare `_size` will not do: Java fields have such names too.
pub(super) fn is_bytes(heading: &str) -> bool {
    const ENDINGS: [&str; 5] = ["shallow_size", "retained_size", "retained_set_size", "array_size", "_bytes"];
    let inner = ["sum(", "min(", "max("].iter().find_map(|call| heading.strip_prefix(call)?.strip_suffix(')'));
    let heading = inner.unwrap_or(heading);
    let name = heading.split('(').next().unwrap_or(heading);
    !heading.contains(' ') && (name == "bytes" || ENDINGS.iter().any(|ending| name.ends_with(ending)))
}

/// `1,234,567`
pub(crate) fn grouped(number: i64) -> String {
    format!("{}{}", if number < 0 { "-" } else { "" }, HumanCount(number.unsigned_abs()))
}

/// A line for each row, with the columns lined up.
pub(crate) fn aligned<const N: usize>(rows: Vec<[String; N]>) -> Vec<String> {
    let widths: [usize; N] = std::array::from_fn(|at| rows.iter().map(|row| row[at].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let cells = row.iter().zip(widths).map(|(cell, width)| cell.clone() + &" ".repeat(width - cell.width() + 2));
        cells.collect::<String>().trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::{grouped, is_bytes};

    #[test]
    fn digits_come_in_threes() {
        assert_eq!([0, 999, 1000, -123_456, 1_234_567].map(grouped), ["0", "999", "1,000", "-123,456", "1,234,567"]);
    }

    #[test]
    fn only_sizes_are_taken_for_bytes() {
        assert!(["retained_size", "sum(objects.shallow_size)", "retained_size(o.this)"].into_iter().all(is_bytes));
        assert!(!["size", "batch_size", "count(shallow_size)", "Int64(1) + shallow_size"].into_iter().any(is_bytes));
    }
}
