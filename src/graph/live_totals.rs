//! How many instances of each class are held how strongly.

use foldhash::HashMap;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use super::{Graph, Reachability};
use crate::error::Result;
use crate::heap::{ClassId, Object, ObjectIndex, Totals};

/// Looking an object up costs as much as scanning so many.
const LOOKUP_COST: usize = 3;
const BATCH: usize = 1 << 14;

/// By class, and then by reachability.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct LiveTotals(Vec<[Totals; Reachability::COUNT]>);

impl LiveTotals {
    pub fn by_reachability(&self, class: ClassId) -> impl Iterator<Item = (Reachability, Totals)> {
        Reachability::VARIANTS.iter().copied().zip(self.0[class.index()])
    }

    /// Of the instances that are not garbage.
    pub fn of(&self, class: ClassId) -> Totals {
        let live = self.by_reachability(class).filter(|&(held, _)| held != Reachability::None);
        live.fold(Totals::default(), |sum, (_, totals)| sum.with(totals))
    }
}

impl<'a> Graph<'a> {
    pub fn live_totals(&self) -> Result<&'a LiveTotals> {
        self.warn_of_missing_roots()?;
        self.part(&self.parts.live_totals, |graph| graph.store().record("live", || graph.count_live()))
    }

    /// The totals of all instances are known, so only those that are not held strongly are counted.
    fn count_live(&self) -> Result<LiveTotals> {
        const PHASE: &str = "Counting live objects";
        let (lookup, heap, liveness, count) = (self.lookup, self.heap(), self.liveness()?, self.lookup.index_end());
        let tally = |objects: &[Object]| {
            let mut weaker: HashMap<(ClassId, Reachability), Totals> = HashMap::default();
            for (object, number) in objects.iter().zip(lookup.indexes_of_chunk(objects)) {
                match number.map_or(Reachability::None, |number| liveness.reachability(number)) {
                    Reachability::Strong => {}
                    held => weaker.entry((object.class, held)).or_default().add(object.size),
                }
            }
            weaker
        };
        let batches = (0..count).into_par_iter().step_by(BATCH).map(|first| {
            let numbers = (first as u32..count.min(first + BATCH) as u32).map(ObjectIndex);
            numbers.filter(|&number| liveness.reachability(number) != Reachability::Strong)
        });
        // A lookup misses the second of two objects at one address, which a damaged snapshot may have.
        let are_few = || batches.clone().map(Iterator::count).sum::<usize>() * LOOKUP_COST < count;
        let tallies = if heap.object_count() == count as u64 && are_few() {
            let phase = heap.monitor().phase(PHASE, count.div_ceil(BATCH) as u64);
            let objects =
                batches.map(|numbers| Vec::from_iter(lookup.all_numbered(numbers.map(Some)).into_iter().flatten()));
            objects.map(|objects| phase.advance(1).map(|()| tally(&objects))).collect()
        } else {
            heap.par_scan(PHASE, &heap.all_classes(), tally)
        };
        let mut totals = vec![[Totals::default(); Reachability::COUNT]; heap.classes().len()];
        heap.classes().for_each(|(id, class)| totals[id.index()][Reachability::Strong as usize] = class.instances);
        for ((class, held), weaker) in tallies?.into_iter().flatten() {
            let of_class = &mut totals[class.index()];
            of_class[held as usize] = of_class[held as usize].with(weaker);
            let Totals { count, bytes } = &mut of_class[Reachability::Strong as usize];
            (*count, *bytes) = (count.saturating_sub(weaker.count), bytes.saturating_sub(weaker.bytes));
        }
        Ok(LiveTotals(totals))
    }
}
