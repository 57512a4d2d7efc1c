//! For each object, the nearest dominator outside the JDK, as `Class.field`.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use regex::Regex;

use super::steps::holder_class;
use super::{Graph, Via};
use crate::error::Result;
use crate::heap::{Class, ClassId, Heap, ObjectIndex, ValueType, is_of_jdk};
use crate::index::{Bytes, Flat, FlatMut};

/// No label has been found yet, or there is none.
const NO_LABEL: u32 = 0;
/// The dominator holds the object in a field that is skipped.
const SKIPPED: u32 = u32::MAX;

pub(crate) struct Owners {
    /// For each object, this holds one more than its label's position in `labels`.
    numbers: Flat<u32>,
    labels: Vec<String>,
}

impl Owners {
    #[inline]
    pub fn of(&self, object: ObjectIndex) -> Option<&str> {
        self.labels.get(self.numbers[object.index()].checked_sub(1)? as usize).map(String::as_str)
    }
}

/// The labels that owners may have, numbered from 1 in an order that depends on the heap alone.
#[derive(Default)]
struct Labels<'a> {
    texts: Vec<String>,
    /// The class alone labels an owner that holds the object through several fields.
    of_class: HashMap<ClassId, u32>,
    of_field: HashMap<(ClassId, &'a str), u32>,
}

impl<'a> Labels<'a> {
    fn new(heap: &'a Heap, skip: Option<&Regex>) -> Self {
        let is_skipped = |text: &str| skip.is_some_and(|skip| skip.is_match(text));
        let mut labels = Self::default();
        for (id, class) in heap.classes().filter(|(_, class)| can_own(class) && !is_skipped(&class.name)) {
            labels.texts.push(class.name.clone());
            labels.of_class.insert(id, labels.texts.len() as u32);
            let fields = if class.instances.count > 0 { heap.fields_of(id) } else { &[] };
            let fields = fields.iter().filter(|slot| slot.value_type == ValueType::Object);
            let statics = class.statics.iter().filter(|field| field.value.address().is_some());
            for name in fields.map(|&slot| &heap.field(slot).name).chain(statics.map(|field| &field.name)) {
                let text = format!("{}.{name}", class.name);
                let number = if is_skipped(&text) { SKIPPED } else { labels.texts.len() as u32 + 1 };
                labels.texts.push(text);
                labels.of_field.insert((id, name), number);
            }
        }
        labels
    }
}

fn can_own(class: &Class) -> bool {
    class.element.is_none() && !is_of_jdk(&class.name)
}

impl Graph<'_> {
    /// Owners whose class or `Class.field` matches `skip` are passed over, as the JDK's are.
    pub fn owners(&self, skip: Option<&Regex>) -> Result<Arc<Owners>> {
        self.warn_of_missing_roots()?;
        let (cell, skip) = (self.parts.owners.cell(skip.map(Regex::as_str)), skip.cloned());
        self.part(&cell, move |graph| graph.open_owners(skip.as_ref()).map(Arc::new)).cloned()
    }

    fn open_owners(&self, skip: Option<&Regex>) -> Result<Owners> {
        let labels = Labels::new(self.heap(), skip);
        let build = || self.assign_owners(&labels).map(|numbers| [numbers]);
        let [numbers] = if skip.is_some() { build()? } else { self.store().arrays("owners", build)? };
        Ok(Owners { numbers: numbers.into(), labels: labels.texts })
    }

    fn assign_owners(&self, labels: &Labels) -> Result<Bytes> {
        let (retention, tree) = (self.retention()?, self.tree()?);
        let (mut numbers, as_owner) = self.label_direct_holdings(labels)?;
        let phase = self.heap().monitor().phase("Passing owners down", self.lookup.index_end() as u64);
        for (object, span) in tree.preorder() {
            phase.pass(span.start as usize)?;
            let Some(dominator) = retention.dominator(object) else { continue };
            numbers[object.index()] = match (numbers[object.index()], as_owner[dominator.index()]) {
                (SKIPPED, _) | (NO_LABEL, NO_LABEL) => numbers[dominator.index()],
                (NO_LABEL, class) => class,
                (field, _) => field,
            };
        }
        Ok(numbers.freeze())
    }

    /// Finds for each object the label of the field in which its dominator holds it, and that of its own class.
    fn label_direct_holdings(&self, labels: &Labels) -> Result<(FlatMut<u32>, FlatMut<u32>)> {
        let (lookup, retention, rules) = (self.lookup, self.retention()?, self.rules()?);
        let mut held = self.store().zeroed::<u32>(lookup.index_end())?;
        let mut as_owner = self.store().zeroed::<u32>(lookup.index_end())?;
        let (shared_held, shared_owners) = (held.shared(), as_owner.shared());
        let classes = labels.of_class.keys().copied().chain([lookup.heap().class_class()]).collect();
        lookup.heap().par_scan("Finding owners", &classes, |objects| {
            for object in objects {
                let class = holder_class(object.class, object.shape);
                let Some((&label, owner)) = labels.of_class.get(&class).zip(lookup.index_of(object.address)) else {
                    continue;
                };
                shared_owners[owner.index()].store(label, Relaxed);
                rules.visit(lookup.heap(), object, |edge| {
                    if let Via::Field(_) | Via::Static(_) = edge.via
                        && let Some(target) = lookup.index_of(edge.target)
                        && retention.dominator(target) == Some(owner)
                        && matches!(shared_held[target.index()].load(Relaxed), NO_LABEL | SKIPPED)
                        && let Some(&label) =
                            edge.via.name(lookup.heap()).and_then(|name| labels.of_field.get(&(class, name)))
                    {
                        shared_held[target.index()].store(label, Relaxed);
                    }
                });
            }
        })?;
        Ok((held, as_owner))
    }
}
