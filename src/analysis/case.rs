//! A heap under examination: its graph, with what is known of its classes and of its memory outside the heap.

use std::iter::Sum;
use std::ops::Add;

use foldhash::HashMap;
use parking_lot::Mutex;
use rayon::prelude::*;

use super::code::Code;
use super::knowledge::Knowledge;
use super::native::Native;
use super::variables::{self, Variable};
use crate::error::Result;
use crate::graph::{Edge, Freed, Graph, Liveness, Reachability, Retention, Rules, Strength, Via};
use crate::heap::{Address, ClassId, ClassSet, Heap, Lookup, Object, ObjectIndex, Shape};

/// What is further down a chain than this is taken to be part of it.
const MAX_CLIMB: usize = 4096;
const LARGE_COLLECTION: u64 = 1024;

/// What a user may choose about a diagnosis.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    /// The user's own, which comes before the built-in.
    pub knowledge: Knowledge,
    /// The application's packages. Without any, the snapshot tells.
    pub application: Vec<String>,
    /// Findings have no text from the heap at all: not the start of a thread's name, nor the name of a variable.
    pub hides_thread_names: bool,
}

/// Bytes in the heap and outside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Size {
    pub heap: u64,
    pub native: u64,
}

impl Size {
    pub fn total(self) -> u64 {
        self.heap.saturating_add(self.native)
    }

    pub fn times(self, factor: f64) -> Self {
        Self { heap: (self.heap as f64 * factor) as u64, native: (self.native as f64 * factor) as u64 }
    }

    pub fn less(self, other: Self) -> Self {
        Self { heap: self.heap.saturating_sub(other.heap), native: self.native.saturating_sub(other.native) }
    }
}

impl Add for Size {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { heap: self.heap.saturating_add(other.heap), native: self.native.saturating_add(other.native) }
    }
}

impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), Add::add)
    }
}

/// An object with its number.
#[derive(Clone, Copy)]
pub(super) struct Found<'a> {
    pub number: ObjectIndex,
    pub object: Object<'a>,
}

pub(crate) struct Case<'a> {
    pub(super) graph: Graph<'a>,
    pub(super) lookup: Lookup<'a>,
    pub(super) heap: &'a Heap,
    pub(super) rules: &'a Rules,
    pub(super) retention: &'a Retention,
    pub(super) liveness: &'a Liveness,
    pub(super) hides_thread_names: bool,
    pub(super) knowledge: Knowledge,
    pub(super) code: Code,
    pub(super) native: Native,
    pub(super) live: Size,
    pub(super) variables: HashMap<Address, Variable>,
    sizes: Mutex<HashMap<Address, u64>>,
}

impl<'a> Case<'a> {
    pub fn new(graph: Graph<'a>, settings: &Settings) -> Result<Self> {
        let (retention, knowledge) = (graph.retention()?, settings.knowledge.with_built_in());
        let native = Native::new(graph, &knowledge)?;
        let all = (0..graph.lookup().index_end() as u32).into_par_iter().map(ObjectIndex);
        let tops = all.filter(|&object| retention.dominator(object).is_none()).filter_map(|top| retention.size(top));
        Ok(Self {
            graph,
            lookup: graph.lookup(),
            heap: graph.heap(),
            rules: graph.rules()?,
            retention,
            liveness: graph.liveness()?,
            hides_thread_names: settings.hides_thread_names,
            variables: match settings.hides_thread_names {
                true => HashMap::default(),
                false => variables::find(graph.lookup(), &knowledge)?,
            },
            code: Code::new(graph.lookup(), &knowledge, &settings.application),
            knowledge,
            live: Size { heap: tops.reduce(|| 0, u64::saturating_add), native: native.total },
            native,
            sizes: Mutex::default(),
        })
    }

    /// What the object retains.
    #[inline]
    pub fn size(&self, object: ObjectIndex) -> Size {
        Size { heap: self.retention.size(object).unwrap_or(0), native: self.native.retained(object) }
    }

    #[inline]
    pub(super) fn weight(&self, object: ObjectIndex) -> u64 {
        self.size(object).total()
    }

