//! Chains and trees that a program links up itself: sites that lead to themselves.

use foldhash::HashMap;

use super::sample::Sample;
use super::structure::{FULL_SAMPLE, Form, Structure};
use crate::analysis::case::{Case, Size};
use crate::analysis::survey::{SiteId, Survey, VisitId};
use crate::error::Result;
use crate::graph::Via;
use crate::heap::{FieldSlot, ObjectIndex};

const LEAST_LINKS: usize = 200;
/// What is no deeper than this is a tree.
const TREE_DEPTH: u32 = 100;
/// The most references between one link and the next.
const LINK_STEPS: usize = 6;

pub(super) fn of_site<'a>(survey: &Survey<'_, 'a>, id: SiteId) -> Result<Option<Structure<'a>>> {
    let (case, site) = (survey.case, survey.site(id));
    if site.tops.len() < LEAST_LINKS {
        return Ok(None);
    }
    let (mut depths, mut heads) = (HashMap::<VisitId, u32>::default(), Vec::new());
    for &top in &site.tops {
        let above = survey.above(top).take(LINK_STEPS).find_map(|visit| depths.get(&visit).copied());
        heads.extend(above.is_none().then_some(top));
        depths.insert(top, above.map_or(1, |depth| depth + 1));
    }
    let is_chain = depths.values().any(|&depth| depth > TREE_DEPTH);
    if heads.len() > site.tops.len() / if is_chain { 16 } else { 4 } {
        return Ok(None);
    }
    let object = |visit: VisitId| survey.visit(visit).object;
    heads.sort_by_cached_key(|&head| (std::cmp::Reverse(case.weight(object(head))), head));
    // A head of a tree may be inside another, by way of a second field.
    let is_inner =
        |head: VisitId| survey.above(head).take(TREE_DEPTH as usize).any(|visit| depths.contains_key(&visit));
    heads.retain(|&head| !is_inner(head));
    let tops: Vec<ObjectIndex> = heads.iter().map(|&head| object(head)).collect();
    // Where the field has a container of further nodes, its owner is the node.
    let is_container = case.numbered(tops[0]).is_some_and(|top| case.code.is_carrier(&top.object));
    let link = |&top: &VisitId| object(survey.visit(top).parent.filter(|_| is_container).unwrap_or(top));
    let links: Vec<ObjectIndex> = site.tops.iter().map(link).collect();
    let mut size: Size = tops.iter().map(|&top| case.size(top)).sum();
    let (mut count, mut is_exact) = (links.len() as u64, !survey.is_partial);
    if let (Some(Via::Field(slot)), true) = (survey.visit(heads[0]).via, is_chain) {
        let (walked, walked_size) = walk(case, &tops, slot)?;
        if walked >= count {
            (count, size, is_exact) = (walked, walked_size, true);
        }
    }
    Ok(Some(Structure {
        site: id,
        place: site.place,
        form: if is_chain { Form::Chain } else { Form::Tree },
        example: heads[0],
        tops,
        size,
        shared: Size::default(),
        count,
        is_exact,
        sample: Sample::of_objects(case, &links, count, FULL_SAMPLE / 8),
    }))
}

/// The number of links, and their size. In a chain that is linked both ways, no link retains the next.
fn walk(case: &Case, heads: &[ObjectIndex], next: FieldSlot) -> Result<(u64, Size)> {
    let (mut count, mut size) = (0, Size::default());
    let is_link = |class| case.heap.lineage(class).any(|ancestor| ancestor == next.declared_in);
    let classes = case.heap.classes().filter(|&(id, _)| is_link(id));
    let most: u64 = classes.map(|(_, class)| class.instances.count).sum();
    for &head in heads {
        let (mut link, mut previous) = (Some(head), None);
        // The count of instances ends a ring that the head is not on.
        while let Some(found) =
            link.and_then(|link| case.numbered(link)).filter(|found| is_link(found.object.class) && count < most)
        {
            case.heap.monitor().check_at(count as usize)?;
            count += 1;
            if previous.is_none() || case.retention.dominator(found.number) != previous {
                size = size + case.size(found.number);
            }
            let target = case.heap.read(&found.object, next).and_then(|value| case.lookup.index_of(value.address()?));
            (link, previous) = (target.filter(|&target| target != head), link);
        }
    }
    Ok((count, size))
}
