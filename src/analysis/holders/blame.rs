//! Finds the field to blame for an object, by going up its path from a root.

use std::fmt;
use std::sync::Arc;

use regex::Regex;

use super::roles::{Role, Roles};
use crate::error::Result;
use crate::graph::{Graph, Paths, Via, holder_class};
use crate::heap::{Frame, Object, ObjectIndex, Root, RootKind, Shape, is_of_jdk};
use crate::index::FlatMut;

/// Matches the references from a thread to what its stack holds.
const LOCALS: &str = r"\.<(java_frame|jni_local|native_stack|thread_block|conservative_stack)>$";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::analysis) enum Holder<'a> {
    /// Some snapshots have no names for fields.
    Field {
        class: &'a str,
        name: Option<&'a str>,
    },
    /// The class and method of the nearest frame outside the JDK.
    Stack(Option<(&'a str, &'a str)>),
    Root(RootKind),
}

#[derive(Clone, Copy)]
pub(super) struct Blame<'a> {
    pub holder: Holder<'a>,
    /// What the holder refers to.
    pub container: ObjectIndex,
    avoids_locals: bool,
}

pub(super) struct Blamer<'a> {
    shortest: Climber<'a>,
    without_locals: Option<Climber<'a>>,
}

impl<'a> Blamer<'a> {
    /// With `spares_stacks`, a stack is blamed only where no field can be. That takes another search of the heap.
    pub fn new(graph: Graph<'a>, roles: &'a Roles, spares_stacks: bool) -> Result<Self> {
        let climber = |avoid: Option<&Regex>| -> Result<Climber<'a>> {
            let paths = graph.paths(avoid)?;
            let containers = graph.store().zeroed(graph.lookup().index_end())?;
            Ok(Climber { graph, roles, paths, avoids_locals: avoid.is_some(), containers, last: None })
        };
        let locals = spares_stacks.then(|| Regex::new(LOCALS).expect("the pattern is valid"));
        Ok(Self { shortest: climber(None)?, without_locals: locals.map(|locals| climber(Some(&locals))).transpose()? })
    }

    pub fn blame(&mut self, object: ObjectIndex) -> Result<Blame<'a>> {
        let first = self.shortest.blame(object)?;
        let (Holder::Stack(_), Some(climber)) = (first.holder, &mut self.without_locals) else { return Ok(first) };
        let is_as_strong = climber.paths.level(object) == self.shortest.paths.level(object);
        if is_as_strong { climber.blame(object) } else { Ok(first) }
    }

    pub fn path(&self, blame: &Blame) -> Result<Option<String>> {
        let Climber { graph, paths, .. } =
            self.without_locals.as_ref().filter(|_| blame.avoids_locals).unwrap_or(&self.shortest);
        graph.path_text(paths, blame.container)
    }
}

struct Climber<'a> {
    graph: Graph<'a>,
    roles: &'a Roles,
    paths: Arc<Paths>,
    avoids_locals: bool,
    /// By object: one more than the number of its container, if an earlier climb passed through it.
    containers: FlatMut<u32>,
    /// Objects in a row mostly have one container.
    last: Option<Blame<'a>>,
}

impl<'a> Climber<'a> {
    fn blame(&mut self, start: ObjectIndex) -> Result<Blame<'a>> {
        let (mut current, mut climbed) = (start, 0);
        let blame = loop {
            let found = |holder| Blame { holder, container: current, avoids_locals: self.avoids_locals };
            if let Some(last) = self.last.filter(|last| last.container == current) {
                break last;
            }
            let Some(parent) = self.paths.parent(current) else {
                break found(Holder::Root(self.graph.root_set()?.kind(current)));
            };
            if let Some(holder) = self.holder_of(current)? {
                break found(holder);
            }
            let known = self.containers[parent.index()].checked_sub(1);
            climbed += usize::from(known.is_none());
            current = known.map_or(parent, ObjectIndex);
        };
        let paths = &self.paths;
        for passed in std::iter::successors(paths.parent(start), |&object| paths.parent(object)).take(climbed) {
            self.containers[passed.index()] = blame.container.0 + 1;
        }
        self.last = Some(blame);
        Ok(blame)
    }

    /// `None` if the last reference on the object's path is not worth naming, so that an earlier one is to blame.
    fn holder_of(&self, number: ObjectIndex) -> Result<Option<Holder<'a>>> {
        let Some(parent) = self.paths.parent(number).and_then(|parent| self.graph.lookup().numbered(parent)) else {
            return Ok(None);
        };
        match self.roles.of(parent.class) {
            Role::Carrier => Ok(None),
            Role::Plain => self.direct_holder(number),
            // Its value is known by the field that has the `ThreadLocal`.
            Role::ThreadLocalEntry => {
                let key = self
                    .graph
                    .lookup()
                    .follow(&parent, "referent")
                    .and_then(|key| self.graph.lookup().index_of(key.address));
                let holder = key.map(|key| self.direct_holder(key)).transpose()?.flatten();
                Ok(holder.filter(|holder| matches!(holder, Holder::Field { .. })))
            }
        }
    }

    fn direct_holder(&self, number: ObjectIndex) -> Result<Option<Holder<'a>>> {
        let heap = self.graph.heap();
        let with_object = |number| Some((number, self.graph.lookup().numbered(number)?));
        let Some(((source, parent), object)) =
            self.paths.parent(number).and_then(with_object).zip(self.graph.lookup().numbered(number))
        else {
            return Ok(None);
        };
        let Some(edge) = self.graph.step(&self.paths, source, parent, Some(object.address))?.onward else {
            return Ok(None);
        };
        let field = |class| Some(Holder::Field { class: &heap.class(class).name, name: edge.via.name(heap) });
        Ok(match edge.via {
            Via::Local(root) => Some(Holder::Stack(caller(self.graph, root))),
            Via::Static(_) | Via::Constant | Via::ClassField(_) | Via::Unnamed
                if matches!(parent.shape, Shape::Class(_)) =>
            {
                field(holder_class(parent.class, parent.shape))
            }
            _ if is_link(&parent, &object) => None,
            Via::Field(slot) if self.roles.can_be_blamed(slot.declared_in) => field(slot.declared_in),
            Via::Unnamed if self.roles.can_be_blamed(parent.class) => field(parent.class),
            _ => None,
        })
    }
}

/// The class and method of the nearest frame outside the JDK, from that of the local up.
pub(in crate::analysis) fn caller<'a>(graph: Graph<'a>, local: &Root) -> Option<(&'a str, &'a str)> {
    let named = |frame: &'a Frame| frame.class_name.as_deref().zip(frame.method.as_deref());
    let frames = || graph.frames_from(local).into_iter().flatten().filter_map(named);
    frames().find(|(class, _)| !is_of_jdk(class)).or_else(|| frames().next())
}

/// Whoever holds the start of a chain holds all of it.
fn is_link(parent: &Object, child: &Object) -> bool {
    parent.class == child.class
}

impl fmt::Display for Holder<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Field { class, name: Some(name) } => write!(f, "{class}.{name}"),
            Self::Field { class, name: None } => f.write_str(class),
            Self::Stack(Some((class, method))) => write!(f, "the stack of {class}.{method}"),
            Self::Stack(None) => f.write_str("a thread's stack"),
            Self::Root(kind) => write!(f, "the {} root set", <&str>::from(kind)),
        }
    }
}
