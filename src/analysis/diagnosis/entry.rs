//! One entry of a structure, with the objects near it.

use crate::analysis::case::{Case, Found};
use crate::analysis::code::{Role, is_capture};
use crate::heap::{ObjectIndex, Shape};

const NEAR_OBJECTS: usize = 24;
const NEAR_DEPTH: u8 = 4;

pub(super) struct Entry<'a> {
    /// The element, or a map's key and value.
    pub parts: [Option<Found<'a>>; 2],
    pub top: ObjectIndex,
    pub weight: f64,
    /// The parts and what they refer to, without what many entries share.
    pub near: Vec<Near<'a>>,
}

#[derive(Clone, Copy)]
pub(super) struct Near<'a> {
    pub found: Found<'a>,
    pub bytes: u64,
    pub depth: u8,
    /// Only wrappers, such as lambdas and a library's objects, lie between the entry and it.
    pub is_wrapped: bool,
}

impl<'a> Entry<'a> {
    pub fn bytes(&self) -> u64 {
        self.near.iter().map(|near| near.bytes).max().unwrap_or(0)
    }

    /// What the entry is kept for: the application's object inside its wrappers, or else its largest part.
    pub fn subject(&self, case: &Case<'a>) -> Option<Near<'a>> {
        let is_own = |near: &Near| case.code.is_application(near.found.object.class);
        let choices = || self.near.iter().filter(|near| near.depth == 0 || (near.is_wrapped && is_own(near)));
        let most = choices().map(|near| near.bytes).max()?;
        let rank = |near: &&Near| {
            (
                is_own(near),
                is_own(near) && !is_wrapper(case, &near.found),
                case.code.role(near.found.object.class) != Role::Data,
                near.bytes,
            )
        };
        choices().filter(|near| near.bytes >= most / 3).max_by_key(rank).copied()
    }
}

/// A lambda, an inner class, or an object of a library.
fn is_wrapper(case: &Case, found: &Found) -> bool {
    let fields = case.heap.fields_of(found.object.class);
    !case.code.is_application(found.object.class)
        || (fields.len() <= 4 && fields.iter().any(|&slot| is_capture(&case.heap.field(slot).name)))
}

pub(super) fn near<'a>(case: &Case<'a>, parts: [Option<Found<'a>>; 2]) -> Vec<Near<'a>> {
    let mut all: Vec<Near> = Vec::new();
    let add = |all: &mut Vec<Near<'a>>, found: Found<'a>, depth, is_wrapped| {
        if all.len() < NEAR_OBJECTS && all.iter().all(|near| near.found.number != found.number) {
            all.push(Near { found, bytes: case.weight(found.number), depth, is_wrapped });
        }
    };
    parts.into_iter().flatten().for_each(|part| add(&mut all, part, 0, true));
    let mut next = 0;
    while let Some(&Near { found, depth, is_wrapped, .. }) = all.get(next).filter(|_| all.len() < NEAR_OBJECTS) {
        next += 1;
        let is_closed = case.code.is_hub(&found.object)
            || case.code.role(found.object.class) == Role::Data
            || found.object.shape != Shape::Instance
            || case.lookup.collection(&found.object).is_some();
        if is_closed || depth == NEAR_DEPTH {
            continue;
        }
        let is_wrapped = is_wrapped && is_wrapper(case, &found);
        let is_link = |child: &Found| child.object.class == found.object.class && depth > 0;
        for child in case.references(&found.object).iter().filter_map(|edge| case.found(edge.target)) {
            if case.code.role(child.object.class) != Role::Data
                && !is_link(&child)
                && child.object.class != case.heap.class_class()
            {
                add(&mut all, child, depth + 1, is_wrapped);
            }
        }
    }
    all
}
