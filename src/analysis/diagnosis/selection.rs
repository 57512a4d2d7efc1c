//! Gives each structure its verdict, and keeps one finding for each cause.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::bounds::{self, Bound};
use super::finding::{Finding, Verdict};
use super::limits::{Limits, MIB};
use super::sample::CROWD;
use super::signs::{self, Sign, Weight};
use super::structure::{Form, Structure};
use super::{Baseline, sharing, wording};
use crate::analysis::case::{Case, Size};
use crate::analysis::knowledge::HolderRole;
use crate::analysis::survey::{Short, SiteId, Survey};
use crate::analysis::words;
use crate::error::Result;
use crate::heap::ObjectIndex;

/// Each trial of what several holders free together is a pass over the whole graph.
const MAX_TRIALS: usize = 4;
const MAX_CLEARED: usize = 3;

/// What other findings account for.
#[derive(Default)]
pub(super) struct Explained {
    pub sites: HashSet<SiteId>,
    /// Loaders, their classes, and threads. What lies beyond them goes with them.
    pub objects: HashSet<ObjectIndex>,
}

pub(super) struct Outcome {
    pub findings: Vec<Finding>,
    /// The suspects that keep data by design.
    pub stores: Vec<Finding>,
    /// A few words on each of the largest structures that have a bound.
    pub cleared: Vec<String>,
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
    verdict: Option<Verdict>,
    pub is_explained: bool,
}

impl Candidate<'_, '_> {
    fn weight(&self) -> Option<Weight> {
        self.signs.first().map(|sign| sign.weight)
    }

    fn share(&self) -> f64 {
        self.signs.first().filter(|sign| sign.weight == Weight::Proof).map_or(1.0, |sign| sign.share.min(1.0))
    }

    fn limit(&self, limits: Limits) -> u64 {
        match self.weight() {
            Some(Weight::Proof) => limits.with_proof,
            Some(Weight::Hint) => limits.with_hint,
            None => limits.without_evidence,
        }
    }

    /// Whether nothing speaks for it, and it is large enough if it has these bytes.
    fn is_open(&self, bytes: u64, limits: Limits) -> bool {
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
    join_partners(survey, structures, &mut all, limits)?;
    Ok(all)
}

/// The candidate that speaks for this one: itself, unless it is another's partner.
pub(super) fn leader(all: &[Candidate], at: usize) -> usize {
    all.iter().position(|other| other.partners.contains(&at)).unwrap_or(at)
}

pub(super) fn select<'a>(
    survey: &Survey<'_, 'a>,
    structures: &[Structure<'a>],
    limits: Limits,
    baseline: Option<&Baseline>,
    explained: &Explained,
) -> Result<Outcome> {
    let mut all = candidates(survey, structures, limits, baseline, explained)?;
    for candidate in &mut all {
        candidate.size = candidate.size.times(candidate.share());
        candidate.verdict = match candidate.weight() {
            _ if !candidate.is_open(candidate.size.total(), limits) => None,
            Some(Weight::Proof) => Some(Verdict::Leak),
            // It has not grown, or growth would be its proof.
            _ if baseline.is_some() => None,
            weight => (weight.is_some() && candidate.structure.form == Form::Values
                || is_growing(survey.case, candidate.structure))
            .then_some(Verdict::Suspect),
        };
    }
    resolve_nesting(&mut all, limits);
    let (mut findings, mut stores) = (Vec::new(), Vec::new());
    for (at, candidate) in all.iter().enumerate() {
        let Some(verdict) = candidate.verdict else { continue };
        let is_store = candidate.structure.rule(survey.case).is_some_and(|rule| rule.role == HolderRole::Store);
        let list = if is_store && verdict == Verdict::Suspect { &mut stores } else { &mut findings };
        list.push(wording::finding(survey, &all, at, verdict));
    }
    Ok(Outcome { findings, stores, cleared: cleared(&all, limits) })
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

fn join_partners<'a>(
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
        let Some(group) = sharing::partners(survey, structures, at, &subjects)? else { continue };
        // The entries must be what the others are there for too, and not just something that they refer to.
        let is_apart = |other: &Candidate| {
            let is_copy = other.structure.place.anchor == structure.place.anchor;
            (other.bound.is_some() || other.is_explained) && !is_copy
                || !is_shared(other.structure)
                || !other.partners.is_empty()
        };
        if group[1..].iter().any(|&other| is_apart(&all[other])) {
            continue;
        }
        trials += 1;
        all[at].size = sharing::freed(survey, group.iter().map(|&member| &structures[member]))?;
        all[at].partners = group[1..].to_vec();
        group[1..].iter().for_each(|&partner| all[partner].is_explained = true);
    }
    Ok(())
}

/// Evidence decides between a structure and one inside it. Without any, the inner wins if it has most of the bytes.
fn resolve_nesting(all: &mut [Candidate], limits: Limits) {
    let mut order: Vec<usize> = (0..all.len()).collect();
    order.sort_by_key(|&at| all[at].outers.len());
    for inner in order {
        for outer in all[inner]
            .outers
            .iter()
            .map(|&outer| leader(all, outer))
            .filter(|&outer| outer != inner)
            .collect::<Vec<_>>()
        {
            let (Some(own), Some(other)) = (all[inner].verdict, all[outer].verdict) else { continue };
            let rest = all[outer].size.less(all[inner].size);
            let has_most = rest.total() <= all[inner].size.total();
            match (own, other) {
                (Verdict::Leak, Verdict::Suspect) if rest.total() >= all[outer].limit(limits) && !has_most => {
                    all[outer].size = rest
                }
                (Verdict::Leak, Verdict::Suspect) => all[outer].verdict = None,
                (Verdict::Suspect, Verdict::Suspect)
                    if has_most
                        && all[outer].weight() <= all[inner].weight()
                        && all[inner].structure.form != Form::Tree =>
                {
                    all[outer].verdict = None;
                }
                _ => all[inner].verdict = None,
            }
        }
    }
}

fn cleared(all: &[Candidate], limits: Limits) -> Vec<String> {
    let is_outermost = |candidate: &&Candidate| {
        let is_payload = candidate.structure.tops.len() as u64 > CROWD && candidate.bound == Some(Bound::Fixed);
        let is_part = |&outer: &usize| all[outer].bound.is_some() || all[leader(all, outer)].verdict.is_some();
        !is_payload && !candidate.is_explained && !candidate.outers.iter().any(is_part)
    };
    let large = all
        .iter()
        .filter(|candidate| candidate.verdict.is_none() && candidate.structure.size.total() >= limits.without_evidence);
    let words = |candidate: &Candidate| {
        let Structure { place, size, .. } = candidate.structure;
        Some(format!(
            "{} has {}, and is {}",
            Short(place.culprit()),
            words::bytes(size.total()),
            candidate.bound?.words()
        ))
    };
    large.filter(is_outermost).filter_map(words).take(MAX_CLEARED).collect()
}
