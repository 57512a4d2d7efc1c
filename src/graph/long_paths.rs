//! The two ends of a path that is too long to walk for each object on it.
//!
//! What is needed of the middle is remembered for each object. So the paths of all the nodes of a list take time
//! in proportion to their number.

use parking_lot::Mutex;

use super::path_text::MAX_PERIOD;
use super::paths::Paths;
use super::scratch::Stack;
use super::{Graph, Step};
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{FlatMut, Lazy};

/// Each end has at least so many steps.
pub(super) const END_STEPS: usize = 100;

pub(super) struct Ends<'a> {
    /// The first `END_STEPS` steps, then the last ones.
    pub steps: Vec<Step<'a>>,
    /// The number of steps between the two.
    pub skipped: usize,
    /// The length of the pattern that the first steps end with, if the skipped steps are whole repeats of it.
    pub period: Option<usize>,
}

#[derive(Default)]
pub(super) struct LongPaths(Lazy<Mutex<(FlatMut<Place>, Stack<u32>)>>);

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Place {
    /// The steps before the object. 0 also means that they are not known yet.
    depth: u32,
    /// The object that follows the first end, if this one is not before it.
    head: u32,
    /// The depth down to which the path keeps the pattern of its first end.
    regular: u32,
}

impl<'a> Graph<'a> {
    /// The path must have more than `2 * END_STEPS + MAX_PERIOD` steps.
    pub(super) fn ends(&self, paths: &Paths, end: ObjectIndex) -> Result<Option<Ends<'a>>> {
        let count = self.lookup.index_end();
        let make = || Ok(Mutex::new((self.store().zeroed(count)?, Stack::new(self.store(), count)?)));
        let (places, unknown) = &mut *paths.long_paths.0.get_or_build(make)?.lock();
        unknown.truncate(0);
        let mut source = end;
        while let Some(parent) = paths.parent(source).filter(|_| places[source.index()].depth == 0) {
            unknown.push(source.0);
            source = parent;
        }
        let head = match END_STEPS.checked_sub(places[source.index()].depth as usize + 1) {
            Some(between) => unknown.items()[unknown.len() - 1 - between],
            None => places[source.index()].head,
        };
        let Some(mut steps) = self.steps(paths, ObjectIndex(head))? else { return Ok(None) };
        steps.pop();
        let latter = &steps[END_STEPS / 2..];
        let is_period =
            |&period: &usize| latter.iter().zip(&latter[period..]).all(|(one, other)| self.alike(one, other));
        let period = (1..=MAX_PERIOD).find(is_period);

        while let Some(target) = unknown.pop().map(ObjectIndex) {
            self.heap().monitor().check()?;
            let Place { depth, regular, .. } = places[source.index()];
            let keeps_pattern = match ((depth as usize).checked_sub(END_STEPS), period, self.lookup.numbered(source)) {
                (None, ..) => true,
                (Some(beyond), Some(period), Some(object)) if regular == depth => {
                    let step = self.step(paths, source, object, self.address_of(target))?;
                    self.alike(&step, &steps[END_STEPS - period + beyond % period])
                }
                _ => false,
            };
            places[target.index()] = Place { depth: depth + 1, head, regular: regular + u32::from(keeps_pattern) };
            source = target;
        }

        let Place { depth, regular, .. } = places[end.index()];
        let between = depth as usize + 1 - 2 * END_STEPS;
        let period = period.filter(|_| regular as usize >= END_STEPS + between + MAX_PERIOD);
        let odd = period.map_or(0, |period| between % period);
        steps.extend(self.last_steps(paths, end, END_STEPS + odd)?.into_iter().flatten());
        Ok(Some(Ends { steps, skipped: between - odd, period }))
    }
}
