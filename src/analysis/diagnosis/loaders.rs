//! Class loaders that should be gone: those that are stopped, and copies that only a leftover keeps.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};

use super::candidate::Explained;
use super::finding::{Evidence, Finding, Kind, Verdict, literal};
use super::limits::Limits;
use super::loader_groups::{Group, Loader, MANY};
use super::sample::spread;
use super::threads::label;
use super::wording;
use crate::analysis::code::{Origin, Role};
use crate::analysis::holders::Holder;
use crate::analysis::survey::{Keeper, Place, Short, Survey};
use crate::analysis::words::{listed, number, simple_name, source_class};
use crate::error::Result;
use crate::graph::{Clearing, holder_class};
use crate::heap::{Address, Object, RootKind};

/// The holders of so many loaders of a group are looked for.
const MAX_SEARCHES: usize = 48;

pub(super) fn findings<'a>(
    survey: &Survey<'_, 'a>,
    groups: &[Group<'a>],
    limits: Limits,
    explained: &mut Explained,
) -> Result<Vec<Finding>> {
    groups.iter().filter_map(|group| finding(survey, group, limits, explained).transpose()).collect()
}

/// Whether the holder is a leftover of the loader's own code, rather than whoever made the loader.
fn is_leftover(keeper: &Keeper) -> bool {
    match keeper.place.anchor {
        Holder::Root(kind) => matches!(kind, RootKind::ThreadObject | RootKind::JniGlobal),
        Holder::Stack(_) => false,
        Holder::Field { .. } => keeper.place.is_thread_local || keeper.place.origin == Origin::Jdk,
    }
}

/// The first object on the keeper's way that is of the loader's own code.
fn foothold<'a>(survey: &Survey<'_, 'a>, keeper: &Keeper<'a>, loader: Address) -> Option<Object<'a>> {
    let objects =
        [survey.visit(keeper.visit).object].into_iter().chain(keeper.onward.iter().map(|&(_, object)| object));
    objects
        .filter_map(|object| survey.case.lookup.numbered(object))
        .find(|object| survey.case.is_of_loader(object, loader))
}

