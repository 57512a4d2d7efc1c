//! A path through the survey as text. It has no thread's name.

use super::{Survey, VisitId};
use crate::analysis::holders::Holder;
use crate::graph::{Edge, Step, Strength, Via};
use crate::heap::{ObjectIndex, RootKind};

impl<'a> Survey<'_, 'a> {
    pub(in crate::analysis) fn path(&self, end: VisitId) -> String {
        self.path_beyond(end, &[])
    }

    /// The path to a visit, and on through further references.
    pub(super) fn path_beyond(&self, end: VisitId, beyond: &[(Via<'a>, ObjectIndex)]) -> String {
        let mut visits: Vec<_> = [end].into_iter().chain(self.above(end)).map(|id| self.visit(id)).collect();
        visits.reverse();
        let hops = visits.iter().map(|visit| (visit.via, visit.object));
        let mut steps: Vec<Step> = Vec::new();
        for (via, object) in hops.chain(beyond.iter().map(|&(via, object)| (Some(via), object))) {
            let Some(object) = self.case.lookup.numbered(object) else { continue };
            if let Some(last) = steps.last_mut() {
                // The index in a long array is not looked for.
                let via = via.filter(|via| !matches!(via, Via::Unnamed) || last.object.length().is_none());
                last.onward = via.map(|via| Edge { via, target: object.address, strength: Strength::Strong });
            }
            steps.push(Step { object, onward: None, root: None });
        }
        let start = match self.site(visits[0].site).place.anchor {
            Holder::Root(RootKind::StickyClass) => String::new(),
            Holder::Root(kind) => format!("[{}] ", <&str>::from(kind)),
            stack => format!("[{stack}] "),
        };
        start + &self.case.graph.steps_text(&steps)
    }
}
