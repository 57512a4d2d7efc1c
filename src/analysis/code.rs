//! Whose code each class is, and whether it only carries memory for others.

use foldhash::{HashMap, HashSet};

use super::knowledge::Knowledge;
use crate::heap::{Address, Class, ClassId, Heap, Lookup, Object, Shape, ValueType, is_of_jdk};

const THREAD_LOCAL_ENTRY: &str = "java.lang.ThreadLocal$ThreadLocalMap$Entry";
/// So many parts of a package's name tell one project from another.
const PROJECT_PARTS: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Origin {
    Jdk,
    Library,
    Application,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// An array of references, a collection, or a node of one.
    Carrier,
    ThreadLocalEntry,
    Thread,
    Loader,
    /// A string, a box or an array of primitives.
    Data,
    Plain,
}

pub(super) struct Code {
    origins: Vec<Origin>,
    roles: Vec<Role>,
}

impl Code {
    /// With `application`, just the classes whose names start so are the application's.
    pub fn new(lookup: Lookup, knowledge: &Knowledge, application: &[String]) -> Self {
        let heap = lookup.heap();
        let is_known = |class: &Class| starts_with_any(&class.name, &knowledge.libraries);
        let packaged = packaged_libraries(lookup, |class| !is_of_jdk(&class.name) && !is_known(class));
        let origin = |(id, class): (ClassId, &Class)| match () {
            _ if application.iter().any(|package| is_in_package(&class.name, package)) => Origin::Application,
            _ if is_of_jdk(&class.name) || class.element.is_some() => Origin::Jdk,
            _ if !application.is_empty() || is_known(class) || packaged.contains(&id) => Origin::Library,
            _ => Origin::Application,
        };
        let collections = heap.collection_classes(|_| true);
        let role = |(id, _)| match role_by_name(heap, knowledge, id) {
            Role::Plain if collections.contains(id) => Role::Carrier,
            role => role,
        };
        Self { origins: heap.classes().map(origin).collect(), roles: heap.classes().map(role).collect() }
    }

    pub fn origin(&self, class: ClassId) -> Origin {
        self.origins[class.index()]
    }

    pub fn role(&self, class: ClassId) -> Role {
        self.roles[class.index()]
    }

    pub fn is_application(&self, class: ClassId) -> bool {
        self.origin(class) == Origin::Application
    }

    pub fn is_carrier(&self, object: &Object) -> bool {
        matches!(self.role(object.class), Role::Carrier | Role::ThreadLocalEntry)
    }

    /// Class objects, loaders and threads lead to most of the heap, and are no part of what refers to them.
    pub fn is_hub(&self, object: &Object) -> bool {
        matches!(object.shape, Shape::Class(_)) || matches!(self.role(object.class), Role::Thread | Role::Loader)
    }
}

fn role_by_name(heap: &Heap, knowledge: &Knowledge, id: ClassId) -> Role {
    let class = heap.class(id);
    let is_owner = || heap.lineage(id).any(|ancestor| starts_with_any(&heap.class(ancestor).name, &knowledge.owners));
    match class.element {
        Some(ValueType::Object) => Role::Carrier,
        Some(_) => Role::Data,
        None if class.name == THREAD_LOCAL_ENTRY => Role::ThreadLocalEntry,
        None if heap.descends_from(id, "java.lang.Thread") => Role::Thread,
        None if heap.descends_from(id, "java.lang.ClassLoader") => Role::Loader,
        None if is_of_jdk(&class.name) && heap.is_value(id) => Role::Data,
        None if starts_with_any(&class.name, &knowledge.containers) && !is_owner() => Role::Carrier,
        None => Role::Plain,
    }
}

/// Whether the compiler made the field, for what a lambda or an inner class captures.
pub(super) fn is_capture(field: &str) -> bool {
    ["this$", "val$", "arg$", "$", "f$"].iter().any(|start| field.starts_with(start))
}

fn starts_with_any(name: &str, starts: &[String]) -> bool {
    starts.iter().any(|start| name.starts_with(start.as_str()))
}

fn is_in_package(class: &str, package: &str) -> bool {
    class
        .strip_prefix(package.trim_end_matches(['.', '*']))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

/// The classes from jars that share no project with the main class, or with classes that are not in a jar.
fn packaged_libraries(lookup: Lookup, is_open: impl Fn(&Class) -> bool) -> HashSet<ClassId> {
    let heap = lookup.heap();
    let mut known: HashMap<Address, Option<bool>> = HashMap::default();
    let mut is_in_jar = |class: &Class| {
        let domain = class.protection_domain?;
        *known.entry(domain).or_insert_with(|| is_jar(lookup, domain))
    };
    let open: Vec<_> =
        heap.classes().filter(|(_, class)| is_open(class)).map(|(id, class)| (id, class, is_in_jar(class))).collect();
    let launchers = heap.classes_named("sun.launcher.LauncherHelper").iter();
    let main = launchers.filter_map(|&launcher| heap.class(launcher).static_value("appClass")?.address()).next();
    let own = || open.iter().filter(|(_, class, jar)| *jar == Some(false) || (main.is_some() && class.address == main));
    let projects: HashSet<&str> = own().map(|(_, class, _)| project(&class.name)).collect();
    let domains: HashSet<_> = own().filter_map(|(_, class, _)| class.protection_domain).collect();
    let is_own = |class: &Class| {
        projects.contains(project(&class.name))
            || class.protection_domain.is_some_and(|domain| domains.contains(&domain))
    };
    let foreign = open.iter().filter(|(_, class, jar)| *jar == Some(true) && !projects.is_empty() && !is_own(class));
    foreign.map(|&(id, ..)| id).collect()
}

/// `None` if the snapshot does not tell where the code came from.
fn is_jar(lookup: Lookup, domain: Address) -> Option<bool> {
    let mut steps = ["codesource", "location", "path"].into_iter();
    let path = steps.try_fold(lookup.object(domain)?, |object, field| lookup.follow(&object, field))?;
    Some(lookup.string(&path)?.to_str().trim_end_matches(['/', '!']).ends_with(".jar"))
}

fn project(class: &str) -> &str {
    &class[..class.match_indices('.').take(PROJECT_PARTS).last().map_or(0, |(at, _)| at)]
}
