//! For each object: whether it is alive, and how strongly it is held. This needs no dominators.

use super::Graph;
use super::breadth_first::Search;
use super::levels::{Level, Reachability};
use crate::error::Result;
use crate::heap::ObjectIndex;
use crate::index::{Bytes, Flat};

pub(crate) struct Liveness(Flat<u8>);

impl Liveness {
    #[inline]
    pub fn reachability(&self, object: ObjectIndex) -> Reachability {
        Level(self.0[object.index()]).reachability()
    }

    /// Returns false only for what is surely garbage.
    #[inline]
    pub fn is_reachable(&self, object: ObjectIndex) -> bool {
        self.reachability(object) != Reachability::None
    }

    /// Returns false also for what may be garbage.
    #[inline]
    pub fn is_known_live(&self, object: ObjectIndex) -> bool {
        !matches!(self.reachability(object), Reachability::None | Reachability::Unknown)
    }
}

impl<'a> Graph<'a> {
    pub fn liveness(&self) -> Result<&'a Liveness> {
        self.warn_of_missing_roots()?;
        self.liveness_from(|graph| {
            let links = graph.links_for_one_search()?;
            let mut search = Search::new(&graph, links.view(), graph.store().zeroed(graph.lookup().index_end())?)?;
            search.run(graph.root_set()?.by_level(), "Finding live objects")?;
            Ok(search.levels.freeze())
        })
    }

    /// `levels` is called unless they are known already.
    pub(super) fn liveness_from(
        &self,
        levels: impl FnOnce(Graph) -> Result<Bytes> + Send + 'static,
    ) -> Result<&'a Liveness> {
        self.part(&self.parts.liveness, |graph| {
            let [levels] = graph.store().arrays("liveness", || Ok([levels(graph)?]))?;
            Ok(Liveness(levels.into()))
        })
    }
}
