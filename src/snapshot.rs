//! An opened snapshot: its heap, and the view of it that was asked for.

use std::fmt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use crate::error::Result;
use crate::format::{self, Input, ReadOptions};
use crate::heap::{ChunkId, ClassId, ClassSet, Heap, Object, Totals};
use crate::index::Cache;
use crate::monitor::Monitor;

/// A JVM's heap at one moment.
pub struct Snapshot {
    /// As the user gave it.
    path: PathBuf,
    heap: Heap,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct OpenOptions {
    pub read: ReadOptions,
    pub cache: Cache,
}

/// `OOPSQL_CACHE_DIR`, or else a directory in the user's cache.
pub(crate) fn cache_directory() -> Option<PathBuf> {
    let chosen = std::env::var_os("OOPSQL_CACHE_DIR").filter(|directory| !directory.is_empty());
    chosen.map(PathBuf::from).or_else(|| Some(etcetera::choose_base_strategy().ok()?.cache_dir().join("oopsql")))
}

impl Snapshot {
    /// Opens a file in any supported format, and keeps its index in the user's cache.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let options =
            OpenOptions { cache: Cache::new(cache_directory(), Monitor::default()), ..OpenOptions::default() };
        Self::read(path.as_ref(), Input::Path(path.as_ref().into()), &options)
    }

    pub(crate) fn read(path: &Path, input: Input, options: &OpenOptions) -> Result<Self> {
        Ok(Self { path: path.into(), heap: format::open(input, &options.read, &options.cache)? })
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn heap(&self) -> &Heap {
        &self.heap
    }

    /// Appends the chunk's objects that are in view and whose class is wanted.
    pub(crate) fn scan<'a>(&'a self, chunk: ChunkId, wanted: &ClassSet, out: &mut Vec<Object<'a>>) -> Result<()> {
        self.heap.monitor().check()?;
        self.heap.scan(chunk, wanted, out);
        Ok(())
    }

    /// Drops the objects that are out of view.
    pub(crate) fn retain_in_view(&self, _objects: &mut Vec<Object>) -> Result<()> {
        Ok(())
    }

    /// Of the class's instances that are in view.
    pub(crate) fn totals(&self, class: ClassId) -> Result<Totals> {
        Ok(self.heap.class(class).instances)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Snapshot").field(&self.path).finish()
    }
}
