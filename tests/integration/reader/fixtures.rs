//! Small heaps, and questions about one object in them.

use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{HeapBuilder, Id, NULL, Value};
use crate::support::{Outcome, Sandbox};

pub const HEAP: &str = "test.hprof";

pub fn saved(heap: &HeapBuilder) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(HEAP, heap.finish());
    sandbox
}

/// Selects `columns`, in which `r` is the object.
pub fn ask(sandbox: &Sandbox, object: Id, columns: &str) -> Outcome {
    ask_with(sandbox, &[], object, columns)
}

pub fn ask_with(sandbox: &Sandbox, flags: &[&str], object: Id, columns: &str) -> Outcome {
    sandbox.query(&[&[HEAP], flags].concat(), &format!("select {columns} from (select object_at({object}) r)"))
}

#[track_caller]
pub fn answer(sandbox: &Sandbox, object: Id, columns: &str) -> String {
    ask(sandbox, object, columns).rows().concat()
}

pub fn strings<const N: usize>(heap: &mut HeapBuilder, texts: [&str; N]) -> [Value; N] {
    texts.map(|text| Ref(heap.string(text)))
}

/// The classes of a hash map and of its nodes.
pub fn hash_map_classes(heap: &mut HeapBuilder) -> (Id, Id) {
    (
        heap.class("java/util/HashMap", &[("table", NULL), ("size", Int(0))]),
        heap.class("java/util/HashMap$Node", &[("key", NULL), ("value", NULL), ("next", NULL)]),
    )
}