fn finding<'a>(
    survey: &Survey<'_, 'a>,
    group: &Group<'a>,
    limits: Limits,
    explained: &mut Explained,
) -> Result<Option<Finding>> {
    let case = survey.case;
    let searched = spread(&group.loaders.iter().collect::<Vec<_>>(), MAX_SEARCHES);
    let mut held: Vec<(&Loader, Vec<Keeper>)> = Vec::new();
    let mut uses: HashMap<String, usize> = HashMap::default();
    for &loader in &searched {
        let address = loader.found.object.address;
        // A thread that runs the loader's code is a holder, though its class may be the loader's too.
        let mut keepers = survey.keepers(loader.found.number, |object| case.is_of_loader(object, address))?;
        let is_own_thread = |keeper: &Keeper| matches!(keeper.place.anchor, Holder::Stack(Some((class, _))) if loader.classes.iter().any(|&own| case.name(own) == class));
        keepers
            .iter_mut()
            .filter(|keeper| is_own_thread(keeper))
            .for_each(|keeper| keeper.place = Place::root(RootKind::ThreadObject));
        keepers
            .iter()
            .map(|keeper| keeper.place.name())
            .collect::<HashSet<_>>()
            .into_iter()
            .for_each(|name| *uses.entry(name).or_default() += 1);
        held.push((loader, keepers));
    }
    let is_hoard = |keeper: &Keeper| {
        uses[&keeper.place.name()] >= MANY.min(MAX_SEARCHES / 2)
            || (uses[&keeper.place.name()] >= 3 && group.shared.is_some())
    };
    held.retain(|(loader, keepers)| {
        !keepers.is_empty()
            && (loader.ending.is_some() || keepers.iter().all(|keeper| is_leftover(keeper) || is_hoard(keeper)))
    });
    let Some((first, _)) = held.first() else { return Ok(None) };

    let mut cut = Clearing::default();
    for keeper in held.iter().flat_map(|(_, keepers)| keepers) {
        let source = survey.visit(keeper.visit).object;
        match keeper.onward.first() {
            Some(&(_, target)) if !matches!(keeper.place.anchor, Holder::Root(_)) => {
                _ = cut.references.insert((source, target))
            }
            _ => _ = cut.emptied.insert(source),
        }
    }
    let scale = group.loaders.len() as f64 / searched.len() as f64;
    let (size, count) =
        (case.freed_size(&case.graph.freed_by(&cut)?).times(scale), (held.len() as f64 * scale).round() as u64);
    let has_ended = held.iter().all(|(loader, _)| loader.ending.is_some());
    let are_leftovers = held.iter().all(|(_, keepers)| keepers.iter().all(is_leftover));
    let is_proven = has_ended || (are_leftovers && count >= 2) || (group.shared.is_some() && count >= MANY as u64);
    // Each class also has memory outside the heap, of which the snapshot tells nothing.
    let classes = (held.iter().map(|(loader, _)| loader.classes.len()).sum::<usize>() as f64 * scale) as u64;
    let is_large = size.total() >= if is_proven { limits.with_proof } else { limits.with_hint };
    if !(is_large || (is_proven && classes >= 200)) || (!is_proven && count < 3) {
        return Ok(None);
    }

    let mut keepers: Vec<(&Loader, &Keeper)> =
        held.iter().flat_map(|(loader, keepers)| keepers.iter().map(move |keeper| (*loader, keeper))).collect();
    explained.sites.extend(keepers.iter().flat_map(|(_, keeper)| {
        let visits = [keeper.visit].into_iter().chain(survey.above(keeper.visit));
        visits
            .take_while(|&visit| survey.place(visit).anchor == survey.place(keeper.visit).anchor)
            .map(|visit| survey.visit(visit).site)
    }));
    let in_use: HashSet<_> = searched
        .iter()
        .map(|loader| loader.found.number)
        .filter(|&loader| held.iter().all(|(dead, _)| dead.found.number != loader))
        .collect();
    for loader in group.loaders.iter().filter(|loader| !in_use.contains(&loader.found.number)) {
        let class_objects =
            loader.classes.iter().filter_map(|&class| case.lookup.index_of(case.heap.class(class).address?));
        explained.objects.extend(class_objects.chain([loader.found.number]));
    }
    let own_class = |&(loader, keeper): &(&Loader, &Keeper<'a>)| {
        foothold(survey, keeper, loader.found.object.address)
            .map(|object| case.name(holder_class(object.class, object.shape)))
    };
    keepers.sort_by_cached_key(|pair| {
        (
            Reverse(uses[&pair.1.place.name()]),
            pair.1.place.origin != Origin::Application,
            own_class(pair).is_none(),
            pair.1.place.name(),
        )
    });
    keepers.dedup_by_key(|(_, keeper)| keeper.place.name());
    let describe = |pair: &(&Loader, &Keeper<'a>)| {
        let (keeper, mut text) = (pair.1, Short(pair.1.place.culprit()).to_string());
        let visits = [keeper.visit].into_iter().chain(survey.above(keeper.visit));
        let thread = visits
            .filter_map(|visit| case.numbered(survey.visit(visit).object))
            .find(|found| case.code.role(found.object.class) == Role::Thread);
        match (keeper.place.anchor, thread) {
            _ if keeper.place.is_thread_local => text = format!("the thread local {text}"),
            (Holder::Root(_), Some(thread)) => text = format!("a running thread{}", label(case, &thread.object)),
            (_, Some(thread)) => text += &format!(", by a thread{}", label(case, &thread.object)),
            _ => {}
        }
        text + &own_class(pair).map(|class| format!(" (through {})", simple_name(class))).unwrap_or_default()
    };
    let holders: Vec<String> = keepers.iter().take(4).map(describe).collect();
    let loader_class = case.name(first.found.object.class);
    let mut evidence = Vec::new();
    if let Some(word) = first.ending.as_ref().filter(|_| has_ended) {
        evidence.push(Evidence::new(
            format!("they are {word}"),
            format!("select all_paths({}) as paths", first.found.object.address),
        ));
    }
    if let Some(shared) = group.shared {
        let fact = format!(
            "{} loaders define the same classes, such as {}",
            number(group.loaders.len() as u64),
            simple_name(shared)
        );
        evidence
            .push(Evidence::new(fact, format!("select name, loader from classes where name = {}", literal(shared))));
    }
    let query = format!(
        "select count(*) as classes, count(distinct loader) as loaders from classes where class_name(loader) = {}",
        literal(loader_class)
    );
    evidence.push(Evidence::new(
        format!("their {} classes also take metaspace, which is not counted", number(classes)),
        query,
    ));
    let summary = format!(
        "{} {} ({}) cannot be unloaded, because of {}. {}",
        number(count),
        simple_name(loader_class),
        wording::size(size),
        listed(&holders),
        wording::sentence(&evidence[0].fact)
    );
    let lead = &keepers[0];
    let is_nameable = lead.1.place.origin != Origin::Jdk && matches!(lead.1.place.anchor, Holder::Field { .. });
    let own = own_class(lead).filter(|_| !is_nameable).map(source_class);
    Ok(Some(Finding {
        verdict: if is_proven { Verdict::Leak } else { Verdict::Suspect },
        kind: Kind::ClassLoader,
        culprit: own.unwrap_or_else(|| lead.1.place.name()),
        summary,
        size,
        entries: Some((loader_class.into(), count)),
        holders: keepers.iter().map(|(_, keeper)| keeper.place.name()).collect(),
        evidence,
        address: Some(first.found.object.address),
        paths: keepers.iter().map(|(_, keeper)| survey.path_through(keeper)).collect(),
        fix: Kind::ClassLoader.usual_fix().into(),
    }))
}
