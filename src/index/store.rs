//! One directory a snapshot: what is there is loaded, the rest is built under a lock and saved.

use std::fs::{self, DirBuilder, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::budget::Budget;
use super::{Bytes, FlatMut, Identity, bundle};
use crate::error::{IoContext, Result, SnapshotError};
use crate::monitor::Monitor;

/// Raise this when anything that is cached changes its layout or meaning.
const INDEX_VERSION: u32 = 1;
const LOCK_POLL: Duration = Duration::from_millis(20);

/// The cache directory. Without one, nothing is read or kept.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cache {
    root: Option<PathBuf>,
    monitor: Monitor,
    memory: Budget,
}

impl Cache {
    pub fn new(root: Option<PathBuf>, monitor: Monitor) -> Self {
        Self { root, monitor, memory: Budget::default() }
    }

    /// Arrays that do not fit in so many bytes live in mapped files.
    pub fn with_memory_limit(self, bytes: usize) -> Self {
        Self { memory: Budget::new(bytes), ..self }
    }

    /// The same limits, with nothing read or kept.
    pub fn without_directory(&self) -> Self {
        Self { root: None, ..self.clone() }
    }

    /// The same cache, whose warnings name one of several snapshots.
    pub fn about(&self, subject: &str) -> Self {
        Self { monitor: self.monitor.about(subject), ..self.clone() }
    }

    pub fn monitor(&self) -> &Monitor {
        &self.monitor
    }

    pub fn store(&self, identity: Identity) -> Store {
        Store {
            directory: self.root.as_ref().map(|root| root.join(identity.to_string())),
            seal: identity.and((INDEX_VERSION, env!("CARGO_PKG_VERSION"))),
            cache: self.clone(),
        }
    }

    /// A file without a name, which goes when it is closed.
    pub fn scratch_file(&self) -> Result<File> {
        // The system's temporary directory is often memory, so it comes second.
        let beside_cache = self
            .root
            .as_ref()
            .and_then(|root| create_private_directory(root).and_then(|()| tempfile::tempfile_in(root)).ok());
        beside_cache.map_or_else(tempfile::tempfile, Ok).trying_to("create a temporary file")
    }
}

/// What is cached for one snapshot. A cache that cannot be written costs a warning, not the answer.
#[derive(Clone, Debug)]
pub(crate) struct Store {
    directory: Option<PathBuf>,
    seal: Identity,
    cache: Cache,
}

impl Store {
    pub fn monitor(&self) -> &Monitor {
        &self.cache.monitor
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    /// The same directory, for results that also depend on `choice`.
    pub fn variant(&self, choice: impl std::hash::Hash) -> Self {
        Self { seal: self.seal.and(choice), ..self.clone() }
    }

    pub fn zeroed<T: Pod>(&self, len: usize) -> Result<FlatMut<T>> {
        match self.cache.memory.reserve(FlatMut::<T>::byte_count(len)) {
            Some(reservation) => FlatMut::in_memory(len, reservation).trying_to("allocate memory for the index"),
            None => FlatMut::in_file(len, &self.cache.scratch_file()?).trying_to("map a temporary file"),
        }
    }

    /// Flat arrays that belong together.
    pub fn arrays<const N: usize>(&self, name: &str, build: impl FnOnce() -> Result<[Bytes; N]>) -> Result<[Bytes; N]> {
        self.load_or_build(
            name,
            || self.load(name),
            |writable| {
                let arrays = build()?;
                if writable {
                    self.save(name, &arrays.each_ref().map(|array| &array[..]))?;
                }
                Ok(arrays)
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
            let file = tempfile::tempfile().trying_to("create a temporary file")?;
            let notes = write(&file)?;
            Ok((Bytes::map(&file).trying_to("map a temporary file")?, notes))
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
        load().map_or_else(|| build(lock.is_some()), Ok)
    }

    fn lock(&self, name: &str) -> Result<Option<File>> {
        let Some((directory, path)) = self.directory.as_ref().zip(self.path(name)) else { return Ok(None) };
        let opened =
            create_private_directory(directory).and_then(|()| create_private_file(&path.with_extension("lock")));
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

    fn load<const N: usize>(&self, name: &str) -> Option<[Bytes; N]> {
        bundle::read(&Bytes::map(&File::open(self.path(name)?).ok()?).ok()?, self.seal.and(name))
    }

    fn load_record<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        let [bytes] = self.load(name)?;
        postcard::from_bytes(&bytes).ok()
    }

    fn save_record(&self, name: &str, record: &impl Serialize) -> Result<()> {
        let bytes = postcard::to_stdvec(record).map_err(io::Error::other).trying_to("encode the index")?;
        self.save(name, &[&bytes])
    }

    fn save(&self, name: &str, sections: &[&[u8]]) -> Result<()> {
        let Some(path) = self.path(name) else { return Ok(()) };
        let saved = replace(&path, |mut file| {
            bundle::write(&mut file, self.seal.and(name), sections, self.monitor()).trying_to("write the index")
        });
        self.monitor().check()?;
        if let Err(SnapshotError::Io { source, .. }) = saved {
            self.warn_unwritable(&source);
        }
        Ok(())
    }

    fn warn_unwritable(&self, error: &io::Error) {
        if let Some(root) = &self.cache.root {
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

fn create_private_directory(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

fn create_private_file(path: &Path) -> io::Result<File> {
    OpenOptions::new().read(true).write(true).create(true).truncate(true).mode(0o600).open(path)
}
