//! `dominated_groups`, which stays small where `dominated` would list millions of objects.

use std::cmp::Reverse;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StructArray};
use datafusion::arrow::datatypes::{DataType, Field, Fields};
use datafusion::common::Result;
use foldhash::HashMap;

use super::numbers;
use crate::graph::Graph;
use crate::heap::{Address, ObjectIndex};
use crate::snapshot::Part;
use crate::sql::functions::{Call, Function, Parameter, Returns};
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, integer_array, list_array, list_of, text_array};

pub(super) const DOMINATED_GROUPS: Function = Function {
    name: "dominated_groups",
    usage: "r [, bytes]",
    description: "`dominated(r)` by class, as a list of `class_name`, `objects`, `retained_size` and `largest`. \
                  An object that retains at least `bytes` is a group of its own.",
    parameters: &[Parameter::Reference, Parameter::Integer],
    optional: 1,
    returns: Returns::Computed(|_, _| Ok(list_of(DataType::Struct(group_fields())))),
    parts: &[Part::Retention, Part::Tree],
    evaluate,
    ..Function::OF_REFERENCE
};

struct Group<'a> {
    class_name: &'a str,
    objects: i64,
    bytes: u64,
    /// Of two objects that retain the same, the one at the lower address counts as larger.
    largest: (u64, Reverse<Address>),
}

fn group_fields() -> Fields {
    let members = [
        ("class_name", SqlType::Text),
        ("objects", SqlType::Integer),
        ("retained_size", SqlType::Integer),
        ("largest", SqlType::Reference),
    ];
    members.into_iter().map(|(name, of)| Field::new(name, of.arrow(), true)).collect()
}

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let (tree, mut all, mut lengths) = (graph.tree()?, Vec::new(), Vec::new());
    for (parent, own_from) in numbers(call, &graph, 0)?.into_iter().zip(call.counts(1, usize::MAX)?) {
        let children = parent.and_then(|parent| tree.children(parent)).zip(own_from);
        let found = children.map(|(children, own_from)| groups(&graph, children, own_from as u64)).transpose()?;
        lengths.push(found.as_ref().map(Vec::len));
        all.extend(found.into_iter().flatten());
    }
    let members = vec![
        text_array(all.iter().map(|group| Some(group.class_name))),
        integer_array(all.iter().map(|group| Some(group.objects))),
        integer_array(all.iter().map(|group| Some(group.bytes as i64))),
        reference_array(call.id, all.iter().map(|group| Some(group.largest.1.0))),
    ];
    list_array(Arc::new(StructArray::try_new(group_fields(), members, None)?), &lengths)
}

fn groups<'a>(graph: &Graph<'a>, children: impl Iterator<Item = ObjectIndex>, own_from: u64) -> Result<Vec<Group<'a>>> {
    let (heap, retention) = (graph.heap(), graph.retention()?);
    let (mut groups, mut positions) = (Vec::new(), HashMap::default());
    for (nth, child) in children.enumerate() {
        graph.heap().monitor().check_at(nth)?;
        let Some((object, bytes)) = graph.lookup().numbered(child).zip(retention.size(child)) else { continue };
        let (class_name, size) = (heap.class(object.class).name.as_str(), (bytes, Reverse(object.address)));
        let position =
            if bytes >= own_from { groups.len() } else { *positions.entry(class_name).or_insert(groups.len()) };
        if position == groups.len() {
            groups.push(Group { class_name, objects: 0, bytes: 0, largest: size });
        }
        let group = &mut groups[position];
        group.objects += 1;
        group.bytes = group.bytes.saturating_add(bytes);
        group.largest = group.largest.max(size);
    }
    Ok(groups)
}
