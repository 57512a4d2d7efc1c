//! Where on a path an object is: under which field, and under which field of the application.

use std::fmt;

use foldhash::HashMap;

use crate::analysis::case::{Case, Found};
use crate::analysis::code::{Origin, Role, is_capture};
use crate::analysis::holders::{Holder, caller};
use crate::analysis::knowledge::HolderRole;
use crate::analysis::variables::Variable;
use crate::analysis::words::{simple_name, stable_name};
use crate::graph::{Via, holder_class};
use crate::heap::{Address, ClassId, Object, RootKind, Shape};

/// A library's field that is further below the application's than this is no longer the application's doing.
const NEAR: u8 = 5;

#[derive(Clone, Copy)]
pub(in crate::analysis) struct Place<'a> {
    /// The application's nearest field above. Failing that, the static, stack or root where the path starts.
    pub anchor: Holder<'a>,
    pub origin: Origin,
    /// The nearest field above that is not inside a container.
    pub field: Holder<'a>,
    /// How many such fields lie below the anchor.
    pub depth: u8,
    /// The anchor is the field that has a `ThreadLocal`, and this is under its value.
    pub is_thread_local: bool,
    /// A position in `Knowledge::holder`, and the depth of the field that it names.
    pub rule: Option<(usize, u8)>,
}

impl<'a> Place<'a> {
    pub fn at(holder: Holder<'a>, origin: Origin) -> Self {
        Self { anchor: holder, origin, field: holder, depth: 0, is_thread_local: false, rule: None }
    }

    pub fn root(kind: RootKind) -> Self {
        Self::at(Holder::Root(kind), Origin::Jdk)
    }

    /// The one place to change.
    pub fn culprit(&self) -> Holder<'a> {
        let is_of_jdk = matches!(self.field, Holder::Field { class, .. } if crate::heap::is_of_jdk(class));
        let is_near = match self.origin {
            Origin::Application => self.depth <= NEAR || self.rule.is_some(),
            _ => self.depth == 0,
        };
        if is_near || is_of_jdk || self.is_thread_local { self.anchor } else { self.field }
    }

    /// The culprit, as findings and tables name it.
    pub fn name(&self) -> String {
        stable_name(&self.culprit().to_string()).into_owned()
    }

    /// The names of the fields, for the words that they have.
    pub fn field_names(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        [self.field, self.anchor].into_iter().filter_map(|holder| match holder {
            Holder::Field { name, .. } => name,
            _ => None,
        })
    }
}

/// A holder without the package of its class.
pub(in crate::analysis) struct Short<'a>(pub Holder<'a>);

impl fmt::Display for Short<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Holder::Field { class, name } => Holder::Field { class: &simple_name(class), name }.fmt(f),
            Holder::Stack(Some((class, method))) => Holder::Stack(Some((&simple_name(class), method))).fmt(f),
            other => other.fmt(f),
        }
    }
}

/// Tells the place that a reference leads to.
pub(super) struct Guide<'c, 'a> {
    case: &'c Case<'a>,
    rules: HashMap<(&'c str, &'c str), usize>,
    /// The static that has each object.
    statics: HashMap<Address, (ClassId, &'a str)>,
    variables: &'a HashMap<Address, Variable>,
}

impl<'c, 'a> Guide<'c, 'a> {
    pub fn new(case: &'c Case<'a>) -> Self
    where
        'c: 'a,
    {
        let (mut rules, mut statics) = (HashMap::default(), HashMap::default());
        for (position, rule) in case.knowledge.holder.iter().enumerate().rev() {
            rules.extend(rule.fields.iter().filter_map(|field| Some((field.rsplit_once('.')?, position))));
        }
        for (id, class) in case.heap.classes() {
            let values = class.statics.iter().filter(|field| !field.is_internal());
            statics.extend(values.filter_map(|field| Some((field.value.address()?, (id, field.name.as_str())))));
        }
        Self { case, rules, statics, variables: &case.variables }
    }

    /// `None` if the reference is inside a container, so that the place stays the same.
    pub fn next(&self, from: &Place<'a>, source: &Object<'a>, via: Via<'a>) -> Option<Place<'a>> {
        let (code, heap) = (&self.case.code, self.case.heap);
        let is_static = matches!(source.shape, Shape::Class(_));
        let (class, name) = match via {
            Via::Local(root) => {
                return Some(Place::at(Holder::Stack(caller(self.case.graph, root)), Origin::Application));
            }
            Via::Class | Via::Super | Via::Loader | Via::Element(_) => return None,
            Via::Field(slot) => (slot.declared_in, via.name(heap)),
            _ => (holder_class(source.class, source.shape), via.name(heap)),
        };
        if let Some(variable) = self.variables.get(&source.address).filter(|variable| name == Some(&variable.field)) {
            let origin = if variable.is_of_library { Origin::Library } else { Origin::Application };
            return Some(Place::at(Holder::Field { class: &variable.scope, name: Some(&variable.name) }, origin));
        }
        let field = Holder::Field { class: self.case.name(class), name };
        let is_captured = name.is_some_and(is_capture);
        let mut place = match code.role(class) {
            _ if is_static => Place::at(field, code.origin(class)),
            Role::ThreadLocalEntry if name == Some("value") => self.thread_local(source),
            Role::Carrier | Role::ThreadLocalEntry if !is_captured || !code.is_application(class) => return None,
            _ if code.is_application(class) && !is_captured => Place::at(field, Origin::Application),
            _ if matches!(from.anchor, Holder::Root(_)) => Place::at(field, code.origin(class)),
            _ => Place { field, depth: from.depth.saturating_add(1), ..*from },
        };
        let is_lasting =
            |rule: usize| matches!(self.case.knowledge.holder[rule].role, HolderRole::Store | HolderRole::Ignore);
        let inherited = place.rule.filter(|&(rule, depth)| is_lasting(rule) || place.depth - depth <= 1);
        let own = name.and_then(|name| self.rules.get(&(self.case.name(class), name)));
        place.rule = own.map(|&rule| (rule, place.depth)).or(inherited);
        Some(place)
    }

    /// Whether its fields lead to other places than those of another object of its class.
    pub fn is_particular(&self, source: &Object) -> bool {
        self.case.code.role(source.class) == Role::ThreadLocalEntry || self.variables.contains_key(&source.address)
    }

    /// A value is known by the field that has its `ThreadLocal`.
    fn thread_local(&self, entry: &Object<'a>) -> Place<'a> {
        let named = self.case.follow(entry, "referent").and_then(|key| self.holder_of(key));
        let place = named.map(|(class, name)| {
            Place::at(Holder::Field { class: self.case.name(class), name: Some(name) }, self.case.code.origin(class))
        });
        let unnamed = Place::at(Holder::Field { class: "java.lang.Thread", name: Some("threadLocals") }, Origin::Jdk);
        Place { is_thread_local: true, ..place.unwrap_or(unnamed) }
    }

    fn holder_of(&self, key: Found<'a>) -> Option<(ClassId, &'a str)> {
        self.statics.get(&key.object.address).copied().or_else(|| {
            let owner = self.case.numbered(self.case.retention.dominator(key.number)?)?.object;
            let edges = if self.case.code.is_carrier(&owner) { Vec::new() } else { self.case.references(&owner) };
            match edges.into_iter().find(|edge| edge.target == key.object.address)?.via {
                Via::Field(slot) => Some((slot.declared_in, self.case.heap.field(slot).name.as_str())),
                _ => None,
            }
        })
    }
}
