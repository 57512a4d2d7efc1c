//! The aggregates `retained_set` and `retained_set_size`

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, UInt64Array};
use datafusion::arrow::compute::concat;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, UInt64Type};
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, Expr, Signature, Volatility, WindowFunctionDefinition,
};

use super::lists::addresses;
use crate::graph::Graph;
use crate::heap::ObjectIndex;
use crate::snapshot::{Part, Snapshot};
use crate::sql::functions::MISMATCH;
use crate::sql::preparing::prepare_in_place;
use crate::sql::reference::{REFERENCE, reference_array, references};
use crate::sql::types::{list_array, list_of, type_name};
use crate::sql::{SnapshotId, Snapshots};

/// An aggregate over a group of objects.
#[derive(Debug)]
pub(crate) struct Aggregate {
    pub name: &'static str,
    /// The arguments as the manual shows them.
    pub usage: &'static str,
    pub description: &'static str,
    pub returns: fn() -> DataType,
    /// The parts of the index that `evaluate` uses.
    parts: &'static [Part],
    /// There is at least one snapshot.
    evaluate: fn(&[Members]) -> Result<ScalarValue>,
}

/// The members of a group that are in one snapshot.
struct Members<'a> {
    id: SnapshotId,
    snapshot: &'a Snapshot,
    graph: Graph<'a>,
    members: Vec<ObjectIndex>,
}

impl Members<'_> {
    fn freed_bytes(&self) -> Result<u64> {
        if let Some(bytes) = self.graph.try_retained_set_size(&self.members)? {
            return Ok(bytes);
        }
        if self.snapshot.missing(&[Part::RetainedSets]).next().is_some() {
            prepare_in_place(self.snapshot, &[Part::RetainedSets])?;
        }
        Ok(self.graph.retained_set_size(&self.members)?)
    }
}

pub(crate) const AGGREGATES: &[&Aggregate] = &[&RETAINED_SET, &RETAINED_SET_SIZE];

pub(crate) const RETAINED_SET: Aggregate = Aggregate {
    name: "retained_set",
    usage: "r",
    description: "Aggregate: the list of objects that would be freed if all objects of the group went.",
    returns: || list_of(REFERENCE),
    parts: &[Part::RetainedSets],
    evaluate: |groups| {
        let freed = |group: &Members| {
            let freed = addresses(&group.graph, group.graph.retained_set(&group.members)?)?;
            Ok(reference_array(group.id, freed.into_iter().map(Some)))
        };
        let arrays = groups.iter().map(freed).collect::<Result<Vec<_>>>()?;
        one_list(concat(&arrays.iter().map(AsRef::as_ref).collect::<Vec<_>>())?)
    },
};

pub(crate) const RETAINED_SET_SIZE: Aggregate = Aggregate {
    name: "retained_set_size",
    usage: "r",
    description: "Aggregate: the bytes that would be freed if all objects of the group went.",
    returns: || DataType::Int64,
    parts: Part::OF_FEW_GROUPS,
    evaluate: |groups| {
        let add = |sum: u64, group: &Members| group.freed_bytes().map(|size| sum.saturating_add(size));
        Ok(ScalarValue::from(groups.iter().try_fold(0, add)? as i64))
    },
};

impl Aggregate {
    pub fn state_fields(call: &str) -> Vec<FieldRef> {
        vec![Arc::new(Field::new(format!("{call}[members]"), list_of(DataType::UInt64), true))]
    }

    pub fn udaf(&'static self, snapshots: &Snapshots) -> AggregateUDF {
        let signature = Signature::user_defined(Volatility::Immutable);
        AggregateUDF::new_from_impl(HeapUdaf { aggregate: self, snapshots: snapshots.clone(), signature })
    }

    /// What the expression needs, if it calls one of our aggregates.
    pub fn parts_of(expr: &Expr) -> Option<(&Snapshots, Vec<Part>)> {
        HeapUdaf::called_by(expr).map(|udaf| (&udaf.snapshots, udaf.aggregate.parts.to_vec()))
    }

