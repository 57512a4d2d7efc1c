//! The cache directory, and the limits on the disk, the memory and the threads that indexes take.

use std::fs::{File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use bytemuck::Pod;

use super::budget::Budget;
use super::entries::{self, Entry, Label};
use super::{Bytes, FlatMut, Identity, Scratch, Store, Workers};
use crate::error::{IoContext, Result, SnapshotError};
use crate::monitor::Monitor;
use crate::sys::{self, Faults, create_private_directory};

const DEFAULT_SIZE_LIMIT: u64 = 20 << 30;

/// A handle for one query, whose monitor it has. Without a directory, nothing is read or kept.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cache {
    root: Option<PathBuf>,
    monitor: Monitor,
    size_limit: Option<u64>,
    memory: Budget,
    workers: Workers,
    /// A handle for one snapshot has the faults in the maps of its files.
    faults: Option<Faults>,
}

impl Cache {
    /// Deletes what the directory has of snapshots that are gone.
    pub fn new(root: Option<PathBuf>, monitor: Monitor) -> Self {
        if let Some(root) = &root {
            // A cache that cannot be read is reported when it is used.
            entries::sweep(root).ok();
        }
        Self { root, monitor, ..Self::default() }
    }

    /// Sets the most bytes that the directory may hold. `None` keeps the default.
    pub fn with_size_limit(self, bytes: Option<u64>) -> Self {
        Self { size_limit: bytes, ..self }
    }

    /// Arrays that do not fit in so many bytes live in mapped files.
    pub fn with_memory_limit(self, bytes: Option<usize>) -> Self {
        Self { memory: bytes.map_or_else(Budget::default, Budget::new), ..self }
    }

    pub fn with_workers(self, workers: Workers) -> Self {
        Self { workers, ..self }
    }

    pub fn workers(&self) -> &Workers {
        &self.workers
    }

    /// A handle whose `check_reads` is about one snapshot alone. A handle that is such already keeps its record.
    pub fn for_one_snapshot(&self) -> Self {
        Self { faults: Some(self.faults.clone().unwrap_or_default()), ..self.clone() }
    }

    /// Maps a file of the snapshot, which another process may shorten at any time.
    pub fn map_input(&self, file: &File) -> io::Result<Bytes> {
        self.faults.as_ref().map_or_else(|| Bytes::map(file), |faults| Bytes::map_watched(file, faults))
    }

    /// Fails if a map from `map_input` has turned to zeros, since nothing that was read from it counts then.
    pub fn check_reads(&self) -> Result<()> {
        match self.faults.as_ref().is_some_and(Faults::have_occurred) {
            true => Err(SnapshotError::changed("shrank, or its disk failed,")),
            false => Ok(()),
        }
    }

    /// The same limits, with nothing read or kept.
    pub fn without_directory(&self) -> Self {
        Self { root: None, ..self.clone() }
    }

    pub fn with_monitor(&self, monitor: Monitor) -> Self {
        Self { monitor, ..self.clone() }
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub fn directory(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    pub fn size_limit(&self) -> u64 {
        self.size_limit.unwrap_or(DEFAULT_SIZE_LIMIT)
    }

    /// The store of the file at `path`, whose content is `bytes`.
    pub fn store(&self, path: &Path, metadata: &Metadata, bytes: &[u8]) -> Store {
        let identity = Identity::of_file(metadata, bytes);
        let entry = self.directory().map(|root| root.join(identity.to_string()));
        match entry.zip(path.canonicalize().ok()) {
            Some((entry, _)) if is_open_to_others(&entry) => {
                self.monitor.warn(format!("the index is not used: another user could change {}", entry.display()));
                Store::new(self.without_directory(), identity, None)
            }
            found => {
                let place = found.map(|(entry, path)| (entry, Label::new(&path, metadata)));
                Store::new(self.clone(), identity, place)
            }
        }
    }

    /// A store that keeps nothing. Without a file, nothing would tell when to delete what it kept.
    pub fn passing_store(&self) -> Store {
        Store::new(self.clone(), Identity::of_content(&[]), None)
    }

    /// Lists the entries, with the most recently used first.
    pub fn entries(&self) -> io::Result<Vec<Entry>> {
        self.directory().map_or(Ok(Vec::new()), Entry::all)
    }

    pub(super) fn trim(&self) -> io::Result<()> {
        self.directory().map_or(Ok(()), |root| entries::trim(root, self.size_limit()))
    }

    pub(super) fn memory(&self) -> &Budget {
        &self.memory
    }

    pub fn scratch_file(&self) -> Result<Scratch> {
        // The system's temporary directory is often memory, so it comes second.
        let root = self.directory().filter(|root| create_private_directory(root).is_ok());
        root.and_then(|root| Scratch::new_in(root).ok()).map_or_else(|| Scratch::new_in(&std::env::temp_dir()), Ok)
    }

    pub(super) fn zeroed<T: Pod>(&self, len: usize) -> Result<FlatMut<T>> {
        // Windows counts all of an array against its memory at once, though few are ever filled, and may refuse one.
        let reservation = self.memory.reserve(FlatMut::<T>::byte_count(len));
        if let Some(Ok(array)) = reservation.map(|reservation| FlatMut::in_memory(len, reservation)) {
            return Ok(array);
        }
        let scratch = self.scratch_file()?;
        scratch.write(|_| FlatMut::in_file(len, &scratch).trying_to("keep the index in a temporary file"))
    }
}

/// Hashes find damage, but whoever can write an index can make its hashes fit.
fn is_open_to_others(directory: &Path) -> bool {
    directory.metadata().is_ok_and(|found| !sys::is_own(&found) || sys::others_can_write(&found))
}
