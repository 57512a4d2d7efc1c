//! Names what leaks, with its evidence, and says when nothing does.
//!
//! The survey gives the places where objects are kept. Each that keeps much is measured as a structure, and then
//! searched for a bound and for signs of a leak. Loaders, threads, finalizers and pools have rules of their own.

mod bounds;
mod candidate;
mod entry;
mod finalizers;
mod finding;
mod inventory;
mod limits;
mod linked;
mod loader_groups;
mod loaders;
mod pools;
mod sample;
mod selection;
mod sharing;
mod signs;
mod state;
mod structure;
mod threads;
mod wording;

use std::cmp::Reverse;

use foldhash::HashMap;

use super::case::{Case, Settings, Size};
use super::survey::Survey;
use super::words;
use crate::error::Result;
use crate::graph::Graph;
use crate::heap::{Contents, Facet};
use candidate::Explained;
pub(crate) use finding::{Finding, Verdict};
pub(crate) use inventory::{Stock, inventory};
use limits::Limits;

pub(crate) struct Diagnosis {
    /// Leaks before suspects, then by size.
    pub findings: Vec<Finding>,
    /// A sentence on what was examined, with the largest of what was cleared.
    pub checked: String,
    /// A sentence for each thing that the snapshot did not allow.
    pub unchecked: Vec<String>,
}

/// What an earlier snapshot had.
struct Baseline {
    /// The entries and the size of each structure, by its key.
    structures: HashMap<String, (u64, Size)>,
    threads: HashMap<String, usize>,
}

/// It works on the current rayon pool.
pub(crate) fn diagnose(graph: Graph, baseline: Option<Graph>, settings: &Settings) -> Result<Diagnosis> {
    let baseline = baseline.map(|before| Baseline::new(&Case::new(before, settings)?)).transpose()?;
    let case = Case::new(graph, settings)?;
    let (limits, loaders) = (Limits::new(&case), loader_groups::groups(&case));
    let survey = Survey::new(&case, &loader_groups::members(&loaders))?;
    let structures = structure::measure(&survey, limits.with_proof)?;
    let (mut findings, explained) = others(&survey, &loaders, limits, baseline.as_ref())?;
    let outcome = selection::select(&survey, &structures, limits, baseline.as_ref(), &explained)?;
    findings.extend(outcome.findings);
    if findings.is_empty() {
        findings = outcome.stores;
    }
    findings.sort_by_cached_key(|finding| (finding.verdict, Reverse(finding.size.total()), finding.culprit.clone()));
    Ok(Diagnosis {
        findings: finding::merged(findings),
        checked: checked(&case, &outcome.cleared),
        unchecked: unchecked(&case),
    })
}

/// The findings that are not about a structure, and what they account for.
fn others<'a>(
    survey: &Survey<'_, 'a>,
    loaders: &[loader_groups::Group<'a>],
    limits: Limits,
    baseline: Option<&Baseline>,
) -> Result<(Vec<Finding>, Explained)> {
    let mut explained = Explained::default();
    let mut findings = loaders::findings(survey, loaders, limits, &mut explained)?;
    findings.extend(threads::findings(survey, baseline, &mut explained));
    findings.extend(finalizers::findings(survey.case, limits)?);
    findings.extend(pools::findings(survey, limits)?);
    findings.extend(state::survivors(survey)?);
    Ok((findings, explained))
}

impl Baseline {
    fn new(case: &Case) -> Result<Self> {
        let survey = Survey::new(case, &loader_groups::members(&loader_groups::groups(case)))?;
        let structures = structure::measure(&survey, Limits::new(case).listed)?;
        let measures = structures.iter().map(|structure| (structure.key(), (structure.count, structure.gross())));
        Ok(Self { structures: measures.collect(), threads: threads::counts(case) })
    }
}

fn checked(case: &Case, cleared: &[String]) -> String {
    let mut parts = vec!["collections", "chains"];
    if case.heap.offers(Facet::FieldValues) {
        parts.extend(["queues", "listeners", "thread locals", "finalizers", "direct buffers"]);
    }
    parts.extend(case.heap.offers(Facet::Threads).then_some("threads"));
    parts.extend(case.heap.offers(Facet::Loaders).then_some("class loaders"));
    let parts: Vec<String> = parts.into_iter().map(str::to_owned).collect();
    let mut sentence =
        format!("Checked the {} in {} of live heap", words::listed(&parts), words::bytes(case.live.heap));
    if case.live.native >= limits::MIB {
        sentence += &format!(" and {} outside it", words::bytes(case.live.native));
    }
    if case.native.mapped >= limits::MIB {
        sentence += &format!(". Mapped files, which are not counted, have {}", words::bytes(case.native.mapped));
    }
    if !cleared.is_empty() {
        sentence += &format!(". Large, but no leak: {}", cleared.join("; "));
    }
    sentence + "."
}

fn unchecked(case: &Case) -> Vec<String> {
    let heap = case.heap;
    let lack = match heap.info().contents {
        _ if !heap.offers(Facet::FieldValues) => Some("field names or values"),
        Contents::Blanked => Some("primitive values"),
        _ => None,
    };
    let sentences = [
        lack.map(|lack| format!("bounds, states, keys and memory outside the heap, as the snapshot has no {lack}")),
        (heap.info().contents == Contents::ArraysBlanked)
            .then(|| "keys and states that are text, as the snapshot has none".into()),
        (!heap.offers(Facet::Threads)).then(|| "threads, as the snapshot does not record them".into()),
        (!heap.offers(Facet::Loaders)).then(|| "class loaders, as the snapshot does not record them".into()),
        heap.why_partial().map(|cause| format!("what the snapshot lacks, as {cause}")),
    ];
    sentences.into_iter().flatten().map(|what| format!("the diagnosis could not check {what}")).collect()
}
