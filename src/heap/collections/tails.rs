//! The lengths of lists whose every cell is a list, as Scala's are.

use foldhash::HashMap;
use parking_lot::Mutex;

use super::Collection;
use super::shapes::Chain;
use super::visited::Visited;
use crate::heap::Address;

/// The length is kept for one cell in so many.
const SPACING: u64 = 64;

/// Without these lengths, asking each cell of a list for its size would take quadratic time.
#[derive(Default)]
pub(super) struct Tails(Mutex<HashMap<Address, Option<u64>>>);

impl Tails {
    /// `None` if the list is damaged.
    pub fn length(&self, list: &Collection, shape: &Chain) -> Option<u64> {
        let (lookup, mut known) = (list.lookup, self.0.lock());
        let (mut cells, mut visited) = (Vec::new(), Visited::sampled(lookup.index_end()));
        let mut next = Some(list.object.address);
        let rest = loop {
            let Some(cell) = next.filter(|_| next != list.binding.end) else { break Some(0) };
            if let Some(&rest) = known.get(&cell) {
                break rest;
            }
            cells.push(cell);
            let object = lookup.object(cell).filter(|_| visited.enter(cell));
            match object.and_then(|object| shape.next.reference(lookup, &object)) {
                Some(tail) => next = tail,
                None => break None,
            }
        };
        for (count, &cell) in (1..).zip(cells.iter().rev()).filter(|(count, _)| count % SPACING == 0) {
            known.insert(cell, rest.map(|rest| rest + count));
        }
        Some(rest? + cells.len() as u64)
    }
}
