//! What the graph says about each class as a whole.

use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;

use super::Graph;
use crate::error::Result;
use crate::heap::{ClassId, Totals};

impl<'a> Graph<'a> {
    /// By class: the totals of its reachable instances.
    pub fn live_totals(&self) -> Result<&'a [Totals]> {
        self.warn_of_missing_roots()?;
        Ok(self.parts.live_totals.get_or_build(|| self.store().record("live", || self.count_live()))?)
    }

    /// By class: the retained sizes of those instances that no other instance of it dominates.
    /// This is a lower bound of what they retain together, since it misses what they share.
    pub fn retained_totals(&self) -> Result<&'a [u64]> {
        self.warn_of_missing_roots()?;
        Ok(self.parts.retained_totals.get_or_build(|| self.store().record("retained", || self.sum_outermost()))?)
    }

    fn count_live(&self) -> Result<Vec<Totals>> {
        let (lookup, liveness) = (self.lookup, self.liveness()?);
        let garbage_by_chunk = lookup.par_scan("Counting live objects", &lookup.all_classes(), |objects| {
            let mut garbage: HashMap<ClassId, Totals> = HashMap::default();
            for object in objects {
                if !lookup.index_of(object.address).is_some_and(|number| liveness.is_reachable(number)) {
                    garbage.entry(object.class).or_default().add(object.size);
                }
            }
            garbage
        })?;
        let mut totals: Vec<Totals> = lookup.classes().map(|(_, class)| class.instances).collect();
        for (class, garbage) in garbage_by_chunk.into_iter().flatten() {
            let totals = &mut totals[class.index()];
            totals.count = totals.count.saturating_sub(garbage.count);
            totals.bytes = totals.bytes.saturating_sub(garbage.bytes);
        }
        Ok(totals)
    }

    fn sum_outermost(&self) -> Result<Vec<u64>> {
        let (lookup, retention, tree) = (self.lookup, self.retention()?, self.tree()?);
        let mut classes = self.store().zeroed::<u32>(lookup.index_end())?;
        let shared = classes.shared();
        lookup.par_scan("Reading classes", &lookup.all_classes(), |objects| {
            for object in objects {
                if let Some(number) = lookup.index_of(object.address) {
                    shared[number.index()].store(object.class.0, Relaxed);
                }
            }
        })?;
        let phase = self.monitor().phase("Summing by class", lookup.index_end() as u64);
        let (mut totals, mut counted_until) = (vec![0u64; self.classes().len()], vec![0; self.classes().len()]);
        for (object, span) in tree.preorder() {
            phase.pass(span.start as usize)?;
            let class = classes[object.index()] as usize;
            if span.start >= counted_until[class] {
                counted_until[class] = span.end;
                totals[class] = totals[class].saturating_add(retention.size(object).unwrap_or(0));
            }
        }
        Ok(totals)
    }
}
