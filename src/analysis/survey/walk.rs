//! The order and the limits of the survey's breadth-first walk.

use foldhash::{HashMap, HashSet};

use super::{Place, Site, SiteId, Survey, Visit, VisitId};
use crate::analysis::code::{Origin, Role};
use crate::analysis::holders::{Holder, caller};
use crate::error::Result;
use crate::graph::{Edge, Strength, Via};
use crate::heap::{Address, ClassId, FieldSlot, Object, ObjectIndex, RootKind, Shape};

/// So many references are followed from the objects of one class in one site.
const QUOTA: u32 = 5000;
/// Beyond the quota, so many more are followed to large objects. All the links of a chain may be large.
const LARGE_QUOTA: u32 = 5000;
/// An object is large if it has one part in so many of the live memory.
const LARGE_SHARE: u64 = 2000;

/// Each turn starts when the earlier ones have nothing left, so that a lasting holder wins over a passing one.
#[derive(Clone, Copy, strum::EnumCount)]
enum Turn {
    ApplicationStatics,
    ApplicationLocals,
    OtherStatics,
    Roots,
    /// Class objects, loaders and threads that are no roots.
    Hubs,
    OtherLocals,
    UnknownRoots,
    ClassHeld,
}

struct Walk<'s, 'c, 'a> {
    survey: &'s mut Survey<'c, 'a>,
    doubtful: &'s HashSet<Address>,
    waiting: [Vec<Visit<'a>>; <Turn as strum::EnumCount>::COUNT],
    sites: HashMap<(Holder<'a>, Holder<'a>, bool, Option<usize>), SiteId>,
    /// The site that a field leads to from another, or `None` for a field inside a container.
    steps: HashMap<(SiteId, FieldSlot), Option<SiteId>>,
    followed: HashMap<(SiteId, ClassId), u32>,
    large: u64,
}

pub(super) fn run(survey: &mut Survey, doubtful: &HashSet<Address>) -> Result<()> {
    let (monitor, large) = (survey.case.heap.monitor(), survey.case.live.total() / LARGE_SHARE);
    let (sites, steps, followed) = Default::default();
    let mut walk = Walk { survey, doubtful, waiting: Default::default(), sites, steps, followed, large };
    walk.seed()?;
    let mut next = 0;
    while let Some(turn) = walk.waiting.iter().position(|waiting| !waiting.is_empty()) {
        if turn == Turn::ClassHeld as usize {
            walk.survey.first_class_held = next;
        }
        std::mem::take(&mut walk.waiting[turn]).into_iter().for_each(|visit| walk.enter(visit));
        while next < walk.survey.visits.len() {
            monitor.check_at(next)?;
            walk.expand(VisitId(next as u32));
            next += 1;
        }
    }
    Ok(())
}

impl<'a> Walk<'_, '_, 'a> {
    fn seed(&mut self) -> Result<()> {
        let case = self.survey.case;
        for (id, class) in case.heap.classes() {
            let is_root = !self.is_doubtful(id) && class.element.is_none();
            if let Some(object) = class.address.filter(|_| is_root).and_then(|address| case.lookup.index_of(address)) {
                let turn = if case.code.is_application(id) { Turn::ApplicationStatics } else { Turn::OtherStatics };
                self.wait(turn, object, None, Place::root(RootKind::StickyClass));
            }
        }
        for root in case.heap.roots().iter().filter(|root| root.thread.is_some() && root.kind != RootKind::ThreadObject)
        {
            let Some(local) = case.found(root.address).filter(|local| !case.code.is_hub(&local.object)) else {
                continue;
            };
            let is_own = case.code.is_application(local.object.class) && !case.code.is_carrier(&local.object);
            let place = Place::at(Holder::Stack(caller(case.graph, root)), Origin::Application);
            self.wait(
                if is_own { Turn::ApplicationLocals } else { Turn::OtherLocals },
                local.number,
                Some(Via::Local(root)),
                place,
            );
        }
        // The outermost frame has the variable that lasts.
        for turn in [Turn::ApplicationLocals, Turn::OtherLocals] {
            self.waiting[turn as usize].sort_by_key(|visit| std::cmp::Reverse(visit.via.and_then(Via::index)));
        }
        let roots = case.graph.root_set()?;
        for (turn, all) in
            [(Turn::Roots, &roots.strong), (Turn::UnknownRoots, &roots.unknown), (Turn::ClassHeld, &roots.class_held)]
        {
            let mut inferred = 0;
            for root in all.iter().map(|&root| ObjectIndex(root)) {
                inferred += u32::from(roots.kind(root) == RootKind::Inferred);
                if inferred <= QUOTA || roots.kind(root) != RootKind::Inferred || case.weight(root) > self.large {
                    self.wait(turn, root, None, Place::root(roots.kind(root)));
                }
            }
        }
        Ok(())
    }

