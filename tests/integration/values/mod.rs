//! Strings, boxes and enum constants as values in SQL.

mod differential;
mod generator;
mod identity;
mod output;

use std::collections::HashMap;

use crate::support::Sandbox;
use crate::support::builder::{ClassSpec, HeapBuilder, Id, NULL, Value};

/// Builds Java's values, each as a new object unless it is an enum constant.
pub struct Values {
    pub heap: HeapBuilder,
    classes: HashMap<String, Id>,
    constants: HashMap<(String, String), Id>,
}

impl Values {
    pub fn new() -> Self {
        let mut heap = HeapBuilder::new();
        let classes = HashMap::from([("Enum".into(), heap.class("java/lang/Enum", &[("name", NULL)]))]);
        Self { heap, classes, constants: HashMap::new() }
    }

    pub fn string(&mut self, text: &str) -> Value {
        Value::Ref(self.heap.string(text))
    }

    pub fn boxed(&mut self, value: Value) -> Value {
        let name = match value {
            Value::Int(_) => "Integer",
            Value::Long(_) => "Long",
            Value::Double(_) => "Double",
            Value::Boolean(_) => "Boolean",
            Value::Char(_) => "Character",
            _ => unreachable!(),
        };
        let define = || self.heap.class(&format!("java/lang/{name}"), &[("value", value)]);
        let class = *self.classes.entry(name.into()).or_insert_with(define);
        Value::Ref(self.heap.instance(class, &[value]))
    }

    pub fn constant(&mut self, class: &str, name: &str) -> Value {
        let parent = self.classes["Enum"];
        let define = || self.heap.define(class, ClassSpec { parent, ..ClassSpec::default() });
        let id = *self.classes.entry(class.into()).or_insert_with(define);
        Value::Ref(*self.constants.entry((class.into(), name.into())).or_insert_with(|| {
            let name = self.heap.string(name);
            self.heap.instance(id, &[Value::Ref(name)])
        }))
    }

    /// Saves the heap with a class `Cell` that has an instance for each value, numbered from 0.
    pub fn into_cells(mut self, values: &[Value], sandbox: &Sandbox) -> &'static str {
        let class = self.heap.class("Cell", &[("id", Value::Int(0)), ("item", NULL)]);
        for (id, &value) in (0..).zip(values) {
            self.heap.instance(class, &[Value::Int(id), value]);
        }
        sandbox.write("cells.hprof", self.heap.finish())
    }
}
