//! OQL. Expected values follow from `demo/Library.java`, from heaps built here, and from how MAT behaves.

mod errors;
mod extensions;
mod garbage;
mod gates;
mod language;
mod odd_heaps;
mod traps;
mod twins;

use crate::support::{DEMO, Outcome, Sandbox};

const MODEL: &str = "org.eclipse.mat.snapshot.model";

fn run(query: &str) -> Outcome {
    Sandbox::new().query(&[DEMO, "--oql"], query)
}

/// Each query must give these rows, in this order, parted by spaces.
#[track_caller]
fn expect(cases: &[(&str, &str)]) {
    expect_on(&Sandbox::new(), &[DEMO], cases);
}

#[track_caller]
fn expect_on(sandbox: &Sandbox, arguments: &[&str], cases: &[(&str, &str)]) {
    for (query, rows) in cases {
        let outcome = sandbox.query(&[arguments, &["--oql"]].concat(), query);
        assert_eq!(outcome.code, Some(0), "{query}: {}", outcome.stderr);
        assert_eq!(outcome.rows().join(" "), *rows, "{query}");
    }
}

/// Each query must fail with this complaint.
#[track_caller]
fn expect_refusals(cases: &[(&str, &str)]) {
    let sandbox = Sandbox::new();
    cases.iter().for_each(|(query, complaint)| sandbox.query(&[DEMO, "--oql"], query).assert_fails(1, complaint));
}

/// Each expression must have this value for the member with the id 7.
#[track_caller]
fn expect_of_member(cases: &[(&str, &str)]) {
    let items: Vec<_> = cases.iter().map(|case| case.0).collect();
    let row = run(&format!("SELECT {} FROM Library$Member m WHERE m.id = 7", items.join(", "))).cells().remove(0);
    assert_eq!(items.into_iter().zip(row.iter().map(String::as_str)).collect::<Vec<_>>(), cases);
}
