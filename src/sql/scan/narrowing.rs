//! Finds the objects whose rows a join or a filter wants, so that a reading can leave out the others.

use std::collections::BTreeSet;

use datafusion::common::Result;

use super::Key;
use crate::heap::{Address, ObjectIndex};
use crate::snapshot::{Part, Snapshot};
use crate::sql::preparing::prepare_in_place;

/// A scan of less than one part in so many of a heap is quicker than building what a lookup needs.
const SMALL_SCAN: usize = 4;

pub(super) struct Found {
    /// In the order of their addresses.
    pub objects: Vec<ObjectIndex>,
    /// What the objects refer to, if that is why they are wanted.
    pub targets: Option<BTreeSet<Address>>,
}

/// Returns `None` if the scan of so many chunks has to be made, or had better be.
pub(super) fn find(snapshot: &Snapshot, key: Key, wanted: BTreeSet<Address>, chunks: usize) -> Result<Option<Found>> {
    if wanted.is_empty() {
        return Ok(Some(Found { objects: Vec::new(), targets: None }));
    }
    let (heap, parts) = (snapshot.heap(), [if key == Key::Target { Part::Inbound } else { Part::Addresses }]);
    if snapshot.missing(&parts).next().is_some() && chunks * SMALL_SCAN < heap.chunks_with(&heap.all_classes()).len() {
        return Ok(None);
    }
    prepare_in_place(snapshot, &parts)?;
    let named = heap.lookup()?.indexes_of(wanted.iter().copied().map(Some));
    if key != Key::Target {
        return Ok(Some(Found { objects: named.into_iter().flatten().collect(), targets: None }));
    }
    // The graph has no references to what the snapshot lacks.
    let Some(targets) = named.into_iter().collect::<Option<Vec<_>>>() else { return Ok(None) };
    let inbound = snapshot.graph()?.inbound()?;
    let mut objects: Vec<_> = targets.into_iter().flat_map(|target| inbound.sources(target)).collect();
    objects.sort_unstable();
    objects.dedup();
    Ok(Some(Found { objects, targets: Some(wanted) }))
}
