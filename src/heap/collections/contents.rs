//! What is read from a collection.

use super::description::Part;
use crate::heap::{Address, Value};

/// An element, or an entry of a map. A key or value that is a primitive is `None` here.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Item {
    /// The element, or the entry's key.
    pub key: Option<Address>,
    pub value: Option<Address>,
    /// The object that holds the two, such as a `HashMap$Node`, where there is one.
    pub node: Option<Address>,
}

#[derive(Debug, Default)]
pub(crate) struct Contents {
    /// In the order of iteration.
    pub items: Vec<Item>,
    /// The keys and values that are primitives, at the positions of their items. Most collections leave it empty.
    pub(super) primitives: Vec<[Option<Value>; 2]>,
    /// A part is not in the snapshot, or links form a loop: `items` has what could be read.
    pub is_damaged: bool,
}

impl Contents {
    /// The key and value of each item, be they references or primitives.
    pub fn into_values(self) -> impl Iterator<Item = [Value; 2]> {
        let primitives = self.primitives.into_iter().chain(std::iter::repeat([None; 2]));
        self.items.into_iter().zip(primitives).map(|(item, primitives)| item.values(primitives))
    }
}

impl Item {
    pub(super) fn values(self, [key, value]: [Option<Value>; 2]) -> [Value; 2] {
        [key.unwrap_or(Value::Object(self.key)), value.unwrap_or(Value::Object(self.value))]
    }

    pub(super) fn of(key: Option<Address>) -> Self {
        Self { key, ..Self::default() }
    }

    pub(super) fn swapped_if(self, is_swapped: bool) -> Self {
        if is_swapped { Self { key: self.value, value: self.key, ..self } } else { self }
    }

    pub(super) fn part(&self, part: Part) -> Option<Address> {
        match part {
            Part::Key => self.key,
            Part::Value => self.value,
        }
    }
}
