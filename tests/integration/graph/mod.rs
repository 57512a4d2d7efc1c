//! Dominators, retained sizes, paths and the index.

mod cache;
mod class_held;
mod explorer;
mod extremes;
mod holders;
#[cfg(feature = "jvm-tests")]
mod jvms;
mod limits;
mod lookups;
mod random;
mod roots;

use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL, Value};
use crate::support::{Outcome, Sandbox};

const STICKY_CLASS: u8 = 0x05;
const JAVA_FRAME: u8 = 0x03;

/// A class that is a root, so that no instance retains it.
fn rooted_class(heap: &mut HeapBuilder, name: &str, spec: ClassSpec) -> Id {
    let class = heap.define(name, spec);
    heap.heap_record(STICKY_CLASS, &[Value::Ref(class)]);
    class
}

/// A rooted class with these reference fields.
fn holder_class(heap: &mut HeapBuilder, name: &str, fields: &[&str]) -> Id {
    let fields: Vec<_> = fields.iter().map(|&field| (field, NULL)).collect();
    rooted_class(heap, name, ClassSpec { fields: &fields, ..ClassSpec::default() })
}

fn holding(heap: &mut HeapBuilder, class: Id, targets: &[Id]) -> Id {
    heap.instance(class, &targets.iter().map(|&target| Value::Ref(target)).collect::<Vec<_>>())
}

/// The soft, weak, final and phantom reference classes, whose instances take 16 bytes.
fn reference_classes(heap: &mut HeapBuilder) -> [Id; 4] {
    let parent = holder_class(heap, "java/lang/ref/Reference", &["referent"]);
    ["Soft", "Weak", "Final", "Phantom"].map(|kind| {
        rooted_class(heap, &format!("java/lang/ref/{kind}Reference"), ClassSpec { parent, ..ClassSpec::default() })
    })
}

/// A dump in a sandbox of its own, under the name `dump`.
struct Dump(Sandbox);

impl Dump {
    fn new(content: impl AsRef<[u8]>) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("dump", content);
        Self(sandbox)
    }

    fn ask(&self, flags: &[&str], query: &str) -> Outcome {
        self.0.query(&[&["dump"], flags].concat(), query)
    }

    /// The rows of a query that must give no warning.
    #[track_caller]
    fn rows(&self, query: &str) -> Vec<String> {
        self.ask(&[], query).assert_quiet().rows()
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Pattern {
    /// Each points to the one before it, and the last is a root.
    Chain,
    /// Each points to the first, and a rooted array holds them all.
    Star,
}

/// A dump of so many `Link`s, of 16 bytes each.
fn links(length: u64, pattern: Pattern) -> Vec<u8> {
    let mut heap = HeapBuilder::new();
    let class = holder_class(&mut heap, "Link", &["previous"]);
    let (first, spacing) = (1 << 24, 16);
    let address = |nth: u64| first + nth * spacing;
    if pattern == Pattern::Star {
        let array_class = holder_class(&mut heap, "[LLink;", &[]);
        let array = address(length);
        heap.root(array);
        let header = [Value::Ref(array), Value::Int(0), Value::Int(length as i32), Value::Ref(array_class)];
        let elements = (0..length).flat_map(|nth| address(nth).to_be_bytes());
        heap.heap.push([0x22].into_iter().chain(heap.encode(&header)).chain(elements).collect());
    } else {
        heap.root(address(length - 1));
    }
    let mut records = Vec::new();
    for nth in 0..length {
        let previous = if nth == 0 { 0 } else { address(if pattern == Pattern::Star { 0 } else { nth - 1 }) };
        records.push(0x21);
        records.extend_from_slice(&address(nth).to_be_bytes());
        records.extend_from_slice(&[0; 4]);
        records.extend_from_slice(&class.to_be_bytes());
        records.extend_from_slice(&8u32.to_be_bytes());
        records.extend_from_slice(&previous.to_be_bytes());
    }
    heap.heap.push(records);
    heap.finish()
}
