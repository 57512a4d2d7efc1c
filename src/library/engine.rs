//! Threads, limits and the cache, as a program chooses them.

use std::io;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::engine::{self, Resources};

/// The threads, the memory limit and the cache that snapshots share. A process may have several.
///
/// It is a cheap handle. Its threads end when it and all its snapshots, sessions and rows are dropped.
#[derive(Clone, Debug)]
pub struct Engine(pub(super) engine::Engine);

impl Engine {
    /// Starts the threads.
    pub fn new(options: EngineOptions) -> io::Result<Self> {
        engine::Engine::new(&options.0).map(Self)
    }
}

/// What an [`Engine`] may use. The default is a thread for each core, no memory limit, and the user's cache.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct EngineOptions(Resources);

impl EngineOptions {
    /// So many threads work on one query or index. With 0, there is one for each core.
    pub fn threads(self, count: usize) -> Self {
        Self(Resources { threads: NonZeroUsize::new(count), ..self.0 })
    }

    /// Work that needs more bytes uses disk. The indexes get one half, and each session's queries the other.
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self(Resources { memory_limit: Some(bytes), ..self.0 })
    }

    /// Keeps indexes there, and not in `OOPSQL_CACHE_DIR` or the user's cache.
    pub fn cache_directory(self, directory: impl Into<PathBuf>) -> Self {
        Self(Resources { cache_directory: Some(directory.into()), ..self.0 })
    }

    /// Reads no index, and leaves none behind.
    pub fn no_cache(self) -> Self {
        Self(Resources { cache_directory: None, ..self.0 })
    }

    /// Deletes the oldest indexes beyond so many bytes. The default is 20 GiB.
    pub fn cache_limit(self, bytes: u64) -> Self {
        Self(Resources { cache_limit: Some(bytes), ..self.0 })
    }
}
