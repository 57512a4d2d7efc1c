//! Finds the other structures that hold the same entries, and what they would free together.

use foldhash::HashMap;

use super::bounds::Bound;
use super::candidate::{Candidate, is_growing};
use super::finding::Kind;
use super::limits::Limits;
use super::sample::{CROWD, spread};
use super::signs::{self, Weight};
use super::structure::Structure;
use crate::analysis::case::{Found, Size};
use crate::analysis::survey::{Keeper, SiteId, Survey, VisitId};
use crate::error::Result;
use crate::graph::Clearing;
use crate::heap::Object;

/// Each trial of what several holders free together is a pass over the whole graph.
const MAX_TRIALS: usize = 4;
/// The holders of so many entries are looked for. One that most of them have is a partner.
const TRIALS: usize = 5;
/// So many fields may lie between a structure and an entry's own holder.
const WRAPPERS: usize = 4;
/// A partner with so many times the entries is there for another purpose.
const LARGEST_PARTNER: u64 = 4;

/// Gives the candidates whose entries are shared their partners, and the size that they free together.
pub(super) fn join_partners<'a>(
    survey: &Survey<'_, 'a>,
    structures: &[Structure<'a>],
    all: &mut [Candidate<'_, 'a>],
    limits: Limits,
) -> Result<()> {
    let case = survey.case;
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(|&at| std::cmp::Reverse(all[at].weight()));
    let is_shared = |structure: &Structure| structure.shared.total() > structure.size.total() / 5;
    let mut trials = 0;
    for at in order {
        let (candidate, structure) = (&all[at], &structures[at]);

        let is_worth = candidate.is_open(structure.gross().total(), limits)
            && (candidate.weight() == Some(Weight::Proof) || is_growing(case, structure));
        if !is_shared(structure) || !is_worth || !candidate.partners.is_empty() || trials == MAX_TRIALS {
            continue;
        }
        let mut subjects = candidate.signs.first().map(|sign| sign.subjects.clone()).unwrap_or_default();
        if subjects.is_empty() {
            subjects.extend(structure.sample.entries.iter().filter_map(|entry| Some(entry.subject(case)?.found)));
        }
        if let Some(owner) = enclosure(survey, structure, &subjects) {
            let is_beside = |other: &Structure| {
                other.place.anchor == structure.place.anchor
                    && is_shared(other)
                    && survey.above(other.example).any(|visit| visit == owner)
            };
            let others: Vec<usize> =
                (0..all.len()).filter(|&other| other != at && is_beside(&structures[other])).collect();
            let (whole, own) = (
                case.size(survey.visit(owner).object),
                others.iter().map(|&other| structures[other].size).sum::<Size>() + structure.gross(),
            );
            all[at].size = if whole.total() < own.total() { whole } else { own };
            others.iter().for_each(|&other| all[other].is_explained = true);
            all[at].partners = others;
            continue;
        }
        // The entries must be what the others are there for too, and not just something that they refer to.
        let is_partner = |other: usize| {
            let Candidate { structure: theirs, bound, is_explained, partners, .. } = &all[other];
            let is_copy = theirs.place.anchor == structure.place.anchor && matches!(bound, None | Some(Bound::Fixed));
            let is_free = is_copy || (bound.is_none() && !is_explained);
            is_free
                && is_shared(theirs)
                && partners.is_empty()
                && theirs.count <= structure.count.saturating_mul(LARGEST_PARTNER)
        };
        let Some(group) = partners(survey, structures, at, &subjects, is_partner)? else { continue };
        trials += 1;
        // What has no known root is never counted as freed.
        let together = freed(survey, group.iter().map(|&member| &structures[member]))?;
        all[at].size = std::cmp::max_by_key(together, structure.size, |size| size.total());
        all[at].partners = group[1..].to_vec();
        group[1..].iter().for_each(|&partner| all[partner].is_explained = true);
        // Being a listener tells something only if the object is nothing else.
        let are_listeners = group.iter().all(|&member| signs::is_of_listeners(case, &structures[member]));
        all[at].signs.retain(|sign| sign.kind != Some(Kind::Listener) || are_listeners);
        all[at]
            .signs
            .iter_mut()
            .filter(|sign| sign.kind == Some(Kind::Listener))
            .for_each(|sign| sign.weight = Weight::Proof);
        all[at].signs.sort_by_key(|sign| std::cmp::Reverse(sign.weight));
    }
    Ok(())
}

