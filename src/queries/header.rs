//! The comment atop a query file: its description, and its parameters with their defaults.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;

use crate::quotes;
use crate::sql::{Parameter, Parameters};

static PARAMETER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u:^@param)[ \t]+\$?([0-9A-Za-z_]+)(?:[ \t]*=[ \t]*('[^']*'|"[^"]*"|[^ \t]+))?[ \t]*(.*)"#)
        .expect("the pattern is valid")
});

#[derive(Clone, Debug, Default)]
pub(crate) struct Header {
    /// The first line.
    pub summary: String,
    /// The lines after it.
    pub details: String,
    pub parameters: Vec<Declared>,
}

#[derive(Clone, Debug)]
pub(crate) struct Declared {
    pub name: String,
    /// As written, with its quotes.
    pub default: Option<String>,
    pub description: String,
}

impl Header {
    pub fn parse(text: &str) -> Self {
        let lines = text.trim_start_matches('\u{feff}').lines().map(str::trim).filter(|line| !line.is_empty());
        let comments = lines.map_while(|line| line.strip_prefix("--").or_else(|| line.strip_prefix("//")));
        let (mut prose, mut parameters) = (Vec::new(), Vec::new());
        for comment in comments.map(str::trim).filter(|comment| !comment.is_empty()) {
            match comment.starts_with('@').then(|| PARAMETER.captures(comment)).flatten() {
                Some(parts) => parameters.push(Declared {
                    name: parts[1].to_owned(),
                    default: parts.get(2).map(|default| default.as_str().to_owned()),
                    description: parts[3].to_owned(),
                }),
                None => prose.push(comment),
            }
        }
        let (summary, details) = prose.split_first().unwrap_or((&"", &[]));
        Self { summary: (*summary).to_owned(), details: details.join(" "), parameters }
    }

    pub(super) fn check_defaults(&self) -> Result<(), String> {
        self.parameters.iter().try_for_each(|Declared { name, default, .. }| {
            quotes::check_value(default.as_deref().unwrap_or("")).map_err(|cause| format!("@param {name}: {cause}"))
        })
    }

    pub fn with_defaults(&self, given: &Parameters) -> Parameters {
        let default = |declared: &Declared| Some((declared.name.clone(), Parameter::parse(declared.default.as_ref()?)));
        self.parameters.iter().filter_map(default).chain(given.clone()).collect()
    }
}

impl fmt::Display for Declared {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.default {
            Some(default) => write!(f, "{}={default}", self.name),
            None => f.write_str(&self.name),
        }
    }
}
