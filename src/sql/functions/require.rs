//! `require`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err, plan_datafusion_err, plan_err};
use strum::VariantNames;

use super::{Call, Function, Parameter, Returns};
use crate::error::SnapshotError;
use crate::heap::{Contents, Facet, Format, Heap};
use crate::snapshot::Part;
use crate::sql::types::{SqlType, boolean_array};

pub(super) const REQUIRE: Function = Function {
    name: "require",
    usage: "r, 'need'",
    description: "True, or else the query fails with the reason. The object must be `live`, or its snapshot must \
                  record `primitives`, `contents` (of arrays too), `loaders` or `threw_oom`.",
    parameters: &[Parameter::Reference, Parameter::Text],
    returns: Returns::Computed(|heap, literals| {
        let [_, Some(need)] = literals else { return plan_err!("the need in require(r, 'need') must be literal text") };
        // A query that finds no row must fail too.
        Need::named(need)?.check(heap)?;
        Ok(SqlType::Boolean.arrow())
    }),
    parts: &[],
    chosen_part: |need| (need?.parse() == Ok(Need::Live)).then_some(Part::Liveness),
    evaluate,
    ..Function::OF_REFERENCE
};

#[derive(Clone, Copy, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
enum Need {
    Live,
    Primitives,
    Contents,
    Loaders,
    ThrewOom,
}

impl Need {
    fn named(name: &str) -> Result<Self> {
        name.parse().map_err(|_| plan_datafusion_err!("{name} is no need: write {}", Self::VARIANTS.join(", ")))
    }

    fn check(self, heap: &Heap) -> crate::error::Result<()> {
        match self {
            Self::Live => Ok(()),
            Self::Primitives if heap.info().contents == Contents::ArraysBlanked => Ok(()),
            Self::Primitives | Self::Contents => heap.require(Facet::FieldValues).and(heap.require_contents()),
            Self::Loaders => heap.require(Facet::Loaders),
            Self::ThrewOom => require_oom_mark(heap),
        }
    }
}

/// Fails unless a thread without the mark of an `OutOfMemoryError` is known not to have caused the snapshot.
pub(in crate::sql) fn require_oom_mark(heap: &Heap) -> crate::error::Result<()> {
    heap.require(Facet::Threads)?;
    let threads = heap.threads();
    let lack = match heap.info().format {
        _ if threads.iter().any(|thread| heap.threw_out_of_memory(thread)) => return Ok(()),
        Format::Core => "this core does not show whether a thread ran out of memory",
        Format::Hprof if threads.is_empty() && heap.info().truncated => "the dump is cut off before its threads",
        Format::Hprof if !threads.is_empty() && threads.iter().all(|thread| thread.frames.is_empty()) => {
            "this dump has no stacks, so it does not show whether a thread ran out of memory"
        }
        _ => return Ok(()),
    };
    Err(SnapshotError::missing_facet(lack))
}

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let need = Need::named(call.constant_text(1)?.unwrap_or_default())?;
    need.check(call.heap)?;
    if need == Need::Live {
        let (lookup, live) = (call.heap.lookup()?, call.snapshot.live_view()?);
        match call.addresses(0)?.into_iter().flatten().find(|&address| !live.has(address)) {
            Some(address) if lookup.object(address).is_none() => return exec_err!("there is no object at {address}"),
            Some(address) => return exec_err!("the object at {address} is garbage: no GC root leads to it"),
            None => {}
        }
    }
    Ok(boolean_array(std::iter::repeat_n(Some(true), call.rows)))
}
