//! One directory a snapshot: what is there is loaded, the rest is built under a lock and saved.

use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use bytemuck::Pod;
use parking_lot::Mutex;
use rayon::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::entries::{Claim, Label};
use super::{Bytes, Cache, FlatMut, Identity, Scratch, Workers, bundle};
use crate::error::{IoContext, Result, SnapshotError};
use crate::monitor::Monitor;
use crate::sys::{self, create_private_directory};

/// Raise this when anything that is cached changes its layout or meaning.
const INDEX_VERSION: u32 = 7;
const COPY_BLOCK: usize = 1 << 21;
const LOCK_POLL: Duration = Duration::from_millis(20);

/// What is cached for one snapshot. A cache that cannot be written costs a warning, not the answer.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    directory: Option<PathBuf>,
    seal: Identity,
    cache: Cache,
    state: Arc<State>,
}

#[derive(Debug)]
struct State {
    label: Label,
    claim: Mutex<Option<Claim>>,
    has_failed_to_keep: AtomicBool,
}

impl Store {
    pub(super) fn new(cache: Cache, identity: Identity, entry: Option<(PathBuf, Label)>) -> Self {
        let (directory, label) = entry.unzip();
        let claim = directory.as_ref().and_then(|directory| Claim::existing(directory).ok());
        let state = Arc::new(State {
            label: label.unwrap_or_default(),
            claim: Mutex::new(claim),
            has_failed_to_keep: AtomicBool::new(false),
        });
        Self { directory, seal: identity.and((INDEX_VERSION, env!("CARGO_PKG_VERSION"))), cache, state }
    }

    /// Whether something was built that the cache could not take.
    pub fn has_failed_to_keep(&self) -> bool {
        self.state.has_failed_to_keep.load(Ordering::Relaxed)
    }

    #[inline]
    pub fn monitor(&self) -> &Monitor {
        self.cache.monitor()
    }

    pub fn with_monitor(&self, monitor: Monitor) -> Self {
        Self { cache: self.cache.with_monitor(monitor), ..self.clone() }
    }

    pub fn check_reads(&self) -> Result<()> {
        self.cache.check_reads()
    }

    pub fn workers(&self) -> &Workers {
        self.cache.workers()
    }

    /// The hash of all that this store's content depends on: the snapshot, the version and the options.
    pub fn seal(&self) -> Identity {
        self.seal
    }

    /// The same directory, for results that also depend on `choice`.
    pub fn variant(&self, choice: impl std::hash::Hash) -> Self {
        Self { seal: self.seal.and(choice), ..self.clone() }
    }

    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<FlatMut<T>> {
        self.cache.zeroed(len)
    }

    pub fn copy_of<T: Pod + Send + Sync>(&self, items: &[T]) -> Result<FlatMut<T>> {
        let mut copy = self.zeroed(items.len())?;
        copy.par_chunks_mut(COPY_BLOCK)
            .zip(items.par_chunks(COPY_BLOCK))
            .for_each(|(to, from)| to.copy_from_slice(from));
        Ok(copy)
    }

    /// Announces builds that take about so many bytes in all.
    pub fn expect_memory(&self, bytes: u64) {
        self.cache.memory().expect(bytes);
    }

    /// Whether arrays go to files because the machine lacks the memory for them, so that random access waits for the disk.
    pub fn is_short_of_memory(&self) -> bool {
        self.cache.memory().is_short_of(0)
    }

    /// An array of any content, in the memory of one that is done with: fresh pages cost more than most work on them.
    pub fn recycled<T: Pod, Old: Pod>(&self, old: FlatMut<Old>, len: usize) -> Result<FlatMut<T>> {
        old.recast(len).map_or_else(|| self.zeroed(len), Ok)
    }

    /// Flat arrays that belong together.
    pub fn arrays<const N: usize>(&self, name: &str, build: impl FnOnce() -> Result<[Bytes; N]>) -> Result<[Bytes; N]> {
        self.load_or_build(
            name,
            || self.load(name),
            |writable| {
                let arrays = build()?;
                if !(writable && self.save(name, &arrays.each_ref().map(|array| &array[..]))?) {
                    return Ok(arrays);
                }
                // The system can drop a file's pages when memory is short, so the copy on disk takes over.
                Ok(self.map(name).and_then(|file| bundle::read_unchecked(&file, self.seal.and(name))).unwrap_or(arrays))
            },
        )
    }

    /// A structure that is read whole.
    pub fn record<T: Serialize + DeserializeOwned>(&self, name: &str, build: impl FnOnce() -> Result<T>) -> Result<T> {
        self.load_or_build(
            name,
            || self.load_record(name),
            |writable| {
                let record = build()?;
                if writable {
                    self.save_record(name, &record)?;
                }
                Ok(record)
            },
        )
    }

