//! A walk from the roots that finds each place where objects are kept, with a path to it.
//!
//! It takes a few thousand objects of a kind in each place, and all that are large, so its cost depends on the
//! program's code rather than on the size of its heap. The application's own fields get the first claim.

mod keepers;
mod place;
mod route;
mod walk;

use foldhash::{HashMap, HashSet};

use super::case::Case;
use crate::error::Result;
use crate::graph::Via;
use crate::heap::{Address, ObjectIndex};
pub(super) use keepers::Keeper;
use place::Guide;
pub(super) use place::{Place, Short};

/// A position in `Survey::visits`. A visit comes after the one that led to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct VisitId(u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct SiteId(u32);

#[derive(Clone, Copy)]
pub(super) struct Visit<'a> {
    pub object: ObjectIndex,
    pub parent: Option<VisitId>,
    /// The reference that led here. A local has one, but no parent.
    pub via: Option<Via<'a>>,
    pub site: SiteId,
    /// The site's field refers to this very object.
    pub is_top: bool,
}

/// All that is kept in one place, by however many owners.
pub(super) struct Site<'a> {
    pub place: Place<'a>,
    /// What the field refers to.
    pub tops: Vec<VisitId>,
}

pub(crate) struct Survey<'c, 'a> {
    pub(super) case: &'c Case<'a>,
    guide: Guide<'c, 'a>,
    visits: Vec<Visit<'a>>,
    by_object: HashMap<ObjectIndex, VisitId>,
    sites: Vec<Site<'a>>,
    /// From this visit on, objects are held only by a class that the snapshot does not name.
    first_class_held: usize,
    /// Whether any object was passed over.
    pub(super) is_partial: bool,
}

impl<'c, 'a> Survey<'c, 'a> {
    /// The classes of `doubtful` loaders are found through what holds them. All others count as roots.
    pub(super) fn new(case: &'c Case<'a>, doubtful: &HashSet<Address>) -> Result<Self>
    where
        'c: 'a,
    {
        let mut survey = Self {
            case,
            guide: Guide::new(case),
            visits: Vec::new(),
            by_object: HashMap::default(),
            sites: Vec::new(),
            first_class_held: usize::MAX,
            is_partial: false,
        };
        walk::run(&mut survey, doubtful).map(|()| survey)
    }

    pub(super) fn visit(&self, id: VisitId) -> &Visit<'a> {
        &self.visits[id.0 as usize]
    }

    pub(super) fn visit_of(&self, object: ObjectIndex) -> Option<VisitId> {
        self.by_object.get(&object).copied()
    }

    pub(super) fn site(&self, id: SiteId) -> &Site<'a> {
        &self.sites[id.0 as usize]
    }

    pub(super) fn site_ids(&self) -> impl Iterator<Item = SiteId> + use<> {
        (0..self.sites.len() as u32).map(SiteId)
    }

    pub(super) fn place(&self, id: VisitId) -> &Place<'a> {
        &self.site(self.visit(id).site).place
    }

    /// The visits that led to this one, from the nearest up.
    pub(super) fn above(&self, id: VisitId) -> impl Iterator<Item = VisitId> {
        std::iter::successors(self.visit(id).parent, |&id| self.visit(id).parent)
    }
}
