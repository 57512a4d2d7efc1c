//! Keeps the manual true.

use std::fs;
use std::path::PathBuf;

use rayon::prelude::*;
use regex::Regex;

use super::assert_contains;
use crate::support::{DEMO, Sandbox};

const REFERENCE: &str = "docs/reference.md";

#[test]
fn the_reference_is_current() {
    let generated = Sandbox::new().run(&["reference"]).assert_quiet().stdout.clone();
    if std::env::var_os("OOPSQL_REWRITE_DOCS").is_some() {
        fs::write(REFERENCE, &generated).unwrap();
    }
    assert!(fs::read_to_string(REFERENCE).unwrap() == generated, "run OOPSQL_REWRITE_DOCS=1 cargo test reference");
}

/// A block that cannot run on the demo is fenced as `text`.
#[test]
fn the_examples_run_on_the_demo() {
    let fenced = Regex::new(r"(?ms)^ *```(sql|oql)\n(.*?)^ *```").unwrap();
    let mut examples = Vec::new();
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        examples.extend(
            fenced.captures_iter(&text).map(|block| (page.clone(), format!("--{}", &block[1]), block[2].to_owned())),
        );
    }
    assert!(!examples.is_empty());
    let failures = examples.par_iter().filter_map(|(page, language, text)| {
        let outcome = Sandbox::new().run(&[DEMO, language, "-c", text]);
        (outcome.code != Some(0)).then(|| format!("{}:\n{text}{}\n", page.display(), outcome.stderr))
    });
    let failures: String = failures.collect();
    assert!(failures.is_empty(), "{failures}");
}

/// A `text` block that comes right after a query, and ends with a count of rows, is that query's result.
#[test]
fn the_printed_results_are_what_the_examples_give() {
    let pair = Regex::new(r"(?m)^```(sql|oql)\n([^`]*)```\n\n```text\n([^`]*^\(\d+ rows?\)\n)```").unwrap();
    let (sandbox, mut checked) = (Sandbox::new(), 0);
    for page in pages() {
        let text = fs::read_to_string(&page).unwrap();
        for (_, [language, query, printed]) in pair.captures_iter(&text).map(|blocks| blocks.extract()) {
            let outcome = sandbox.run(&[DEMO, &format!("--{language}"), "--format", "table", "-c", query]);
            assert!(
                outcome.stdout == printed,
                "{}:\n{query}gives\n{}{}",
                page.display(),
                outcome.stdout,
                outcome.stderr
            );
            checked += usize::from(page.ends_with("tutorial.md"));
        }
    }
    let queries = fs::read_to_string("docs/tutorial.md").unwrap().matches("```sql").count();
    assert_eq!(checked, queries, "each query in the tutorial shows its result");
}

fn pages() -> impl Iterator<Item = PathBuf> {
    ["README.md", "docs/*.md"].into_iter().flat_map(|pages| glob::glob(pages).unwrap()).map(Result::unwrap)
}

#[test]
fn completions_and_the_man_page_know_the_flags() {
    let sandbox = Sandbox::new();
    for shell in ["bash", "zsh", "fish"] {
        assert_contains(
            &sandbox.run(&["completions", shell]).assert_quiet().stdout,
            &["fail-on-rows", "leak-suspects"],
        );
    }
    let page = sandbox.run(&["man"]);
    assert_contains(
        &page.assert_quiet().stdout,
        &[".TH oopsql 1", r"fail\-on\-rows", r"include\-strings", "Exit codes"],
    );
}
