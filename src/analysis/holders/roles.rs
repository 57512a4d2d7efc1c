//! Tells the classes that only carry memory for others from those that can be blamed for it.

use crate::analysis::Knowledge;
use crate::heap::{ClassId, Heap, ValueType, is_of_jdk};

/// These hold memory in their own right, whoever refers to them.
const WORKERS: [&str; 3] =
    ["java.lang.Thread", "java.util.concurrent.ThreadPoolExecutor", "java.util.concurrent.ForkJoinPool"];
const THREAD_LOCAL_ENTRY: &str = "java.lang.ThreadLocal$ThreadLocalMap$Entry";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// An array of references, a collection, or a node of one.
    Carrier,
    ThreadLocalEntry,
    Plain,
}

/// The role of each class.
pub(super) struct Roles {
    roles: Vec<Role>,
    can_be_blamed: Vec<bool>,
}

impl Roles {
    pub fn new(heap: &Heap) -> Self {
        let containers = Knowledge::default().with_built_in().containers;
        let classify = |id: ClassId| {
            let class = heap.class(id);
            let is_worker = WORKERS.iter().any(|worker| heap.descends_from(id, worker));
            let is_carrier = containers.iter().any(|prefix| class.name.starts_with(prefix));
            match class.element {
                Some(ValueType::Object) => (Role::Carrier, false),
                Some(_) => (Role::Plain, false),
                None if class.name == THREAD_LOCAL_ENTRY => (Role::ThreadLocalEntry, false),
                None if is_carrier && !is_worker => (Role::Carrier, false),
                None => (Role::Plain, is_worker || !is_of_jdk(&class.name)),
            }
        };
        let (roles, can_be_blamed) = heap.classes().map(|(id, _)| classify(id)).unzip();
        Self { roles, can_be_blamed }
    }

    pub fn of(&self, class: ClassId) -> Role {
        self.roles[class.index()]
    }

    /// Whether the instance fields that the class declares are worth naming.
    pub fn can_be_blamed(&self, class: ClassId) -> bool {
        self.can_be_blamed[class.index()]
    }
}
