//! Which references an object has: those in its fields, and those that the JVM implies.

use std::ops::Range;

use foldhash::HashMap;

use super::class_fields::{ClassField, OmittedField};
use super::rows::EdgeFilter;
use super::{Graph, RetentionRule};
use crate::error::Result;
use crate::heap::{
    Address, ClassId, Facet, FieldSlot, Heap, Lookup, Object, ObjectIndex, Root, RootKind, Shape, Slot, Static,
    ValueType,
};

/// The strength of a reference. The variants go from the strongest to the weakest, as the collector orders them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Strength {
    Strong,
    Soft,
    Weak,
    Final,
    Phantom,
}

/// How one object holds another.
#[derive(Clone, Copy, Debug, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Via<'a> {
    Field(FieldSlot),
    Element(u32),
    Static(&'a Static),
    Unnamed,
    Class,
    Super,
    Loader,
    Constant,
    ClassField(ClassField),
    /// The edge leads from a thread to what its stack holds.
    Local(&'a Root),
}

impl<'a> Via<'a> {
    pub fn kind(self) -> &'static str {
        match self {
            Self::Local(root) => root.kind.into(),
            other => other.into(),
        }
    }

    /// The name of the field, if it is one.
    pub fn name(self, heap: &'a Heap) -> Option<&'a str> {
        match self {
            Self::Field(slot) => Some(&heap.field(slot).name),
            Self::Static(field) => Some(&field.name),
            Self::ClassField(field) => Some(field.into()),
            _ => None,
        }
    }

    /// An element's index, or the depth of a local's frame.
    pub fn index(self) -> Option<u32> {
        match self {
            Self::Element(index) => Some(index),
            Self::Local(root) => root.frame_depth,
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge<'a> {
    pub via: Via<'a>,
    /// The snapshot may lack the object at this address.
    pub target: Address,
    pub strength: Strength,
}

/// What it takes to list edges, worked out once for each heap.
pub(crate) struct Rules {
    by_class: Vec<ClassRules>,
    locals: HashMap<Address, Vec<Root>>,
    /// The locals again, in the order of their threads and addresses.
    sorted_locals: Vec<Root>,
    thread_positions: HashMap<Address, usize>,
    /// What some class holds, where the snapshot does not tell which.
    class_held: Vec<Address>,
    most_referents: usize,
}

/// The edges of a class all of whose instances have the same ones. They are strong.
pub(super) struct FixedEdges {
    pub fields: Vec<FieldSlot>,
    pub has_elements: bool,
    pub class: Option<Address>,
}

struct ClassRules {
    address: Option<Address>,
    referent: Option<(FieldSlot, Strength)>,
    has_locals: bool,
    class_fields: Vec<(ClassField, Address)>,
}

impl<'a> Graph<'a> {
    pub fn address_of(&self, object: ObjectIndex) -> Option<Address> {
        Some(self.lookup.numbered(object)?.address)
    }

    pub fn rules(&self) -> Result<&'a Rules> {
        self.part(&self.parts.rules, |graph| Ok(Rules::new(&graph.lookup, graph.rule(), graph.omitted_fields()?)))
    }

    /// The distinct objects of the snapshot that this one refers to, in the order of their addresses.
    pub fn outbound(&self, object: &Object) -> Result<Vec<Address>> {
        let mut targets = Vec::new();
        self.rules()?
            .visit(self.heap(), object, |edge| targets.extend(self.lookup.index_of(edge.target).map(|_| edge.target)));
        targets.sort_unstable();
        targets.dedup();
        Ok(targets)
    }
}

impl Rules {
    fn new(lookup: &Lookup, rule: RetentionRule, omitted: Vec<OmittedField>) -> Self {
        let class_rules = lookup.heap().classes().map(|(id, class)| {
            let fields =
                [(ClassField::Signers, class.signers), (ClassField::ProtectionDomain, class.protection_domain)];
            let fields = fields.into_iter().filter_map(|(field, value)| Some((field, value?)));
            ClassRules {
                address: class.address,
                referent: (class.instances.count > 0).then(|| referent(lookup.heap(), id)).flatten(),
                has_locals: false,
                class_fields: fields.filter(|_| rule == RetentionRule::Collector).collect(),
            }
        });
        let by_class: Vec<_> = class_rules.collect();
        let references = lookup.heap().classes().filter(|(id, _)| by_class[id.index()].referent.is_some());
        let threads = lookup
            .heap()
            .threads()
            .iter()
            .enumerate()
            .filter_map(|(position, thread)| Some((thread.object?, position)));
        let mut rules = Self {
            most_referents: references.map(|(_, class)| class.instances.count as usize).sum(),
            by_class,
            locals: HashMap::default(),
            sorted_locals: Vec::new(),
            thread_positions: threads.collect(),
            class_held: Vec::new(),
        };
        for root in lookup.heap().roots() {
            if let Some(thread) = holding_thread(lookup, root) {
                rules.by_class[thread.class.index()].has_locals = true;
                rules.locals.entry(thread.address).or_default().push(*root);
                rules.sorted_locals.push(*root);
            }
        }
        rules.sorted_locals.sort_by_key(|local| (local.thread, local.address));
        for OmittedField { field, value, holder } in omitted {
            match holder.and_then(|holder| rules.by_class.get_mut(holder.index())) {
                Some(holder) => holder.class_fields.push((field, value)),
                None => rules.class_held.push(value),
            }
        }
        rules
    }

    pub(super) fn class_held(&self) -> &[Address] {
        &self.class_held
    }

    /// No more references than this are other than strong.
    pub(super) fn most_referents(&self) -> usize {
        self.most_referents
    }

    /// Where the thread is in `Heap::threads`.
    pub(super) fn thread_position(&self, thread: Address) -> Option<usize> {
        self.thread_positions.get(&thread).copied()
    }

    #[inline(always)]
    pub fn visit<'a>(&'a self, heap: &'a Heap, object: &Object, mut visitor: impl FnMut(Edge<'a>)) {
        self.visit_without_locals(heap, object, &mut visitor);
        if self.by_class[object.class.index()].has_locals {
            self.locals.get(&object.address).into_iter().flatten().map(local_edge).for_each(visitor);
        }
    }

    /// Visits only the edges that lead to `target`. A deep stack costs no more than a shallow one.
    pub(super) fn visit_leading_to<'a>(
        &'a self,
        heap: &'a Heap,
        object: &Object,
        target: Address,
        mut visitor: impl FnMut(Edge<'a>),
    ) {
        self.visit_without_locals(heap, object, |edge| {
            if edge.target == target {
                visitor(edge);
            }
        });
        if self.by_class[object.class.index()].has_locals {
            let order = |local: &Root| (local.thread, local.address).cmp(&(Some(object.address), target));
            let later = &self.sorted_locals[self.sorted_locals.partition_point(|local| order(local).is_lt())..];
            later.iter().take_while(|local| order(local).is_eq()).map(local_edge).for_each(visitor);
        }
    }

    #[inline(always)]
    fn visit_without_locals<'a>(&'a self, heap: &'a Heap, object: &Object, mut visitor: impl FnMut(Edge<'a>)) {
        let referent = self.by_class[object.class.index()].referent;
        heap.visit_references(object, |slot, target| {
            let via = match slot {
                Slot::Field(field) => Via::Field(field),
                Slot::Static(field) => Via::Static(field),
                Slot::Element(index) => Via::Element(index),
                Slot::Unnamed => Via::Unnamed,
            };
            let strength = match (referent, via) {
                (Some((referent, strength)), Via::Field(field)) if field == referent => strength,
                _ => Strength::Strong,
            };
            visitor(Edge { via, target, strength });
        });
        self.visit_implied(heap, object, |via, target| visitor(Edge { via, target, strength: Strength::Strong }));
    }

    /// The wanted edges of any instance of the class. Returns `None` if they differ from one instance to another.
    pub(super) fn fixed_edges(&self, heap: &Heap, id: ClassId, is_wanted: impl EdgeFilter) -> Option<FixedEdges> {
        let (class, rules) = (heap.class(id), &self.by_class[id.index()]);
        let varies = rules.referent.is_some() || rules.has_locals || id == heap.class_class();
        if varies || !heap.offers(Facet::FieldValues) || class.instances.count == 0 {
            return None;
        }
        let is_wanted = |via| is_wanted(id, Shape::Instance, via);
        let fields = heap.fields_of(id).iter().copied().filter(|_| class.element.is_none());
        let fields = fields.filter(|&field| field.value_type == ValueType::Object && is_wanted(Via::Field(field)));
        let has_elements = class.element == Some(ValueType::Object) && is_wanted(Via::Element(0));
        Some(FixedEdges {
            fields: fields.collect(),
            has_elements,
            class: rules.address.filter(|_| is_wanted(Via::Class)),
        })
    }

    /// Like `visit`, but a long array gives one window of its elements at a time.
    /// All other edges belong to the window that starts at 0.
    pub fn visit_window<'a>(
        &'a self,
        heap: &'a Heap,
        object: &Object,
        window: Range<u32>,
        mut visitor: impl FnMut(Edge<'a>),
    ) {
        let is_long = heap.readable_length(object).is_some_and(|length| length as usize > window.len())
            && heap.offers(Facet::FieldValues);
        if !is_long {
            if window.start == 0 {
                self.visit(heap, object, visitor);
            }
            return;
        }
        let mut strong = |via, target| visitor(Edge { via, target, strength: Strength::Strong });
        if heap.class(object.class).element == Some(ValueType::Object) {
            for (index, value) in window.clone().zip(heap.elements(object, window.clone())) {
                value.address().into_iter().for_each(|target| strong(Via::Element(index), target));
            }
        }
        if window.start == 0 {
            self.visit_implied(heap, object, strong);
        }
    }

    #[inline(always)]
    fn visit_implied<'a>(&'a self, heap: &'a Heap, object: &Object, mut visitor: impl FnMut(Via<'a>, Address)) {
        if let Some(class) = self.by_class[object.class.index()].address {
            visitor(Via::Class, class);
        }
        if let Shape::Class(id) = object.shape {
            let class = heap.class(id);
            let parent = class.super_class.and_then(|parent| heap.class(parent).address);
            let links = [(Via::Super, parent), (Via::Loader, class.loader)];
            let links = links.into_iter().filter_map(|(via, target)| Some((via, target?)));
            let constants = class.constants.iter().map(|&constant| (Via::Constant, constant));
            let fields = self.by_class[id.index()].class_fields.iter();
            let fields = fields.map(|&(field, value)| (Via::ClassField(field), value));
            links.chain(constants).chain(fields).for_each(|(via, target)| visitor(via, target));
        }
    }
}

fn local_edge(local: &Root) -> Edge<'_> {
    Edge { via: Via::Local(local), target: local.address, strength: Strength::Strong }
}

/// What is on a thread's stack is no root of its own: the thread holds it, and so retains it.
pub(super) fn holding_thread<'a>(lookup: &Lookup<'a>, root: &Root) -> Option<Object<'a>> {
    use RootKind::*;
    let is_on_stack = matches!(root.kind, JavaFrame | JniLocal | NativeStack | ThreadBlock | ConservativeStack);
    lookup.object(root.thread.filter(|_| is_on_stack)?)
}

fn referent(heap: &Heap, class: ClassId) -> Option<(FieldSlot, Strength)> {
    let strength =
        heap.lineage(class).find_map(|class| match heap.class(class).name.strip_prefix("java.lang.ref.")? {
            "SoftReference" => Some(Strength::Soft),
            "WeakReference" => Some(Strength::Weak),
            "FinalReference" | "FinalizerReference" => Some(Strength::Final),
            "PhantomReference" => Some(Strength::Phantom),
            _ => None,
        })?;
    let base = heap.lineage(class).find(|&class| heap.class(class).name == "java.lang.ref.Reference")?;
    Some((heap.find_field(base, "referent")?, strength))
}
