//! `dominated_groups`, `dominator_tree` and `largest_dominated`, which stay small where `dominated` would list millions
//! of objects.

use std::borrow::Cow;

use datafusion::arrow::array::{Array, ArrayRef};
use datafusion::common::Result;

use super::{classes_named, numbers};
use crate::graph::{Cut, Graph, SiblingGroup};
use crate::heap::ObjectIndex;
use crate::snapshot::Part;
use crate::sql::class_names::name_array;
use crate::sql::functions::{Call, Function, Parameter, Returns, RowLists};
use crate::sql::reference::reference_array;
use crate::sql::types::SqlType::{Integer, Reference, Text};
use crate::sql::types::{integer_array, text_array};

pub(super) const DOMINATED_GROUPS: Function = Function {
    name: "dominated_groups",
    usage: "r [, bytes]",
    description: "`dominated(r)` by class. An object that retains at least `bytes` is a group of its own.",
    parameters: &[Parameter::Reference, Parameter::Integer],
    optional: 1,
    returns: Returns::Rows(&[
        ("class_name", Text),
        ("objects", Integer),
        ("retained_size", Integer),
        ("largest", Reference),
    ]),
    parts: &[Part::Classes, Part::Retention, Part::Tree],
    evaluate: dominated_groups,
    ..Function::OF_REFERENCE
};

pub(super) const DOMINATOR_TREE: Function = Function {
    name: "dominator_tree",
    usage: "r [, depth [, own_bytes [, least_bytes [, 'snapshot']]]]",
    description: "The dominator tree below `r`, or from its top if `r` is NULL, with the siblings of one class merged. \
                  An object that retains `own_bytes` stays apart, and a group below `least_bytes` is left out.",
    parameters: &[
        Parameter::Reference,
        Parameter::Integer,
        Parameter::Integer,
        Parameter::Integer,
        Parameter::Snapshot,
    ],
    optional: 4,
    returns: Returns::Rows(&[
        ("id", Integer),
        ("parent_id", Integer),
        ("depth", Integer),
        ("class_name", Text),
        ("objects", Integer),
        ("retained_size", Integer),
        ("retained_objects", Integer),
        ("largest", Reference),
        ("field", Text),
    ]),
    is_foldable: false,
    parts: &[Part::Edges, Part::Classes, Part::Retention, Part::Tree],
    evaluate: dominator_tree,
    ..Function::OF_REFERENCE
};

pub(super) const LARGEST_DOMINATED: Function = Function {
    name: "largest_dominated",
    usage: "r, count [, 'class' [, 'snapshot']]",
    description: "The objects of `dominated(r)` that retain most, or those at the top of the tree if `r` is NULL.",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Text, Parameter::Snapshot],
    optional: 2,
    returns: Returns::Rows(&[
        ("address", Reference),
        ("class_name", Text),
        ("shallow_size", Integer),
        ("retained_size", Integer),
        ("retained_objects", Integer),
    ]),
    is_foldable: false,
    evaluate: largest_dominated,
    ..DOMINATED_GROUPS
};

/// `Some(None)` is the top of the tree, and `None` an object that the snapshot lacks.
fn dominators(call: &Call, graph: &Graph) -> Result<Vec<Option<Option<ObjectIndex>>>> {
    let (given, numbers) = (call.array(0)?, numbers(call, graph, 0)?.into_iter().enumerate());
    Ok(numbers.map(|(row, number)| if given.is_null(row) { Some(None) } else { number.map(Some) }).collect())
}

fn dominated_groups(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let (mut grouper, mut lists) = (graph.grouper()?, RowLists::default());
    for (parent, own_bytes) in numbers(call, &graph, 0)?.into_iter().zip(call.counts(1, usize::MAX)?) {
        let of_parent =
            |(parent, bytes)| grouper.groups(Some(parent), Cut { depth: 1, own_bytes: bytes as u64, least_bytes: 0 });
        lists.push(parent.zip(own_bytes).map(of_parent).transpose()?.flatten())?;
    }
    let groups = || lists.rows.iter();
    lists.finish(
        call,
        vec![
            name_array(call.heap, groups().map(|group| Some(group.class)))?,
            integer_array(groups().map(|group| Some(group.objects as i64))),
            integer_array(groups().map(|group| Some(group.bytes as i64))),
            reference_array(call.id, groups().map(|group| graph.address_of(group.largest()))),
        ],
    )
}

fn dominator_tree(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let (mut grouper, mut lists) = (graph.grouper()?, RowLists::default());
    let (depths, own, least) = (call.counts(1, 1)?, call.counts(2, usize::MAX)?, call.counts(3, 0)?);
    for (row, dominator) in dominators(call, &graph)?.into_iter().enumerate() {
        let (own_bytes, least_bytes) = (own[row].unwrap_or(usize::MAX) as u64, least[row].unwrap_or(0) as u64);
        let cut = Cut { depth: depths[row].unwrap_or(1), own_bytes, least_bytes };
        let groups = dominator.map(|dominator| grouper.groups(dominator, cut)).transpose()?.flatten();
        lists.push(groups.map(|groups| (1i64..).zip(groups)))?;
    }
    let groups = || lists.rows.iter().map(|(_, group)| group);
    let counts = |count: fn(&SiblingGroup) -> u64| integer_array(groups().map(|group| Some(count(group) as i64)));
    let fields = groups().map(|group| Ok(graph.holding_field(group.largest())?));
    lists.finish(
        call,
        vec![
            integer_array(lists.rows.iter().map(|&(id, _)| Some(id))),
            integer_array(groups().map(|group| Some(group.parent? as i64 + 1))),
            counts(|group| group.depth as u64),
            name_array(call.heap, groups().map(|group| Some(group.class)))?,
            counts(|group| group.objects),
            counts(|group| group.bytes),
            counts(|group| group.retained_objects),
            reference_array(call.id, groups().map(|group| graph.address_of(group.largest()))),
            text_array(fields.collect::<Result<Vec<Option<Cow<str>>>>>()?),
        ],
    )
}

fn largest_dominated(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let (grouper, tree, classes) = (graph.grouper()?, graph.tree()?, graph.object_classes()?);
    let (counts, names, mut lists) = (call.counts(1, 0)?, call.optional_texts(2)?, RowLists::default());
    for (row, dominator) in dominators(call, &graph)?.into_iter().enumerate() {
        let wanted = classes_named(call, names[row].as_deref())?;
        let is_wanted = |&child: &ObjectIndex| wanted.as_ref().is_none_or(|wanted| wanted.contains(classes.of(child)));
        let children = dominator.and_then(|dominator| grouper.children(dominator)).zip(counts[row]);
        lists
            .push(children.map(|(children, count)| graph.largest_of(children.filter(is_wanted), count)).transpose()?)?;
    }
    let objects = graph.lookup().all_numbered(lists.rows.iter().map(|&(_, object)| Some(object)));
    lists.finish(
        call,
        vec![
            reference_array(call.id, objects.iter().map(|object| Some(object.as_ref()?.address))),
            name_array(call.heap, objects.iter().map(|object| Some(object.as_ref()?.class)))?,
            integer_array(objects.iter().map(|object| Some(object.as_ref()?.size as i64))),
            integer_array(lists.rows.iter().map(|&(bytes, _)| Some(bytes as i64))),
            integer_array(lists.rows.iter().map(|&(_, object)| Some(tree.span(object).len() as i64))),
        ],
    )
}