    /// A file that is too large to build in memory, with what `write` had to say about it.
    pub fn file<T: Serialize + DeserializeOwned>(
        &self,
        name: &str,
        write: impl Fn(&File) -> Result<T>,
    ) -> Result<(Bytes, T)> {
        let receipt = format!("{name}-receipt");
        let load = || {
            let (identity, notes): (Identity, T) = self.load_record(&receipt)?;
            let (bytes, found) = map_with_identity(&self.path(name)?).ok()?;
            (found == identity).then_some((bytes, notes))
        };
        self.load_or_build(name, load, |writable| {
            if let Some(path) = self.path(name).filter(|_| writable) {
                let written = replace(&path, &write)
                    .and_then(|notes| Ok((map_with_identity(&path).trying_to("map a cached file")?, notes)));
                match written {
                    Ok(((bytes, identity), notes)) => {
                        self.save_record(&receipt, &(identity, &notes))?;
                        return Ok((bytes, notes));
                    }
                    Err(SnapshotError::Io { source, .. }) => self.warn_unwritable(&source),
                    Err(error) => return Err(error),
                }
            }
            let has_failed = self.directory.is_some();
            let scratch = if has_failed { Scratch::new_in(&std::env::temp_dir()) } else { self.cache.scratch_file() }?;
            scratch.write(|file| {
                let notes = write(file)?;
                Ok((Bytes::map(file).trying_to("map a temporary file")?, notes))
            })
        })
    }

    fn path(&self, name: &str) -> Option<PathBuf> {
        Some(self.directory.as_ref()?.join(format!("{name}-{}", self.seal)))
    }

    fn load_or_build<T>(
        &self,
        name: &str,
        load: impl Fn() -> Option<T>,
        build: impl FnOnce(bool) -> Result<T>,
    ) -> Result<T> {
        if let Some(found) = load() {
            return Ok(found);
        }
        let lock = self.lock(name)?;
        // Whoever held the lock may have built it.
        let outcome = load().map_or_else(|| build(lock.is_some()), Ok);
        // Closing the file would leave it locked by any process that was forked meanwhile.
        if let Some(file) = lock {
            file.unlock().ok();
        }
        outcome
    }

    fn lock(&self, name: &str) -> Result<Option<File>> {
        let Some((directory, path)) = self.directory.as_ref().zip(self.path(name)) else { return Ok(None) };
        let opened = self.claim(directory).and_then(|()| create_private_file(&path.with_extension("lock")));
        let Ok(file) = opened.inspect_err(|error| self.warn_unwritable(error)) else { return Ok(None) };
        let mut waiting = None;
        loop {
            match file.try_lock() {
                Ok(()) => return Ok(Some(file)),
                Err(TryLockError::WouldBlock) => {
                    waiting
                        .get_or_insert_with(|| self.monitor().phase("Waiting for another process's index", 0))
                        .advance(0)?;
                    std::thread::sleep(LOCK_POLL);
                }
                Err(TryLockError::Error(error)) => {
                    self.warn_unwritable(&error);
                    return Ok(None);
                }
            }
        }
    }

    /// Makes the entry, also if it was deleted since this store was opened.
    fn claim(&self, directory: &Path) -> io::Result<()> {
        create_private_directory(directory)?;
        let claim = Claim::create(directory, &self.state.label)?;
        *self.state.claim.lock() = Some(claim);
        Ok(())
    }

    fn map(&self, name: &str) -> Option<Bytes> {
        Bytes::map(&File::open(self.path(name)?).ok()?).ok()
    }

    fn load<const N: usize>(&self, name: &str) -> Option<[Bytes; N]> {
        bundle::read(&self.map(name)?, self.seal.and(name))
    }

    fn load_record<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let [bytes] = self.load(name)?;
        postcard::from_bytes(&bytes).ok()
    }

    fn save_record(&self, name: &str, record: &impl Serialize) -> Result<()> {
        let bytes = postcard::to_stdvec(record).map_err(io::Error::other).trying_to("encode the index")?;
        self.save(name, &[&bytes]).map(drop)
    }

    /// Returns whether the cache took the sections.
    fn save(&self, name: &str, sections: &[&[u8]]) -> Result<bool> {
        // A disk that fails for a moment leaves the seal valid, so an index of the zeros would be trusted for ever.
        self.check_reads()?;
        let Some(path) = self.path(name) else { return Ok(false) };
        let saved = replace(&path, |file| {
            bundle::write(file, self.seal.and(name), sections, self.monitor()).trying_to("write the index")
        });
        self.monitor().check()?;
        if let Err(SnapshotError::Io { source, .. }) = &saved {
            self.warn_unwritable(source);
        }
        if let Err(error) = self.cache.trim() {
            self.monitor().warn(format!("cannot hold the cache to its size limit: {error}"));
        }
        Ok(saved.is_ok())
    }

    fn warn_unwritable(&self, error: &io::Error) {
        self.state.has_failed_to_keep.store(true, Ordering::Relaxed);
        if let Some(root) = self.cache.directory() {
            self.monitor().warn(format!("the index is not kept: cannot write to {}: {error}", root.display()));
        }
    }
}

/// Readers see the old file or the new one. The caller's lock makes one temporary name enough.
fn replace<T>(path: &Path, write: impl FnOnce(&File) -> Result<T>) -> Result<T> {
    let partial = path.with_extension("partial");
    let written = create_private_file(&partial).trying_to("create a file in the cache").and_then(|file| {
        let value = write(&file)?;
        fs::rename(&partial, path).trying_to("rename a file in the cache")?;
        Ok(value)
    });
    if written.is_err() {
        fs::remove_file(&partial).ok();
    }
    written
}

fn map_with_identity(path: &Path) -> io::Result<(Bytes, Identity)> {
    let file = File::open(path)?;
    let bytes = Bytes::map(&file)?;
    let identity = Identity::of_file(&file.metadata()?, &bytes);
    Ok((bytes, identity))
}

fn create_private_file(path: &Path) -> io::Result<File> {
    sys::private_file_options().read(true).write(true).create(true).truncate(true).open(path)
}