/// The positions of the structures that hold the subjects, with `own` first. `None` if something else holds them all too.
fn partners<'a>(
    survey: &Survey<'_, 'a>,
    structures: &[Structure<'a>],
    own: usize,
    subjects: &[Found<'a>],
    is_partner: impl Fn(usize) -> bool,
) -> Result<Option<Vec<usize>>> {
    let crowds = structures.iter().enumerate().filter(|(_, structure)| structure.count >= CROWD / 2);
    let by_site: HashMap<SiteId, usize> = crowds.map(|(at, structure)| (structure.site, at)).collect();
    let structure_of = |keeper: &Keeper| {
        let mut sites: Vec<_> = [keeper.visit]
            .into_iter()
            .chain(survey.above(keeper.visit))
            .map(|visit| survey.visit(visit).site)
            .collect();
        sites.dedup();
        let is_crowded = |at: &usize| {
            structures[*at].mean_count() >= CROWD / 2
                || structures[*at].count >= structures[own].count / 2 && *at == own
        };
        let mut found = sites.iter().take(WRAPPERS).filter_map(|site| by_site.get(site).copied());
        found.clone().find(is_crowded).or_else(|| found.next())
    };
    let (trials, mut votes) = (spread(subjects, TRIALS), HashMap::<Option<usize>, usize>::default());
    for subject in &trials {
        let keepers = survey.keepers(subject.number, |other: &Object| other.class == subject.object.class)?;
        let mut holders: Vec<_> = keepers.iter().map(structure_of).collect();
        holders.sort_unstable();
        holders.dedup();
        holders.into_iter().for_each(|holder| *votes.entry(holder).or_default() += 1);
    }
    votes.remove(&Some(own));
    // A holder of only some, such as a log of the latest, just makes the fix free less.
    if votes.iter().any(|(holder, &votes)| votes == trials.len() && !holder.is_some_and(&is_partner)) {
        return Ok(None);
    }
    let common = votes.into_iter().filter(|&(_, votes)| 2 * votes > trials.len());
    let mut others: Vec<usize> = common.filter_map(|(holder, _)| holder.filter(|&other| is_partner(other))).collect();
    others.sort_unstable();
    Ok(Some([own].into_iter().chain(others).collect()))
}

/// The object inside a library that has the structure, and that alone holds its entries by whatever other ways.
fn enclosure<'a>(survey: &Survey<'_, 'a>, structure: &Structure<'a>, subjects: &[Found<'a>]) -> Option<VisitId> {
    let (case, trials) = (survey.case, spread(subjects, CROWD as usize));
    let mut owners =
        survey.above(structure.example).take_while(|&visit| survey.place(visit).anchor == structure.place.anchor);
    owners.find(|&visit| {
        let within = trials.iter().filter(|subject| case.is_within(subject.number, survey.visit(visit).object));
        4 * within.count() > 3 * trials.len()
    })
}

/// What emptying all of these would free.
fn freed<'s, 'a: 's>(survey: &Survey, structures: impl Iterator<Item = &'s Structure<'a>>) -> Result<Size> {
    let (case, mut cut, mut sites) = (survey.case, Clearing::default(), Vec::new());
    for structure in structures {
        cut.emptied.extend(&structure.tops);
        sites.push(structure.site);
    }
    for local in case.heap.roots() {
        let Some((thread, target)) =
            local.thread.and_then(|thread| case.lookup.index_of(thread)).zip(case.found(local.address))
        else {
            continue;
        };
        let is_part = survey.visit_of(target.number).is_some_and(|visit| sites.contains(&survey.visit(visit).site));
        if (is_part && case.code.is_carrier(&target.object)) || case.is_inside_collection(local, &target.object) {
            cut.references.insert((thread, target.number));
        }
    }
    Ok(case.freed_size(&case.graph.freed_by(&cut)?))
}
