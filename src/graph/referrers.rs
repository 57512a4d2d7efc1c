//! The references that lead to an object, one by one or counted by where they come from.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::hash::Hash;

use foldhash::HashMap;
use rayon::prelude::*;

use super::steps::{holder_class, member_name};
use super::{Edge, Graph};
use crate::error::Result;
use crate::heap::{Address, Heap, Object, ObjectIndex};

/// So many sources are read at a time.
const BATCH: usize = 4096;

#[derive(Clone, Copy)]
pub(crate) struct Referrer<'a> {
    pub source: Object<'a>,
    pub edge: Edge<'a>,
}

impl<'a> Referrer<'a> {
    /// The source's class, or for a class object the class that it stands for.
    pub fn class_name(&self, heap: &'a Heap) -> &'a str {
        &heap.class(holder_class(self.source.class, self.source.shape)).name
    }

    pub fn field(&self, heap: &'a Heap) -> Option<Cow<'a, str>> {
        member_name(heap, self.edge.via)
    }
}

/// The references of one kind, name and strength from the objects of one class.
#[derive(Clone, Copy)]
pub(crate) struct ReferrerGroup<'a> {
    /// The one whose source has the lowest address.
    pub first: Referrer<'a>,
    pub count: u64,
}

impl<'a> Graph<'a> {
    /// The first `count` wanted references that lead from the sources to the target.
    pub fn referrers(
        &self,
        target: Address,
        mut sources: impl Iterator<Item = ObjectIndex>,
        count: usize,
        is_wanted: impl Fn(&Referrer<'a>) -> bool,
    ) -> Result<Vec<Referrer<'a>>> {
        let mut found = Vec::new();
        while found.len() < count {
            let batch: Vec<ObjectIndex> = sources.by_ref().take(BATCH).collect();
            if batch.is_empty() {
                break;
            }
            self.visit_referrers(target, &batch, |referrer| {
                if found.len() < count && is_wanted(&referrer) {
                    found.push(referrer);
                }
            })?;
        }
        Ok(found)
    }

    /// The groups with the most references come first.
    pub fn referrer_groups(&self, target: Address, sources: &[ObjectIndex]) -> Result<Vec<ReferrerGroup<'a>>> {
        let heap = self.heap();
        // The workers must find the rules built.
        self.rules()?;
        let manner = |edge: Edge<'a>| (edge.via.kind(), edge.via.name(heap), edge.strength as u8);
        let of_batch = |batch: &[ObjectIndex]| {
            let mut groups = HashMap::default();
            self.visit_referrers(target, batch, |first| {
                let key = (holder_class(first.source.class, first.source.shape), manner(first.edge));
                add(&mut groups, key, ReferrerGroup { first, count: 1 });
            })?;
            Ok(groups.into_values().collect())
        };
        let by_batch: Result<Vec<Vec<ReferrerGroup>>> = match sources.len() {
            0..=BATCH => of_batch(sources).map(|groups| vec![groups]),
            _ => self.store().workers().run(|| sources.par_chunks(BATCH).map(of_batch).collect())?,
        };
        let mut by_name = HashMap::default();
        for group in by_batch?.into_iter().flatten() {
            add(&mut by_name, (group.first.class_name(heap), manner(group.first.edge)), group);
        }
        let mut groups: Vec<_> = by_name.into_iter().collect();
        groups.sort_unstable_by_key(|&(key, group)| (Reverse(group.count), key));
        Ok(groups.into_iter().map(|(_, group)| group).collect())
    }

    fn visit_referrers(
        &self,
        target: Address,
        sources: &[ObjectIndex],
        mut visitor: impl FnMut(Referrer<'a>),
    ) -> Result<()> {
        let (heap, rules) = (self.heap(), self.rules()?);
        heap.monitor().check()?;
        for source in self.lookup.all_numbered(sources.iter().copied().map(Some)).into_iter().flatten() {
            rules.visit_leading_to(heap, &source, target, |edge| visitor(Referrer { source, edge }));
        }
        Ok(())
    }
}

#[inline]
fn add<'a, K: Eq + Hash>(groups: &mut HashMap<K, ReferrerGroup<'a>>, key: K, more: ReferrerGroup<'a>) {
    let group = groups.entry(key).or_insert(ReferrerGroup { count: 0, ..more });
    group.count += more.count;
    if more.first.source.address < group.first.source.address {
        group.first = more.first;
    }
}
