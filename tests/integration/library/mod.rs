//! The crate as a library. Expected values come from `demo/Library.java`, or from the heap that a test builds.

mod control;
mod diagnostics;
mod queries;
mod read_only;
mod sessions;
#[allow(dead_code, reason = "the test calls what `main` calls")]
#[path = "../../../examples/survey.rs"]
mod survey;
mod threads;

use oopsql::arrow::util::display::array_value_to_string;
use oopsql::{Answer, Engine, EngineOptions, OpenOptions, Query, Session, SessionOptions, Snapshot};

use crate::support::Sandbox;
use crate::support::builder::{HeapBuilder, NULL, Value};

const DEMO_FILE: &str = "demo/library.hprof.zst";

fn engine() -> Engine {
    Engine::new(EngineOptions::default().threads(2).no_cache()).unwrap()
}

fn session_on(snapshot: &Snapshot) -> Session {
    Session::with_options(snapshot, SessionOptions::default()).unwrap()
}

fn demo() -> Session {
    session_on(&engine().open(DEMO_FILE, &OpenOptions::default()).unwrap())
}

/// A heap with a rooted chain of so many `Node`s, whose `n` counts from 0, and one more that is garbage.
fn chain(length: i32) -> Vec<u8> {
    let mut heap = HeapBuilder::new();
    let class = heap.class("Node", &[("n", Value::Int(0)), ("next", NULL)]);
    let last = heap.instance(class, &[Value::Int(0), NULL]);
    let first = (1..length).fold(last, |next, n| heap.instance(class, &[Value::Int(n), Value::Ref(next)]));
    heap.root(first);
    heap.instance(class, &[Value::Int(-1), NULL]);
    heap.finish()
}

fn open(sandbox: &Sandbox, name: &str, dump: impl AsRef<[u8]>) -> Snapshot {
    engine().open(sandbox.path(sandbox.write(name, dump)), &OpenOptions::default()).unwrap()
}

/// Each row with its cells joined by `|`.
fn lines(answer: &Answer) -> Vec<String> {
    let rows = answer.batches.iter().flat_map(|batch| (0..batch.num_rows()).map(move |row| (batch, row)));
    rows.map(|(batch, row)| {
        Vec::from_iter(batch.columns().iter().map(|column| array_value_to_string(column, row).unwrap())).join("|")
    })
    .collect()
}

#[track_caller]
fn rows(session: &Session, query: Query) -> Vec<String> {
    lines(&session.fetch(&query).unwrap())
}

#[test]
fn the_example_finds_the_leak_of_the_demo() {
    let mut out = Vec::new();
    survey::survey(&engine(), DEMO_FILE.as_ref(), &mut out).unwrap();
    let out = String::from_utf8(out).unwrap();
    assert!(out.contains("byte[]") && out.contains("Library.receipts"), "{out}");
}
