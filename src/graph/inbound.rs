//! The reversed graph, as compressed sparse rows: for each object, the objects that refer to it.

use super::Graph;
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat};

pub(crate) struct Inbound {
    /// The start of each object's row, and then the end of the last row.
    starts: Flat<u32>,
    sources: Flat<u32>,
}

impl Inbound {
    /// Lists each referrer once, in the order of their addresses.
    #[inline]
    pub fn sources(&self, object: ObjectIndex) -> impl Iterator<Item = ObjectIndex> {
        let row = self.starts[object.index()] as usize..self.starts[object.index() + 1] as usize;
        self.sources[row].chunk_by(u32::eq).map(|repeats| ObjectIndex(repeats[0]))
    }
}

impl<'a> Graph<'a> {
    pub fn inbound(&self) -> Result<&'a Inbound> {
        self.part(&self.parts.inbound, |graph| {
            let [starts, sources] = graph.store().arrays("inbound", || graph.reverse_links())?;
            Ok(Inbound { starts: starts.into(), sources: sources.into() })
        })
    }

    fn reverse_links(&self) -> Result<[Bytes; 2]> {
        let (links, count) = (self.links()?, self.lookup.index_end());
        let (classes, rooted) = (self.object_classes()?, self.rooted_classes()?);
        let class = |source| rooted[classes.of(ObjectIndex(source)).index()].map(|class| class.0);
        let targets = |source: usize| links.targets(source as u32).chain(class(source as u32));
        let phase = self.heap().monitor().phase("Reversing references", 2 * count as u64);
        let mut places = self.store().zeroed::<u32>(count + 1)?;
        for source in 0..count {
            phase.pass(source)?;
            targets(source).for_each(|target| places[target as usize] += 1);
        }
        let mut total = 0;
        for place in places.iter_mut() {
            total += *place;
            *place = total;
        }
        let mut sources = self.store().zeroed::<u32>(total as usize)?;
        for source in (0..count).rev() {
            phase.pass(source)?;
            targets(source).for_each(|target| {
                let place = &mut places[target as usize];
                *place -= 1;
                sources[*place as usize] = source as u32;
            });
        }
        Ok([places.freeze(), sources.freeze()])
    }
}
