//! A structure with all that speaks for and against it.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::bounds::{self, Bound};
use super::finding::Verdict;
use super::limits::{Limits, MIB};
use super::sample::CROWD;
use super::signs::{self, Sign, Weight};
use super::structure::{Form, Structure};
use super::{Baseline, sharing};
use crate::analysis::case::{Case, Size};
use crate::analysis::knowledge::HolderRole;
use crate::analysis::survey::{SiteId, Survey};
use crate::error::Result;
use crate::heap::ObjectIndex;

/// What other findings account for.
#[derive(Default)]
pub(super) struct Explained {
    pub sites: HashSet<SiteId>,
    /// Loaders, their classes, and threads. What lies beyond them goes with them.
    pub objects: HashSet<ObjectIndex>,
}

pub(super) struct Candidate<'s, 'a> {
    pub structure: &'s Structure<'a>,
    pub bound: Option<Bound>,
    pub signs: Vec<Sign<'a>>,
    /// The candidates that it lies inside, from the nearest up.
    pub outers: Vec<usize>,
    /// The other candidates that must let go too.
    pub partners: Vec<usize>,
    /// What the fix would free.
    pub size: Size,
    pub verdict: Option<Verdict>,
    pub is_explained: bool,
}

impl Candidate<'_, '_> {
    pub fn weight(&self) -> Option<Weight> {
        self.signs.first().map(|sign| sign.weight)
    }

    pub fn share(&self) -> f64 {
        self.signs.first().filter(|sign| sign.weight == Weight::Proof).map_or(1.0, |sign| sign.share.min(1.0))
    }

    pub fn limit(&self, limits: Limits) -> u64 {
        match self.weight() {
            Some(Weight::Proof) => limits.with_proof,
            Some(Weight::Hint) => limits.with_hint,
            None => limits.without_evidence,
        }
    }

    /// Whether nothing speaks for it, and it is large enough if it has these bytes.
    pub fn is_open(&self, bytes: u64, limits: Limits) -> bool {
        let is_free = match self.weight() {
            Some(Weight::Proof) => !self.bound.is_some_and(Bound::is_firm),
            _ => self.bound.is_none(),
        };
        is_free && !self.is_explained && bytes >= self.limit(limits)
    }
}

pub(super) fn candidates<'s, 'a>(
    survey: &Survey<'_, 'a>,
    structures: &'s [Structure<'a>],
    limits: Limits,
    baseline: Option<&Baseline>,
    explained: &Explained,
) -> Result<Vec<Candidate<'s, 'a>>> {
    let by_site: HashMap<SiteId, usize> =
        structures.iter().enumerate().map(|(at, structure)| (structure.site, at)).collect();
    let examine = |structure: &'s Structure<'a>| {
        let above = || survey.above(structure.example).map(|visit| survey.visit(visit));
        let mut outers: Vec<usize> = above()
            .filter(|visit| visit.site != structure.site)
            .filter_map(|visit| by_site.get(&visit.site).copied())
            .collect();
        outers.dedup();
        // A path may pass through a structure that is far too small to be the owner.
        outers.retain(|&outer| structures[outer].gross().total() >= structure.size.total() / 2);
        let is_explained =
            explained.sites.contains(&structure.site) || above().any(|visit| explained.objects.contains(&visit.object));
        let (mut bound, mut signs) = (bounds::of(survey, structure), signs::of(survey, structure, baseline));
        signs.retain(|sign| !sign.is_growth || (bound.is_none() && is_growing(survey.case, structure)));
        // An array that is copied for each change is always full.
        let is_known = structure.rule(survey.case).is_some_and(|rule| rule.role == HolderRole::Leak);
        let is_proven = signs.first().is_some_and(|sign| sign.weight == Weight::Proof);
        if bound == Some(Bound::Fixed) && is_proven && (is_known || signs::is_of_listeners(survey.case, structure)) {
            bound = None;
        }
        Candidate {
            structure,
            bound,
            signs,
            outers,
            partners: Vec::new(),
            size: structure.size,
            verdict: None,
            is_explained,
        }
    };
    let mut all: Vec<Candidate> = structures.par_iter().map(examine).collect();
    // What is inside the entries of a bounded structure is their payload.
    for at in 0..all.len() {
        let passed_on = |outer: &Candidate| match outer.bound? {
            Bound::Fixed | Bound::Pool => None,
            bound @ (Bound::Full(_) | Bound::Evicting) => (outer.structure.count >= CROWD / 4).then_some(bound),
            bound => (outer.structure.count >= CROWD).then_some(bound),
        };
        let inherited = all[at].outers.iter().find_map(|&outer| passed_on(&all[outer]));
        if all[at].weight() != Some(Weight::Proof) || all[at].signs[0].is_growth {
            all[at].bound = all[at].bound.or(inherited);
            if inherited.is_some() {
                all[at].signs.retain(|sign| !sign.is_growth);
            }
        }
    }
    let limits = limits.beside(accounted(survey.case, &all));
    sharing::join_partners(survey, structures, &mut all, limits)?;
    Ok(all)
}

/// The bytes in caches and stores. They say nothing of how much is too much for the rest.
pub(super) fn accounted(case: &Case, all: &[Candidate]) -> u64 {
    let is_accounted = |candidate: &Candidate| {
        candidate.bound.is_some_and(|bound| bound != Bound::Fixed)
            || candidate.structure.rule(case).is_some_and(|rule| rule.role == HolderRole::Store)
    };
    let outermost = all.iter().filter(|candidate| {
        is_accounted(candidate) && !candidate.outers.iter().any(|&outer| is_accounted(&all[outer]))
    });
    outermost.map(|candidate| candidate.structure.size).sum::<Size>().total()
}

/// The candidate that speaks for this one: itself, unless it is another's partner.
pub(super) fn leader(all: &[Candidate], at: usize) -> usize {
    all.iter().position(|other| other.partners.contains(&at)).unwrap_or(at)
}

/// Whether it looks like something that entries are added to, rather than like the payload of its owners.
pub(super) fn is_growing(case: &Case, structure: &Structure) -> bool {
    let (owners, mean) = (structure.tops.len() as u64, structure.mean_count());
    let bytes_each = structure.gross().total() / owners.max(1);
    let sizes = || structure.sample.collections.iter().map(|&(_, size)| size);
    match structure.form {
        Form::Chain | Form::Tree => true,
        Form::Values => false,
        Form::Buffer { .. } => bytes_each >= MIB / 4 && owners <= 4 * CROWD,
        _ if structure.sample.is_endless || (structure.count == 0 && bytes_each >= MIB) => true,
        _ if owners > CROWD => {
            mean >= owners.min(16 * CROWD)
                || (mean >= 2 * CROWD && (!structure.sample.is_flat || sizes().min() != sizes().max()))
        }
        _ if mean >= CROWD => {
            structure.count >= 8 * CROWD || structure.sample.typical(case).is_none_or(|(_, part)| part >= 0.5)
        }
        _ => mean >= 4 && structure.sample.typical(case).is_some_and(|(_, part)| part > 0.99),
    }
}
