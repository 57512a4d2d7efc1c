//! The diagnosis, on heaps whose leaks and sizes are known from how they are built.

mod command;
mod functions;
mod verdicts;

use crate::support::Sandbox;
use crate::support::builder::Value::{self, Boolean, Int, Long, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL};

/// What a panel retains: 24 bytes of its own, and a `long[1000]`.
const PANEL: u64 = 24 + 8016;

struct Program {
    heap: HeapBuilder,
    list: Id,
    panel: Id,
}

impl Program {
    fn new() -> Self {
        let mut heap = HeapBuilder::new();
        let list = heap.class("java/util/ArrayList", &[("elementData", NULL), ("size", Int(0))]);
        let panel = heap.class("app/Panel", &[("points", NULL), ("closed", Boolean(false))]);
        // As in a JVM, the classes stay when their last instances go. An array keeps that of arrays.
        let array = heap.array(&[NULL]);
        [list, panel, array].into_iter().for_each(|object| heap.root(object));
        Self { heap, list, panel }
    }

    fn payload(&mut self) -> Value {
        Ref(self.heap.array(&[Long(1); 1000]))
    }

    fn panels(&mut self, count: usize, are_closed: bool) -> Vec<Value> {
        let mut panel = |_| {
            let points = self.payload();
            Ref(self.heap.instance(self.panel, &[points, Boolean(are_closed)]))
        };
        (0..count).map(&mut panel).collect()
    }

    fn list(&mut self, elements: &[Value]) -> Value {
        let array = self.heap.array(elements);
        Ref(self.heap.instance(self.list, &[Ref(array), Int(elements.len() as i32)]))
    }

    /// The one instance of a new class.
    fn object(&mut self, class: &str, fields: &[(&str, Value)]) -> Value {
        let class = self.heap.class(class, fields);
        self.heap.root(class);
        Ref(self.heap.instance(class, &fields.iter().map(|&(_, value)| value).collect::<Vec<_>>()))
    }

    fn statics(&mut self, class: &str, statics: &[(&str, Value)]) {
        let class = self.heap.define(class, ClassSpec { statics, ..ClassSpec::default() });
        self.heap.root(class);
    }
}

/// `app.Desk.panels` is a list of so many panels.
fn desk(count: usize, are_closed: bool) -> Vec<u8> {
    let mut program = Program::new();
    let panels = program.panels(count, are_closed);
    let list = program.list(&panels);
    program.statics("app/Desk", &[("panels", list)]);
    program.heap.finish()
}

/// Closed panels are in `app.Feed.targets`, and behind lambdas in `app.Theme.hooks`.
fn two_holders(count: usize) -> Vec<u8> {
    let mut program = Program::new();
    let panels = program.panels(count, true);
    let lambda = program.heap.class("app/Panel$$Lambda$1", &[("arg$1", NULL)]);
    program.heap.root(lambda);
    let lambdas: Vec<_> = panels.iter().map(|&panel| Ref(program.heap.instance(lambda, &[panel]))).collect();
    let (targets, hooks) = (program.list(&panels), program.list(&lambdas));
    program.statics("app/Feed", &[("targets", targets)]);
    program.statics("app/Theme", &[("hooks", hooks)]);
    program.heap.finish()
}

/// The bytes of a list of an even number of elements, without those.
fn list_bytes(count: u64) -> u64 {
    24 + 16 + 4 * count
}

fn findings(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    super::saved(sandbox, arguments, "diagnose", "verdict kind culprit")
}
