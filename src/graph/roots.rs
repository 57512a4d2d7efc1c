//! Where traversals start: the roots that the snapshot records, and those that it leaves to infer.

use foldhash::HashMap;

use super::Graph;
use super::edges::holding_thread;
use super::levels::Level;
use crate::error::Result;
use crate::heap::{ObjectIndex, Root, RootKind};
use crate::index::Flat;

/// No object is in two of the three lists.
pub(crate) struct Roots {
    /// The roots that the snapshot records: each object once, in the order of their numbers.
    recorded: Vec<(u32, RootKind)>,
    /// The recorded roots, and the inferred ones that are as good.
    pub strong: Flat<u32>,
    /// What some class holds, where the snapshot does not tell which.
    pub class_held: Flat<u32>,
    /// These roots lead to all the other objects, and may be garbage.
    pub unknown: Flat<u32>,
}

impl Roots {
    pub fn by_level(&self) -> [(Level, &[u32]); 3] {
        [(Level::STRONG, &self.strong), (Level::CLASS_HELD, &self.class_held), (Level::UNKNOWN, &self.unknown)]
    }

    pub fn kind(&self, root: ObjectIndex) -> RootKind {
        let found = self.recorded.binary_search_by_key(&root.0, |&(root, _)| root);
        found.map_or(RootKind::Inferred, |at| self.recorded[at].1)
    }
}

impl<'a> Graph<'a> {
    pub fn root_set(&self) -> Result<&'a Roots> {
        self.part(&self.parts.roots, |graph| {
            let recorded = graph.recorded_roots();
            let infer = || graph.infer_roots(recorded.iter().map(|&(root, _)| root).collect());
            let [strong, class_held, unknown] = graph.store().arrays("roots", infer)?.map(Flat::from);
            Ok(Roots { recorded, strong, class_held, unknown })
        })
    }

    fn recorded_roots(&self) -> Vec<(u32, RootKind)> {
        let mut kinds: HashMap<u32, RootKind> = HashMap::default();
        for root in self.heap().roots() {
            let (address, kind) = match holding_thread(&self.lookup, root) {
                Some(thread) => (thread.address, RootKind::ThreadObject),
                None => (root.address, root.kind),
            };
            if let Some(object) = self.lookup.index_of(address) {
                let known = kinds.entry(object.0).or_insert(kind);
                *known = if kind == RootKind::ThreadObject { kind } else { *known };
            }
        }
        let mut roots: Vec<_> = kinds.into_iter().collect();
        roots.sort_unstable_by_key(|&(root, _)| root);
        roots
    }

    pub fn inferred_roots(&self) -> Result<impl Iterator<Item = Root>> {
        let roots = self.root_set()?;
        let all = roots.by_level().into_iter().flat_map(|(_, roots)| roots).map(|&root| ObjectIndex(root));
        let inferred = all.filter(|&root| roots.kind(root) == RootKind::Inferred);
        Ok(inferred.filter_map(|root| {
            Some(Root { address: self.address_of(root)?, kind: RootKind::Inferred, thread: None, frame_depth: None })
        }))
    }
}
