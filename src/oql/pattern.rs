//! Java's regular expressions, in the syntax of the `regex` crate.

use regex::Regex;

use super::problem::{Place, Problem};

/// MAT's patterns take `[]`, and a `$` before the end, literally, as class names have them.
pub(super) fn with_class_name_signs(pattern: &str) -> String {
    let mut result = String::new();
    let mut rest = pattern;
    while let Some(next) = rest.chars().next() {
        let length = match next {
            '\\' if rest.starts_with(r"\Q") => rest.find(r"\E").unwrap_or(rest.len()),
            '\\' => rest.chars().take(2).map(char::len_utf8).sum(),
            '[' if rest.starts_with("[]") => 2,
            _ => next.len_utf8(),
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        result.push_str(match piece {
            "[]" => r"\[\]",
            "$" if !rest.is_empty() => r"\$",
            _ => piece,
        });
    }
    result
}

/// Matches the texts that `java` matches as a whole.
///
/// A dot takes line ends too, as it does in MAT, whose text has them escaped.
pub(super) fn compile(java: &str, place: Place) -> Result<Regex, Problem> {
    let complain = |cause: &str| {
        let problem = place.problem(format!("this pattern cannot be used: {cause}"));
        problem.hint("a pattern is a Java regular expression for the whole text, in which .* stands for anything")
    };
    let translated = translate(java).map_err(complain)?;
    // On its own first, lest a stray parenthesis pair with those around it.
    Regex::new(&translated).and_then(|_| Regex::new(&format!("(?s)^(?:{translated})$"))).map_err(|error| {
        complain(error.to_string().lines().next_back().unwrap_or_default().trim_start_matches("error: "))
    })
}

fn translate(java: &str) -> Result<String, &'static str> {
    let mut result = String::new();
    let (mut rest, mut follows_quantifier, mut open_classes) = (java, false, 0usize);
    while let Some(next) = rest.chars().next() {
        let is_quantifier = open_classes == 0 && "*+?}".contains(next);
        match next {
            '+' if follows_quantifier => return Err("possessive quantifiers are not supported"),
            '*' if follows_quantifier => return Err("a quantifier follows another"),
            '[' => open_classes += 1,
            ']' => open_classes = open_classes.saturating_sub(1),
            _ => {}
        }
        follows_quantifier = is_quantifier;
        rest = &rest[next.len_utf8()..];
        match next {
            '\\' => rest = escape(rest, &mut result),
            _ => result.push(next),
        }
    }
    Ok(result)
}

/// Appends the escape whose backslash came before `rest`, and returns what follows it.
fn escape<'a>(rest: &'a str, result: &mut String) -> &'a str {
    const POSIX: [&str; 13] = [
        "Lower", "Upper", "ASCII", "Alpha", "Digit", "Alnum", "Punct", "Graph", "Print", "Blank", "Cntrl", "XDigit",
        "Space",
    ];
    let mut characters = rest.chars();
    let (letter, mut rest) = (characters.next(), characters.as_str());
    let negation = if letter.is_some_and(char::is_uppercase) { "^" } else { "" };
    let ascii_class = |name: &str| format!("[[:{negation}{}:]]", name.to_lowercase());
    result.push_str(&match letter {
        Some('d' | 'D') => ascii_class("digit"),
        Some('w' | 'W') => ascii_class("word"),
        Some('s' | 'S') => ascii_class("space"),
        Some('Q') => {
            let quoted;
            (quoted, rest) = rest.split_once(r"\E").unwrap_or((rest, ""));
            regex::escape(quoted)
        }
        Some(letter @ ('p' | 'P')) if rest.starts_with('{') => {
            let name;
            (name, rest) = rest[1..].split_once('}').unwrap_or_default();
            if POSIX.contains(&name) { ascii_class(name) } else { format!("\\{letter}{{{name}}}") }
        }
        Some(sign) if !sign.is_ascii_alphanumeric() => regex::escape(&sign.to_string()),
        other => ['\\'].into_iter().chain(other).collect(),
    });
    rest
}

/// Whether the pattern is written as for SQL's `LIKE`: with a `%` at an end, and no `.*`.
pub(super) fn has_sql_wildcards(java: &str) -> bool {
    (java.starts_with('%') || java.ends_with('%') && !java.ends_with(r"\%")) && !java.contains(".*")
}

/// The same pattern for SQL's `LIKE`, which is much faster, if it has only plain text, `.` and `.*`.
pub(super) fn as_sql_like(java: &str) -> Option<String> {
    let mut result = String::new();
    let mut characters = java.chars().peekable();
    while let Some(next) = characters.next() {
        result.push(match next {
            '.' => characters.next_if_eq(&'*').map_or('_', |_| '%'),
            '\\' => characters.next().filter(|sign| sign.is_ascii_punctuation() && !r"%_\".contains(*sign))?,
            _ if "%_*+?^$|()[]{}".contains(next) => return None,
            _ => next,
        });
    }
    Some(result)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn matches(pattern: &str, text: &str) -> bool {
        compile(&with_class_name_signs(pattern), Place::default()).unwrap().is_match(text)
    }

    #[test]
    fn patterns_mean_what_they_do_in_java() {
        assert!(matches("a.Map$Entry[]", "a.Map$Entry[]") && matches(r"^a\$b$", "a$b"));
        assert!(!matches("a|b", "ab") && !matches(r"\d", "٣") && matches(r"[\w.]+\S", "a.b_é"));
        assert!(matches(r"\Qa$*[]\E.", "a$*[]!") && matches(r"\<\p{Alpha}+\>", "<ab>") && matches("[*+]+", "+*"));
        for refused in ["a)(b", "(?=a)a", r"(a)\1", "a*+", "[a", "*a"] {
            assert!(compile(refused, Place::default()).is_err(), "{refused}");
        }
    }

    #[test]
    fn only_plain_patterns_become_like() {
        assert_eq!(as_sql_like(r"java\..*x."), Some("java.%x_".into()));
        assert_eq!([".*?", "a*", "100%", r"a\\b", r"\d"].map(as_sql_like), [const { None }; 5]);
    }
}
