//! The HPROF format: what real files contain, in built heaps and from real JVMs.

mod android;
mod arrival;
mod blanked;
mod cache;
mod classes;
mod containers;
mod damage;
mod framing;
#[cfg(feature = "jvm-tests")]
mod jvms;
mod orders;
mod runtimes;
mod sizes;
mod threads;
mod values;

use crate::support::builder::{HeapBuilder, NULL, Value};
use crate::support::{Outcome, Sandbox};

const NODES: &str = r#"select count(*), sum(n) from "Node""#;
const TRUNCATED: &str = "select truncated from snapshot_info";

/// Adds a chain of `Node`s, whose `n` counts from 1.
fn with_nodes(mut heap: HeapBuilder, count: i32) -> HeapBuilder {
    let class = heap.class("Node", &[("n", Value::Int(0)), ("next", NULL)]);
    (1..=count).fold(0, |next, n| heap.instance(class, &[Value::Int(n), Value::Ref(next)]));
    heap
}

fn nodes(count: i32) -> HeapBuilder {
    with_nodes(HeapBuilder::new(), count)
}

fn ask(dump: impl AsRef<[u8]>, query: &str) -> Outcome {
    let sandbox = Sandbox::new();
    sandbox.query(&[sandbox.write("dump", dump)], query)
}

/// The rows of a query on a healthy dump, which must give no warning.
#[track_caller]
fn rows(heap: &HeapBuilder, query: &str) -> Vec<String> {
    ask(heap.finish(), query).assert_quiet().rows()
}
