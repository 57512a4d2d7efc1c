//! Visits the items of collections that are kept in arrays.

use super::Item;
use super::path::{Path, reference};
use super::shapes::{Array, Counters, Links};
use super::walk::Walk;
use crate::heap::{Object, Value};

const NULL: Value = Value::Object(None);

impl<'a> Walk<'_, 'a> {
    pub(super) fn array(&mut self, shape: &Array) -> Option<()> {
        let (collection, heap) = (self.collection, self.lookup.heap());
        let Some(array) = collection.follow(&shape.at)? else { return Some(()) };
        let values = shape.values.as_ref().map_or(Some(None), |path| collection.follow(path))?;
        let is_swapped = shape.swapped_if.as_ref().map_or(Some(false), |path| collection.is_set(path))?;
        let take = |walk: &mut Self, index: u32| {
            let [key, value] = match &values {
                Some(values) => [heap.element(&array, index)?, heap.element(values, index)?],
                None if shape.pairs => [heap.element(&array, 2 * index)?, heap.element(&array, 2 * index + 1)?],
                None => [heap.element(&array, index)?, NULL],
            };
            let [key, value] = if is_swapped { [value, key] } else { [key, value] };
            walk.place_values([key, if collection.is_map() { value } else { NULL }]);
            Some(())
        };
        if let Some(links) = &shape.links {
            return self.linked_places(links, take);
        }
        let states = shape.states.as_ref().map_or(Some(None), |states| collection.follow(&states.at)?.map(Some))?;
        let has_zero_key = shape.zero_key_if.as_ref().map_or(Some(false), |path| collection.is_set(path))?;
        for index in collection.places(shape, &array)? {
            if self.is_full() {
                break;
            }
            let is_used = match states.as_ref().zip(shape.states.as_ref()) {
                Some((array, states)) => (states.min..=states.max).contains(&heap.element(array, index)?.integer()?),
                None if shape.zero_key_if.is_none() => true,
                None if Some(index + 1) == array.length() => has_zero_key,
                None => !is_zero(heap.element(&array, index)?),
            };
            if is_used {
                take(self, index)?;
            }
        }
        Some(())
    }

    fn linked_places(&mut self, links: &Links, take: impl Fn(&mut Self, u32) -> Option<()>) -> Option<()> {
        let (collection, heap) = (self.collection, self.lookup.heap());
        let (next, count) = (collection.follow(&links.next)??, collection.number(&links.count)?);
        (count <= heap.readable_length(&next)?.into()).then_some(())?;
        let mut index = collection.read(&links.first)?.integer()? as u32;
        for _ in 0..count {
            if self.is_full() {
                break;
            }
            take(self, index)?;
            index = heap.element(&next, index)?.integer()? as u32;
        }
        Some(())
    }

    pub(super) fn counters(&mut self, shape: &Counters) -> Option<()> {
        let (collection, lookup) = (self.collection, self.lookup);
        let position = |path: &Path| Some(collection.number(path)? / shape.step.get());
        let (mut next, end) = (position(&shape.start)?, position(&shape.end)?);
        let (mut buffer, jump) = (collection.reference(&shape.at)?, collection.binding.end);
        (next <= end).then_some(())?;
        while next < end && !self.is_full() {
            let array = self.enter(buffer?)?;
            let array = super::plain_array(lookup, array)?;
            let at = |index: u64| reference(lookup.heap().element(&array, index as u32)?);
            // The last place of a buffer that can be outgrown leads to the next buffer.
            let places = u64::from(lookup.heap().readable_length(&array)?).checked_sub(shape.jump.is_some().into())?;
            let last = end.min(next + places);
            while next < last && !self.is_full() {
                match at(next % places)? {
                    element if element.is_some() && element == jump => break,
                    // A producer has claimed the place, and is yet to fill it.
                    None => {}
                    element => self.place(Item::of(element)),
                }
                next += 1;
            }
            buffer = at(places).flatten();
        }
        Some(())
    }

    pub(super) fn bits(&mut self, at: &Path, universe: &Path) -> Option<()> {
        let (lookup, universe) = (self.lookup, self.collection.follow(universe)??);
        let bits = self.collection.read(at)?;
        let words: Option<Object<'a>> = bits.address().map_or(Some(None), |array| lookup.object(array).map(Some))?;
        for index in 0..lookup.heap().readable_length(&universe)? {
            let word = words.map_or(Some(bits), |words| lookup.heap().element(&words, index / 64))?.integer()?;
            if word >> (index % 64) & 1 == 1 {
                self.place(Item::of(lookup.heap().element(&universe, index)?.address()));
            }
        }
        Some(())
    }
}

/// Hash tables compare the bits of a key, so -0.0 is not zero.
fn is_zero(key: Value) -> bool {
    matches!(key, NULL | Value::Boolean(false))
        || key.integer() == Some(0)
        || key.fraction().map(f64::to_bits) == Some(0)
}
