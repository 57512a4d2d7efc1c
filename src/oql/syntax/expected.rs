//! Puts what the parser expected into words, and adds a hint for the usual mistakes.

use pest::error::{Error, ErrorVariant, InputLocation};

use super::parse::Rule;
use crate::oql::problem::{Place, Problem};

pub(in crate::oql) const JAVASCRIPT_HINT: &str = "JavaScript does not run here: name the objects in FROM, test them in WHERE, \
    and list columns as in SELECT a AS x, b AS y; count, sum, ORDER BY and LIMIT do the rest";
pub(in crate::oql) const SNAPSHOT_HINT: &str = "MAT's own Java objects are not available: for classes write FROM OBJECTS \"pattern\", \
    for an object FROM OBJECTS 0x…, and for roots and snapshot facts use SQL's gc_roots and snapshot_info";

pub(super) fn problem(error: &Error<Rule>, script: &str) -> Problem {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    let mut expected: Vec<String> = Vec::new();
    if let ErrorVariant::ParsingError { positives, .. } = &error.variant {
        for words in positives.iter().map(|&rule| in_words(rule)) {
            if !expected.contains(&words) {
                expected.push(words);
            }
        }
    }
    if expected.iter().any(|words| words == VALUE) {
        expected.retain(|words| !["NOT", "DISTINCT", "OBJECTS", "AS", "`(`"].contains(&words.as_str()));
    }
    if expected.iter().any(|words| words == SOURCE) {
        expected = vec![SOURCE.into()];
    } else if expected.iter().any(|words| words == OPERATOR) {
        expected.retain(|words| words != "`(`");
    }
    let (before, rest) = script.split_at(at);
    let found = first_token(rest).map_or(END.into(), |token| format!("`{token}`"));
    let message = match expected.split_last() {
        None => format!("{found} cannot stand here"),
        Some((only, [])) => format!("expected {only}, found {found}"),
        Some((last, others)) => format!("expected {} or {last}, found {found}", others.join(", ")),
    };
    let place = Place(if rest.is_empty() { before.trim_end().len() } else { at });
    place.problem(message).hint(hint(before, rest, &expected))
}

const VALUE: &str = "a value";
const OPERATOR: &str = "an operator";
const END: &str = "the end of the query";
const SOURCE: &str = "a class name, a quoted pattern, an address or a subquery";

fn first_token(text: &str) -> Option<String> {
    let word: String = text.chars().take_while(|next| next.is_alphanumeric() || *next == '_').take(40).collect();
    if word.is_empty() { text.chars().next().map(String::from) } else { Some(word) }
}

fn in_words(rule: Rule) -> String {
    use Rule::*;
    let words = match rule {
        EOI | semicolon => END,
        script | statement | query | select | kw_explain | kw_analyze => "SELECT",
        from => "FROM",
        filter => "WHERE",
        group_by | kw_group => "GROUP BY",
        having => "HAVING",
        order_by | kw_order => "ORDER BY",
        limit => "LIMIT",
        offset => "OFFSET",
        retained_set => "AS",
        count => "a number",
        source => SOURCE,
        class_name => "a class name",
        alias => "an alias",
        label | member => "a name",
        attribute => "an @attribute",
        or | and | comparator | additive | multiplicative | like | membership | implements | null_test | dot
        | subscript | open_bracket | arguments | kw_like | kw_in | kw_implements | kw_is => OPERATOR,
        open | subquery | list => "`(`",
        close => "`)`",
        close_bracket => "`]`",
        comma => "`,`",
        colon => "`:`",
        star => "`*`",
        kw_true | kw_false => VALUE,
        _ => return format!("{rule:?}").strip_prefix("kw_").map_or(VALUE.into(), str::to_uppercase),
    };
    words.into()
}

fn hint(before: &str, rest: &str, expected: &[String]) -> &'static str {
    let expects = |words: &str| expected.iter().any(|other| other == words);
    let last_word = before.split_whitespace().next_back().unwrap_or_default();
    let is_script = rest.starts_with(['{', '?', '/', '\\']) || last_word.ends_with('=') && rest.starts_with(['=', '>']);
    if rest.starts_with("${") || last_word.ends_with('$') && rest.starts_with('{') {
        SNAPSHOT_HINT
    } else if is_script || ["heap.", "function(", "function ("].iter().any(|mark| before.contains(mark)) {
        JAVASCRIPT_HINT
    } else if last_word.eq_ignore_ascii_case("union") {
        "each query after UNION needs parentheses: … UNION (SELECT …)"
    } else if expects("AS") && expects("FROM") && !rest.is_empty() {
        "columns are parted by commas, and a name for one follows AS"
    } else if expects("`)`") || expects("`]`") {
        "a bracket is still open"
    } else if expects(SOURCE) {
        "write, for example, FROM java.lang.String s or FROM \"java\\.util\\..*\" o"
    } else if expects(VALUE) {
        "a value is a literal, a path such as s.value.@length, or a call such as toString(s)"
    } else {
        "a query reads SELECT columns FROM class alias WHERE condition"
    }
}
