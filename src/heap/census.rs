//! Counts objects by class, for formats that do not do so while they first read them.

use foldhash::HashMap;
use rayon::prelude::*;

use super::{AddressSpace, ChunkId, ClassId, ClassSet, Model, Source, Totals};
use crate::error::Result;
use crate::monitor::Monitor;

impl Model {
    /// Fills in `addresses`, and each class's `instances` and `chunks`, by one scan of all chunks.
    pub fn count_objects(&mut self, source: &dyn Source, monitor: &Monitor) -> Result<()> {
        let all: ClassSet = (0..self.classes.len() as u32).map(ClassId).collect();
        let phase = monitor.phase("Counting objects", self.chunks.len() as u64);
        let counts = self.chunks.par_iter().map_init(Vec::new, |objects, chunk| {
            phase.advance(1)?;
            source.scan(chunk, &all, objects);
            let (mut totals, mut addresses) = (HashMap::<ClassId, Totals>::default(), AddressSpace::default());
            for object in objects.drain(..) {
                totals.entry(object.class).or_default().add(object.size);
                addresses.note(object.address);
            }
            Ok((totals, addresses))
        });
        for (chunk, (totals, addresses)) in (0..).zip(counts.collect::<Result<Vec<_>>>()?) {
            self.addresses.merge(addresses);
            for (class, more) in totals {
                let class = &mut self.classes[class.index()];
                class.instances = class.instances.with(more);
                class.chunks.push(ChunkId(chunk));
            }
        }
        Ok(())
    }
}
