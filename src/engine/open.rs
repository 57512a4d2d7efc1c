//! Opens one snapshot, or several under their names.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashSet;

use super::{Context, Engine};
use crate::analysis::Settings;
use crate::diagnostic::{Diagnostic, ErrorKind, Hint};
use crate::format::{Input, JvmLocation, ReadOptions};
use crate::graph::RetentionRule;
use crate::heap::Descriptions;
use crate::snapshot::{OpenOptions, Snapshot};
use crate::sql::{FleetOptions, MAX_SNAPSHOTS, Member, Recipe, Snapshots, Unreadable};

/// How to read a snapshot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reading {
    pub read: ReadOptions,
    /// Tables show only the objects that roots lead to.
    pub only_live: bool,
    pub retention: RetentionRule,
    pub jvm: Option<JvmLocation>,
    pub collections: Descriptions,
    pub diagnosis: Settings,
    /// Not even a temporary file goes into the cache directory.
    pub avoids_cache: bool,
}

/// One of several snapshots.
pub(crate) enum Source {
    /// It is opened when a query needs it, and closed when others need the room.
    File(PathBuf),
    Open(Arc<Snapshot>),
}

impl Engine {
    /// `path` is what messages call the input.
    pub fn open(
        &self,
        path: &Path,
        input: Input,
        reading: &Reading,
        context: &Context,
    ) -> Result<Snapshot, Unreadable> {
        self.recipe(reading, context).read(path, input)
    }

    /// Opens the first that is readable. The names must have passed `check_names`.
    pub fn open_all(
        &self,
        sources: Vec<(String, Source)>,
        options: FleetOptions,
        reading: &Reading,
        context: &Context,
    ) -> Result<Snapshots, Unreadable> {
        let recipe = self.recipe(reading, context);
        let members = sources.into_iter().map(|(name, source)| match source {
            Source::File(path) => Member::of_file(name, path, &recipe),
            Source::Open(snapshot) => Member::pinned(name, snapshot),
        });
        Snapshots::new(members.collect(), options, context.monitor().clone())
    }

    fn recipe(&self, reading: &Reading, context: &Context) -> Recipe {
        let cache = self.cache.with_monitor(context.monitor().clone());
        let options = OpenOptions {
            read: reading.read.clone(),
            cache: if reading.avoids_cache { cache.without_directory() } else { cache },
            only_live: reading.only_live,
            retention: reading.retention,
            query_memory: self.query_memory.clone(),
            diagnosis: reading.diagnosis.clone(),
        };
        Recipe { options, jvm: reading.jvm.clone(), collections: reading.collections.clone() }
    }
}

/// Fails unless one session can have snapshots of all these names.
pub(crate) fn check_names<'a>(mut names: impl ExactSizeIterator<Item = &'a str>) -> Result<(), Diagnostic> {
    if names.len() > MAX_SNAPSHOTS {
        return Err(Diagnostic::new(ErrorKind::Limit, format!("there are more than {MAX_SNAPSHOTS} snapshots")));
    }
    let mut seen = HashSet::default();
    names.find(|&name| !seen.insert(name)).map_or(Ok(()), |name| {
        Err(Diagnostic::invalid(format!("two snapshots are named {name}")).with_hint(Hint::RenameSnapshot))
    })
}
