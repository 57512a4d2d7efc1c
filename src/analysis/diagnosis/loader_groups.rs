//! Finds the class loaders that are stopped, or of which there are several alike.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::state::States;
use crate::analysis::case::{Case, Found};
use crate::heap::{Address, ClassId};

/// So many loaders of one class are worth a look even if they share no class.
pub(super) const MANY: usize = 16;
/// Each group costs a pass over the whole graph.
const MAX_GROUPS: usize = 6;
/// The JDK makes one of these for each method that reflection calls often.
const REFLECTION: [&str; 2] = ["DelegatingClassLoader", "MethodUtil"];

/// Loaders of one class that define the same classes, or none in common.
pub(super) struct Group<'a> {
    pub loaders: Vec<Loader<'a>>,
    /// A class that each of them defines.
    pub shared: Option<&'a str>,
}

#[derive(Clone)]
pub(super) struct Loader<'a> {
    pub found: Found<'a>,
    pub classes: Vec<ClassId>,
    /// Such as `stopped`, if its own state says that.
    pub ending: Option<String>,
}

pub(super) fn groups<'a>(case: &Case<'a>) -> Vec<Group<'a>> {
    let (mut classes, mut states) = (HashMap::<Address, Vec<ClassId>>::default(), States::new(case));
    for (id, class) in case.heap.classes().filter(|(_, class)| class.element.is_none()) {
        class.loader.into_iter().for_each(|loader| classes.entry(loader).or_default().push(id));
    }
    let is_lasting = |found: &Found| {
        let name = case.name(found.object.class);
        name.starts_with("jdk.internal.loader.")
            || name.starts_with("sun.misc.Launcher")
            || REFLECTION.iter().any(|end| name.ends_with(end))
    };
    let live = classes.into_iter().filter_map(|(loader, classes)| Some((case.found(loader)?, classes)));
    let live: Vec<_> = live.filter(|(found, _)| case.is_held(found.number) && !is_lasting(found)).collect();
    let mut copies: HashMap<(&str, &str), usize> = HashMap::default();
    for (found, classes) in &live {
        classes
            .iter()
            .for_each(|&class| *copies.entry((case.name(found.object.class), case.name(class))).or_default() += 1);
    }
    let mut groups: HashMap<(&str, Option<&str>), Vec<Loader>> = HashMap::default();
    for (found, classes) in live {
        let kind = case.name(found.object.class);
        let ranked = classes.iter().map(|&class| {
            (copies[&(kind, case.name(class))], case.code.is_application(class), Reverse(case.name(class)))
        });
        let shared = ranked.max().filter(|&(copies, ..)| copies > 1).map(|(.., Reverse(name))| name);
        let ending = states.ending(&found.object).filter(|ending| !ending.is_mild).map(|ending| ending.word);
        groups.entry((kind, shared)).or_default().push(Loader { found, classes, ending });
    }
    let mut groups: Vec<Group> = groups.into_iter().map(|((_, shared), loaders)| Group { loaders, shared }).collect();
    for group in &mut groups {
        group.loaders.sort_by_key(|loader| loader.found.number);
        if group.shared.is_none() && group.loaders.len() < MANY {
            group.loaders.retain(|loader| loader.ending.is_some());
        }
    }
    groups.retain(|group| !group.loaders.is_empty());
    let classes = |group: &Group| group.loaders.iter().map(|loader| loader.classes.len()).sum::<usize>();
    groups.sort_by_cached_key(|group| (Reverse(classes(group)), group.loaders[0].found.number));
    groups.truncate(MAX_GROUPS);
    groups
}

pub(super) fn members(groups: &[Group]) -> HashSet<Address> {
    groups.iter().flat_map(|group| &group.loaders).map(|loader| loader.found.object.address).collect()
}
