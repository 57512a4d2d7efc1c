//! `path_steps`

use datafusion::arrow::array::{Array, ArrayRef, AsArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, plan_datafusion_err};
use foldhash::HashSet;

use super::numbers;
use crate::graph::{Avoid, Edge, Graph, Step, Via, holder_class, member_name};
use crate::heap::{Address, Heap, Object, ObjectIndex};
use crate::snapshot::Part;
use crate::sql::class_names;
use crate::sql::functions::{Call, Function, Parameter, Returns, RowLists};
use crate::sql::reference::reference_array;
use crate::sql::types::SqlType::{Integer, Reference, Text};
use crate::sql::types::{integer_array, list_of, text_array};

/// A long path has so many steps at each end.
const END_STEPS: usize = 50;

pub(super) const PATH_STEPS: Function = Function {
    name: "path_steps",
    usage: "r [, ignored]",
    description: "The best path that uses nothing in a list of `'Class.field'`, `'0xSOURCE>0xTARGET'` and `'0xROOT'`. \
                  Of more than 100 steps, it has the first and the last 50.",
    parameters: &[Parameter::Reference, Parameter::Any],
    optional: 1,
    returns: Returns::Rows(&[
        ("depth", Integer),
        ("address", Reference),
        ("class_name", Text),
        ("kind", Text),
        ("field", Text),
        ("idx", Integer),
        ("strength", Text),
        ("root_kind", Text),
        ("frame", Text),
    ]),
    is_foldable: false,
    parts: &[Part::Inbound, Part::Paths(None)],
    evaluate,
    ..Function::OF_REFERENCE
};

struct Ignored<'a> {
    heap: &'a Heap,
    roots: HashSet<Address>,
    references: HashSet<(Address, Address)>,
    /// The names of a class and of its member.
    fields: Vec<(&'a str, &'a str)>,
}

impl<'a> Ignored<'a> {
    fn parse(heap: &'a Heap, items: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut ignored = Self { heap, roots: HashSet::default(), references: HashSet::default(), fields: Vec::new() };
        let address = |text: &str| Address::new(u64::from_str_radix(text.trim().strip_prefix("0x")?, 16).ok()?);
        for item in items {
            if let Some(root) = address(item) {
                ignored.roots.insert(root);
            } else if let Some(ends) = item.split_once('>').and_then(|(from, to)| address(from).zip(address(to))) {
                ignored.references.insert(ends);
            } else {
                let (class, field) = item.rsplit_once('.').ok_or_else(|| {
                    plan_datafusion_err!("cannot ignore '{item}': write 'Class.field', '0xSOURCE>0xTARGET' or '0xROOT'")
                })?;
                ignored.fields.push((class_names::resolve(heap, class)?, field));
            }
        }
        Ok(ignored)
    }

    fn is_empty(&self) -> bool {
        self.roots.is_empty() && self.references.is_empty() && self.fields.is_empty()
    }
}

impl Avoid for Ignored<'_> {
    fn reference(&self, source: &Object, edge: &Edge) -> bool {
        let own = holder_class(source.class, source.shape);
        let classes = [own, if let Via::Field(slot) = edge.via { slot.declared_in } else { own }];
        let is_named = |&(class, field): &(&str, &str)| {
            classes.iter().any(|&id| self.heap.class(id).name == class)
                && member_name(self.heap, edge.via).as_deref() == Some(field)
        };
        self.references.contains(&(source.address, edge.target)) || self.fields.iter().any(is_named)
    }

    fn root(&self, root: &Object) -> bool {
        self.roots.contains(&root.address)
    }
}

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (heap, graph, mut lists) = (call.heap, call.snapshot.graph()?, RowLists::default());
    let given = (call.arguments.len() > 1).then(|| call.array(1)).transpose()?;
    let given = given.map(|given| cast(&given, &list_of(DataType::Utf8View))).transpose()?;
    for (row, end) in numbers(call, &graph, 0)?.into_iter().enumerate() {
        let items = given.as_ref().filter(|given| given.is_valid(row)).map(|given| given.as_list::<i64>().value(row));
        let ignored = Ignored::parse(heap, items.iter().flat_map(|items| items.as_string_view()).flatten())?;
        lists.push(end.map(|end| steps(&graph, end, &ignored)).transpose()?.flatten())?;
    }
    let steps = || lists.rows.iter().map(|(_, step)| step);
    lists.finish(
        call,
        vec![
            integer_array(lists.rows.iter().map(|&(depth, _)| Some(depth as i64))),
            reference_array(call.id, steps().map(|step| Some(step.object.address))),
            text_array(steps().map(|step| Some(step.class_name(heap)))),
            text_array(steps().map(|step| Some(step.onward?.via.kind()))),
            text_array(steps().map(|step| step.field(heap))),
            integer_array(steps().map(|step| step.onward?.via.index().map(i64::from))),
            text_array(steps().map(|step| Some(<&str>::from(step.onward?.strength)))),
            text_array(steps().map(|step| step.root.map(<&str>::from))),
            text_array(steps().map(|step| graph.frame_text(step))),
        ],
    )
}

/// Each step comes with its depth.
fn steps<'a>(graph: &Graph<'a>, end: ObjectIndex, ignored: &Ignored) -> Result<Option<Vec<(usize, Step<'a>)>>> {
    let route = if ignored.is_empty() { graph.route(&*graph.paths(None)?, end) } else { graph.detour(end, ignored)? };
    let Some(route) = route else { return Ok(None) };
    let first = 0..route.len().min(END_STEPS);
    let (last, mut steps) = (route.len().saturating_sub(END_STEPS).max(first.end)..route.len(), Vec::new());
    for places in [first, last] {
        steps.extend(places.clone().zip(graph.detour_steps(&route, places, ignored)?));
    }
    Ok(Some(steps))
}
