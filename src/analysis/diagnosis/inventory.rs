//! All structures of any size, under the names that findings give them, for comparing snapshots.

use super::limits::Limits;
use super::{candidate, loader_groups, others, structure, wording};
use crate::analysis::case::{Case, Size};
use crate::analysis::survey::Survey;
use crate::analysis::words::stable_name;
use crate::error::Result;

pub(crate) struct Stock {
    pub holder: String,
    /// The field that refers to the container itself, which may be a library's.
    pub field: Option<String>,
    pub entry_class: Option<String>,
    pub entries: u64,
    pub owners: u64,
    pub size: Size,
    pub bound: Option<String>,
    /// The holder of the nearest structure that it lies inside.
    pub inside: Option<String>,
}

pub(crate) fn inventory(case: &Case) -> Result<Vec<Stock>> {
    let (limits, loaders) = (Limits::new(case), loader_groups::groups(case));
    let survey = Survey::new(case, &loader_groups::members(&loaders))?;
    let structures = structure::measure(&survey, limits.listed)?;
    let (findings, explained) = others(&survey, &loaders, limits, None)?;
    let all = candidate::candidates(&survey, &structures, limits, None, &explained)?;
    let of_structure = |at: usize| {
        let (candidate, structure) = (&all[at], all[at].structure);
        let class = structure
            .sample
            .typical(case)
            .map(|(example, _)| stable_name(case.name(example.object.class)).into_owned());
        Stock {
            holder: wording::culprit(case, &all, at),
            field: Some(stable_name(&structure.place.field.to_string()).into_owned()),
            entry_class: class,
            entries: structure.count,
            owners: structure.tops.len() as u64,
            size: candidate.size,
            bound: candidate.bound.map(|bound| bound.words()),
            inside: candidate.outers.first().map(|&outer| wording::culprit(case, &all, candidate::leader(&all, outer))),
        }
    };
    let of_findings = findings.into_iter().map(|finding| {
        let (entry_class, entries) = finding.entries.map_or((None, 0), |(class, count)| (Some(class), count));
        Stock {
            holder: finding.culprit,
            field: None,
            entry_class,
            entries,
            owners: 1,
            size: finding.size,
            bound: None,
            inside: None,
        }
    });
    Ok((0..all.len()).filter(|&at| !all[at].is_explained).map(of_structure).chain(of_findings).collect())
}