    fn is_doubtful(&self, class: ClassId) -> bool {
        self.survey.case.heap.class(class).loader.is_some_and(|loader| self.doubtful.contains(&loader))
    }

    fn wait(&mut self, turn: Turn, object: ObjectIndex, via: Option<Via<'a>>, place: Place<'a>) {
        if self.survey.case.is_held(object) {
            let site = self.site_at(place);
            self.waiting[turn as usize].push(Visit { object, parent: None, via, site, is_top: true });
        }
    }

    fn site_at(&mut self, place: Place<'a>) -> SiteId {
        let sites = &mut self.survey.sites;
        let key = (place.anchor, place.field, place.is_thread_local, place.rule.map(|(rule, _)| rule));
        *self.sites.entry(key).or_insert_with(|| {
            sites.push(Site { place, tops: Vec::new() });
            SiteId(sites.len() as u32 - 1)
        })
    }

    fn enter(&mut self, visit: Visit<'a>) {
        let Survey { visits, by_object, sites, .. } = &mut *self.survey;
        by_object.entry(visit.object).or_insert_with(|| {
            let id = VisitId(visits.len() as u32);
            visits.push(visit);
            sites[visit.site.0 as usize].tops.extend(visit.is_top.then_some(id));
            id
        });
    }

    fn expand(&mut self, id: VisitId) {
        let (case, Visit { object, site, .. }) = (self.survey.case, *self.survey.visit(id));
        let Some(source) = case.lookup.numbered(object).filter(|source| case.code.role(source.class) != Role::Data)
        else {
            return;
        };
        let is_class = matches!(source.shape, Shape::Class(_));
        // An array has a quota of its own references, and an instance of a few for each of its kind.
        let mut used = self.followed.get(&(site, source.class)).copied().unwrap_or(0);
        let is_array = matches!(source.shape, Shape::Array { .. });
        case.rules.visit(case.heap, &source, |edge| {
            let is_wanted = match edge.via {
                Via::Local(_) => false,
                Via::Class => self.is_doubtful(source.class),
                _ => edge.strength == Strength::Strong,
            };
            let Some(target) = is_wanted.then(|| case.lookup.index_of(edge.target)).flatten() else { return };
            if used < QUOTA || is_class || (used < QUOTA + LARGE_QUOTA && case.weight(target) > self.large) {
                used += u32::from(self.follow(id, &source, edge, target) && (is_array || used >= QUOTA));
            } else {
                self.survey.is_partial = true;
            }
        });
        self.followed.insert((site, source.class), used + u32::from(!is_array && used < QUOTA));
    }

    /// Returns whether the target is new.
    fn follow(&mut self, parent: VisitId, source: &Object<'a>, edge: Edge<'a>, target: ObjectIndex) -> bool {
        let (case, from) = (self.survey.case, self.survey.visit(parent).site);
        let is_new = !self.survey.by_object.contains_key(&target);
        let Some(object) = is_new.then(|| case.lookup.numbered(target)).flatten() else { return false };
        let key = match edge.via {
            Via::Field(slot) if !self.survey.guide.is_particular(source) => Some((from, slot)),
            _ => None,
        };
        let next = key.and_then(|key| self.steps.get(&key).copied()).unwrap_or_else(|| {
            let place = self.survey.guide.next(&self.survey.site(from).place, source, edge.via);
            let next = place.map(|place| self.site_at(place));
            self.steps.extend(key.map(|key| (key, next)));
            next
        });
        let visit = Visit {
            object: target,
            parent: Some(parent),
            via: Some(edge.via),
            site: next.unwrap_or(from),
            is_top: next.is_some(),
        };
        match case.code.is_hub(&object) {
            true => self.waiting[Turn::Hubs as usize].push(visit),
            false => self.enter(visit),
        }
        true
    }
}