    /// What clearing these fields would free. Each is the name of a class, and that of its field.
    pub fn freed_by_fields(&self, fields: &[(&str, &str)]) -> Result<Size> {
        let freed = self.graph.freed_by_fields(|class, name| fields.contains(&(self.name(class), name)))?;
        Ok(self.freed_size(&freed))
    }

    pub(super) fn freed_size(&self, freed: &Freed) -> Size {
        freed.tops().map(|top| self.size(top)).sum()
    }

    /// Whether it is held strongly, or may be.
    pub(super) fn is_held(&self, object: ObjectIndex) -> bool {
        matches!(self.liveness.reachability(object), Reachability::Strong | Reachability::Unknown)
    }

    pub(super) fn found(&self, address: Address) -> Option<Found<'a>> {
        self.numbered(self.lookup.index_of(address)?)
    }

    pub(super) fn numbered(&self, number: ObjectIndex) -> Option<Found<'a>> {
        Some(Found { number, object: self.lookup.numbered(number)? })
    }

    pub(super) fn follow(&self, object: &Object, field: &str) -> Option<Found<'a>> {
        self.found(self.heap.get(object, field)?.address()?)
    }

    pub(super) fn name(&self, class: ClassId) -> &'a str {
        &self.heap.class(class).name
    }

    /// The size of a known collection. Some must be walked for it, so those of large ones are kept.
    pub(super) fn entries(&self, object: &Object<'a>) -> Option<u64> {
        let collection = self.lookup.collection(object)?;
        if let Some(known) = self.counted(object).or_else(|| self.sizes.lock().get(&object.address).copied()) {
            return Some(known);
        }
        let size = collection.size()?;
        if size >= LARGE_COLLECTION {
            self.sizes.lock().insert(object.address, size);
        }
        Some(size)
    }

    /// A concurrent map's own count, which may lag a little behind its entries.
    fn counted(&self, map: &Object<'a>) -> Option<u64> {
        (self.name(map.class) == "java.util.concurrent.ConcurrentHashMap").then_some(())?;
        let cells = self.lookup.follow(map, "counterCells").map(|cells| self.references(&cells)).unwrap_or_default();
        let cells =
            cells.iter().filter_map(|cell| self.heap.get(&self.lookup.object(cell.target)?, "value")?.integer());
        let count = u64::try_from(cells.fold(self.heap.get(map, "baseCount")?.integer()?, i64::saturating_add)).ok();
        count.filter(|count| (LARGE_COLLECTION..=self.lookup.index_end() as u64).contains(count))
    }

    /// The strong references in an instance's fields, or in an array.
    pub(super) fn references(&self, object: &Object) -> Vec<Edge<'a>> {
        let mut edges = Vec::new();
        if !matches!(object.shape, Shape::Class(_)) {
            self.rules.visit(self.heap, object, |edge| {
                if edge.strength == Strength::Strong
                    && matches!(edge.via, Via::Field(_) | Via::Element(_) | Via::Unnamed)
                {
                    edges.push(edge);
                }
            });
        }
        edges
    }

    /// Whether `owner` is the object, or dominates it.
    pub(super) fn is_within(&self, object: ObjectIndex, owner: ObjectIndex) -> bool {
        let limit = self.retention.size(owner);
        let above = std::iter::successors(Some(object), |&object| self.retention.dominator(object));
        let mut above = above.take_while(|&object| self.retention.size(object) <= limit).enumerate();
        above.any(|(steps, object)| object == owner || steps == MAX_CLIMB)
    }

    /// What `read` makes of each instance of these classes that is not garbage.
    pub(super) fn scan<T: Send>(
        &self,
        classes: &ClassSet,
        read: impl Fn(Found<'a>) -> Option<T> + Sync,
    ) -> Result<Vec<T>> {
        let by_chunk = self.heap.par_scan("Looking for leaks", classes, |objects| {
            let found = objects
                .iter()
                .filter_map(|&object| Some(Found { number: self.lookup.index_of(object.address)?, object }));
            found.filter(|found| self.retention.is_reachable(found.number)).filter_map(&read).collect::<Vec<_>>()
        })?;
        Ok(by_chunk.into_iter().flatten().collect())
    }
}
