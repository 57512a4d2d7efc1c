//! `referrers` and `referrer_groups`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use super::{classes_named, numbers};
use crate::graph::{Referrer, holder_class};
use crate::heap::ObjectIndex;
use crate::snapshot::Part;
use crate::sql::functions::{Call, Function, Parameter, Returns, RowLists};
use crate::sql::reference::reference_array;
use crate::sql::types::SqlType::{Integer, Reference, Text};
use crate::sql::types::{integer_array, text_array};

pub(super) const REFERRERS: Function = Function {
    name: "referrers",
    usage: "r [, count [, 'class' [, 'field']]]",
    description: "The references to the object in the order of their sources, or the first `count` of them. \
                  A class and a field keep those of one row of `referrer_groups`.",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Text, Parameter::Text],
    optional: 3,
    returns: Returns::Rows(&[
        ("source", Reference),
        ("class_name", Text),
        ("kind", Text),
        ("field", Text),
        ("idx", Integer),
        ("strength", Text),
    ]),
    is_foldable: false,
    parts: &[Part::Edges, Part::Classes, Part::Inbound, Part::View],
    evaluate: referrers,
    ..Function::OF_REFERENCE
};

pub(super) const REFERRER_GROUPS: Function = Function {
    name: "referrer_groups",
    description: "The references to the object, counted by the class and field that they come from.",
    returns: Returns::Rows(&[
        ("class_name", Text),
        ("kind", Text),
        ("field", Text),
        ("strength", Text),
        ("refs", Integer),
        ("example", Reference),
    ]),
    is_foldable: false,
    parts: &[Part::Edges, Part::Inbound, Part::View],
    evaluate: referrer_groups,
    ..Function::OF_REFERENCE
};

fn referrers(call: &Call) -> Result<ArrayRef> {
    let (heap, graph, view) = (call.heap, call.snapshot.graph()?, call.snapshot.view()?);
    let (inbound, classes, mut lists) = (graph.inbound()?, graph.object_classes()?, RowLists::default());
    let (counts, names, fields) = (call.counts(1, usize::MAX)?, call.optional_texts(2)?, call.optional_texts(3)?);
    for (row, (number, address)) in numbers(call, &graph, 0)?.into_iter().zip(call.addresses(0)?).enumerate() {
        let wanted = classes_named(call, names[row].as_deref())?;
        let has_class = |class| wanted.as_ref().is_none_or(|wanted| wanted.contains(class));
        let may_fit = |&source: &ObjectIndex| {
            let class = classes.of(source);
            (has_class(class) || class == heap.class_class()) && view.has_numbered(source)
        };
        let fits = |referrer: &Referrer| {
            has_class(holder_class(referrer.source.class, referrer.source.shape))
                && fields[row].as_deref().is_none_or(|field| referrer.field(heap).as_deref() == Some(field))
        };
        let count = counts[row].unwrap_or(usize::MAX);
        let list = |(number, target)| graph.referrers(target, inbound.sources(number).filter(may_fit), count, fits);
        lists.push(number.zip(address).map(list).transpose()?)?;
    }
    let rows = || lists.rows.iter();
    lists.finish(
        call,
        vec![
            reference_array(call.id, rows().map(|row| Some(row.source.address))),
            text_array(rows().map(|row| Some(row.class_name(heap)))),
            text_array(rows().map(|row| Some(row.edge.via.kind()))),
            text_array(rows().map(|row| row.field(heap))),
            integer_array(rows().map(|row| row.edge.via.index().map(i64::from))),
            text_array(rows().map(|row| Some(<&str>::from(row.edge.strength)))),
        ],
    )
}

fn referrer_groups(call: &Call) -> Result<ArrayRef> {
    let (heap, graph, view) = (call.heap, call.snapshot.graph()?, call.snapshot.view()?);
    let (inbound, mut lists) = (graph.inbound()?, RowLists::default());
    for (number, address) in numbers(call, &graph, 0)?.into_iter().zip(call.addresses(0)?) {
        let sources = |number| inbound.sources(number).filter(|&source| view.has_numbered(source)).collect::<Vec<_>>();
        let list = |(number, target)| graph.referrer_groups(target, &sources(number));
        lists.push(number.zip(address).map(list).transpose()?)?;
    }
    let firsts = || lists.rows.iter().map(|group| &group.first);
    lists.finish(
        call,
        vec![
            text_array(firsts().map(|first| Some(first.class_name(heap)))),
            text_array(firsts().map(|first| Some(first.edge.via.kind()))),
            text_array(firsts().map(|first| first.field(heap))),
            text_array(firsts().map(|first| Some(<&str>::from(first.edge.strength)))),
            integer_array(lists.rows.iter().map(|group| Some(group.count as i64))),
            reference_array(call.id, firsts().map(|first| Some(first.source.address))),
        ],
    )
}
