//! Quotes around values, and the curly ones that come along when a query is pasted from a web page.

pub(crate) const CURLY: [char; 6] = ['‘', '’', '‚', '“', '”', '„'];
pub(crate) const ADVICE: &str = "write a straight one, ' or \"";

/// The first curly quote, with its offset.
pub(crate) fn find_curly(text: &str) -> Option<(usize, &str)> {
    text.match_indices(CURLY).next()
}

/// Refuses a value that starts with a curly quote, which would silently become part of its text.
pub(crate) fn check_value(value: &str) -> Result<(), String> {
    match find_curly(value) {
        Some((0, quote)) => Err(format!("the value starts with a curly quote {quote}: {ADVICE}")),
        _ => Ok(()),
    }
}

/// What is between a pair of straight quotes, if they enclose all of the text.
pub(crate) fn enclosed(text: &str) -> Option<&str> {
    ['\'', '"'].into_iter().find_map(|quote| text.strip_prefix(quote)?.strip_suffix(quote))
}
