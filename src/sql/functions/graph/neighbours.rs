//! `inbounds` and `outbounds`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::Result;

use super::lists::{RETURNS_REFERENCES, addresses, reference_lists};
use super::numbers;
use crate::snapshot::Part;
use crate::sql::functions::{Call, Function};

pub(crate) const INBOUNDS: Function = Function {
    name: "inbounds",
    description: "The list of distinct objects that refer to this one, implied references included.",
    returns: RETURNS_REFERENCES,
    parts: &[Part::Inbound, Part::View],
    evaluate: inbounds,
    ..Function::OF_REFERENCE
};

pub(crate) const OUTBOUNDS: Function = Function {
    name: "outbounds",
    description: "The list of distinct objects that this one refers to, its class among them.",
    returns: RETURNS_REFERENCES,
    parts: &[Part::Edges],
    evaluate: outbounds,
    ..Function::OF_REFERENCE
};

fn inbounds(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let (inbound, view) = (graph.inbound()?, call.snapshot.view()?);
    let list = |object| addresses(&graph, inbound.sources(object).filter(|&source| view.has_numbered(source)));
    reference_lists(call.id, numbers(call, &graph, 0)?.into_iter().map(|object| object.map(list).transpose()))
}

fn outbounds(call: &Call) -> Result<ArrayRef> {
    let graph = call.snapshot.graph()?;
    let lists =
        call.objects(0)?.into_iter().map(|object| Ok(object.map(|object| graph.outbound(&object)).transpose()?));
    reference_lists(call.id, lists)
}