    /// Hands a call of one of our aggregates to the query, and returns whether it was another's.
    pub fn rebind(expr: &mut Expr, query: &Snapshots) -> bool {
        let rebound = |udaf: &HeapUdaf| Some(Arc::new(udaf.aggregate.udaf(&udaf.snapshots.rebound(query)?)));
        match (HeapUdaf::called_by(expr).and_then(rebound), expr) {
            (Some(udaf), Expr::AggregateFunction(call)) => call.func = udaf,
            (Some(udaf), Expr::WindowFunction(call)) => call.fun = WindowFunctionDefinition::AggregateUDF(udaf),
            _ => return false,
        }
        true
    }
}

#[derive(Debug)]
struct HeapUdaf {
    aggregate: &'static Aggregate,
    snapshots: Snapshots,
    signature: Signature,
}

impl HeapUdaf {
    fn called_by(expr: &Expr) -> Option<&Self> {
        match expr {
            Expr::AggregateFunction(call) => call.func.inner().downcast_ref(),
            Expr::WindowFunction(call) => match &call.fun {
                WindowFunctionDefinition::AggregateUDF(udaf) => udaf.inner().downcast_ref(),
                WindowFunctionDefinition::WindowUDF(_) => None,
            },
            _ => None,
        }
    }
}

impl PartialEq for HeapUdaf {
    fn eq(&self, other: &Self) -> bool {
        self.aggregate.name == other.aggregate.name
    }
}

impl Eq for HeapUdaf {}

impl Hash for HeapUdaf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.aggregate.name.hash(state);
    }
}

impl AggregateUDFImpl for HeapUdaf {
    fn name(&self) -> &str {
        self.aggregate.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn coerce_types(&self, given: &[DataType]) -> Result<Vec<DataType>> {
        if matches!(given, [only] if *only == REFERENCE || only.is_null()) {
            return Ok(vec![REFERENCE]);
        }
        let (Aggregate { name, usage, .. }, given) = (self.aggregate, given.iter().map(type_name).collect::<Vec<_>>());
        plan_err!("{MISMATCH}{name}({usage}) cannot take ({}){MISMATCH}", given.join(", "))
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok((self.aggregate.returns)())
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        Ok(Aggregate::state_fields(args.name))
    }

    fn accumulator(&self, _: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Group { aggregate: self.aggregate, snapshots: self.snapshots.clone(), members: Vec::new() }))
    }
}

#[derive(Debug)]
struct Group {
    aggregate: &'static Aggregate,
    snapshots: Snapshots,
    /// The snapshot's number in the high half, and the object's in the low half.
    members: Vec<u64>,
}

impl Accumulator for Group {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let given: Vec<_> = references(&values[0]).flatten().collect();
        for run in given.chunk_by(|one, other| one.snapshot == other.snapshot) {
            let snapshot = self.snapshots.prepared(run[0].snapshot, &[Part::Addresses])?;
            let (graph, high_half) = (snapshot.graph()?, u64::from(run[0].snapshot.0) << 32);
            let numbers = run.iter().filter_map(|reference| graph.lookup().index_of(reference.address));
            self.members.extend(numbers.map(|number| high_half | u64::from(number.0)));
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for members in states[0].as_list::<i64>().iter().flatten() {
            self.members.extend(members.as_primitive::<UInt64Type>().values());
        }
        Ok(())
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![one_list(Arc::new(UInt64Array::from(self.members.clone())))?])
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        if self.members.is_empty() {
            return ScalarValue::try_from((self.aggregate.returns)());
        }
        self.members.sort_unstable();
        self.members.dedup();
        let id = |member: u64| SnapshotId((member >> 32) as u16);
        let runs = || self.members.chunk_by(|&one, &other| id(one) == id(other));
        let snapshots =
            runs().map(|run| self.snapshots.prepared(id(run[0]), self.aggregate.parts)).collect::<Result<Vec<_>>>()?;
        let groups = runs().zip(&snapshots).map(|(run, snapshot)| {
            let members = run.iter().map(|&member| ObjectIndex(member as u32)).collect();
            Ok(Members { id: id(run[0]), snapshot, graph: snapshot.graph()?, members })
        });
        (self.aggregate.evaluate)(&groups.collect::<Result<Vec<_>>>()?)
    }

    fn size(&self) -> usize {
        size_of::<Self>() + self.members.capacity() * size_of::<u64>()
    }
}

fn one_list(items: ArrayRef) -> Result<ScalarValue> {
    let length = items.len();
    Ok(ScalarValue::LargeList(Arc::new(list_array(items, &[Some(length)])?.as_list().clone())))
}
