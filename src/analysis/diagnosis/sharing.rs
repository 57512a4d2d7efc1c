//! Finds the other structures that hold the same entries, and what they would free together.

use foldhash::HashMap;

use super::sample::{CROWD, spread};
use super::structure::Structure;
use crate::analysis::case::{Found, Size};
use crate::analysis::survey::{Keeper, SiteId, Survey};
use crate::error::Result;
use crate::graph::Clearing;
use crate::heap::Object;

/// The holders of so many entries are looked for. One that most of them have is a partner.
const TRIALS: usize = 3;
/// So many fields may lie between a structure and an entry's own holder.
const WRAPPERS: usize = 4;
/// A partner with so many times the entries is there for another purpose.
const LARGEST_PARTNER: u64 = 4;

/// The positions of the structures that hold the subjects, with `own` first. `None` if something else holds them too.
pub(super) fn partners<'a>(
    survey: &Survey<'_, 'a>,
    structures: &[Structure<'a>],
    own: usize,
    subjects: &[Found<'a>],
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
    let common = votes.into_iter().filter(|&(holder, votes)| 2 * votes > trials.len() && holder != Some(own));
    let is_partner = |&at: &usize| structures[at].count <= structures[own].count.saturating_mul(LARGEST_PARTNER);
    let others: Option<Vec<usize>> = common.map(|(holder, _)| holder.filter(is_partner)).collect();
    Ok(others.map(|mut others| {
        others.sort_unstable();
        [own].into_iter().chain(others).collect()
    }))
}

/// What emptying all of these would free.
pub(super) fn freed<'s, 'a: 's>(survey: &Survey, structures: impl Iterator<Item = &'s Structure<'a>>) -> Result<Size> {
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
