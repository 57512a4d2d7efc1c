//! Memory that a pool has lent out, and that no object has any more.

use foldhash::HashMap;

use super::finding::{Evidence, Finding, Kind, Verdict, quoted};
use super::limits::{Limits, MIB};
use crate::analysis::case::{Found, Size};
use crate::analysis::code::Origin;
use crate::analysis::knowledge::Pool;
use crate::analysis::native::subtypes_of_any;
use crate::analysis::survey::{Short, Survey};
use crate::analysis::words::{bytes, simple_name};
use crate::error::Result;
use crate::heap::{ObjectIndex, Path};

/// A pool counts a whole page as lent out when a part of it is, so some memory always looks lost.
const LEAST_LOST: u64 = 4 * MIB;

pub(super) fn findings(survey: &Survey, limits: Limits) -> Result<Vec<Finding>> {
    survey.case.knowledge.pool.iter().filter_map(|pool| finding(survey, pool, limits).transpose()).collect()
}

fn finding<'a>(survey: &Survey<'_, 'a>, pool: &Pool, limits: Limits) -> Result<Option<Finding>> {
    let case = survey.case;
    let number = |path: &Path, found: &Found| u64::try_from(path.read(case.lookup, &found.object)?.integer()?).ok();
    let target = |path: &Path, found: &Found| case.found(path.reference(case.lookup, &found.object)??);
    let chunks = case.scan(&subtypes_of_any(case.heap, &pool.classes), |chunk| {
        Some((chunk, number(&pool.size, &chunk)?.saturating_sub(number(&pool.free, &chunk)?)))
    })?;
    let Some(&(example, _)) = chunks.iter().max_by_key(|&&(chunk, used)| (used, chunk.number)) else { return Ok(None) };
    let mut leased: HashMap<ObjectIndex, u64> = HashMap::default();
    for lease in &pool.leases {
        let read = |found: Found<'a>| Some((target(&lease.chunk, &found)?.number, number(&lease.bytes, &found)?));
        for (chunk, bytes) in case.scan(&subtypes_of_any(case.heap, &lease.classes), |found| {
            read(found).filter(|_| case.is_held(found.number))
        })? {
            let known = leased.entry(chunk).or_default();
            *known = known.saturating_add(bytes);
        }
    }
    let lost = |&(chunk, used): &(Found<'a>, u64)| {
        let lost = used.saturating_sub(leased.get(&chunk.number).copied().unwrap_or(0));
        let is_in_heap = target(&pool.memory, &chunk).is_some_and(|memory| memory.object.length().is_some());
        if is_in_heap { Size { heap: lost, native: 0 } } else { Size { heap: 0, native: lost } }
    };
    let (size, used) =
        (chunks.iter().map(lost).sum::<Size>(), chunks.iter().map(|&(_, used)| used).fold(0, u64::saturating_add));
    // Each chunk in use may have its share of pages that are lent out in part.
    if size.total() < LEAST_LOST.max(limits.with_proof).max(used / 2).max(chunks.len() as u64 * MIB / 2) {
        return Ok(None);
    }
    let (class, lease) = (case.name(example.object.class), pool.leases.first().and_then(|lease| lease.classes.first()));
    let fact = format!(
        "the pool's {} objects have lent out {}, and live buffers have only {} of that",
        simple_name(class),
        bytes(used),
        bytes(used - size.total())
    );
    let query = format!(
        "select sum({} - {}) as lent_bytes from {}",
        quoted(&pool.size.to_string()),
        quoted(&pool.free.to_string()),
        quoted(class)
    );
    let (lease, visit) = (lease.map_or(class, String::as_str), survey.visit_of(example.number));
    let own = visit
        .map(|visit| survey.place(visit))
        .filter(|place| place.origin == Origin::Application)
        .map(|place| place.anchor);
    let of = own.map(|own| format!(" of {}", Short(own))).unwrap_or_default();
    Ok(Some(Finding {
        verdict: Verdict::Leak,
        kind: Kind::Native,
        culprit: own.map_or(lease.into(), |own| own.to_string()),
        summary: format!(
            "{} of the pooled memory{of} is lost: each {} that had it was dropped without a release. {}",
            bytes(size.total()),
            simple_name(lease),
            super::wording::sentence(&fact)
        ),
        size,
        entries: Some((class.into(), chunks.len() as u64)),
        holders: visit.map(|visit| survey.place(visit).name()).into_iter().collect(),
        evidence: vec![Evidence::new(fact, query)],
        address: Some(example.object.address),
        paths: visit.map(|visit| survey.path(visit)).into_iter().collect(),
        fix: pool.fix.clone(),
    }))
}
