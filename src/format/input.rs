//! Gets a snapshot's bytes into a memory map, from a file or a stream.

use std::fs::File;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use super::place::Place;
use super::{JvmLocation, ReadOptions, Remedy, foreign};
use crate::error::{IoContext, Result, SnapshotError, SnapshotErrorKind};
use crate::index::{Bytes, Cache, Store};

const SPOOL_BLOCK: u64 = 4 << 20;

pub(crate) enum Input {
    Path(PathBuf),
    Stream(Box<dyn Read + Send>),
    /// A file or stream, with where to find its JVM if it is a core.
    WithJvm(Box<Input>, JvmLocation),
    /// A running JVM, by its process id.
    Process(u32),
}

#[derive(Clone)]
pub(super) struct Content {
    pub bytes: Bytes,
    /// For what is computed from these bytes.
    pub store: Store,
    /// Where more of the snapshot may lie: its directory, then each archive that it came out of.
    pub places: Vec<Place>,
    /// The dump that the user asked for, unless that has picked a member of an archive already.
    pub dump: Option<usize>,
    /// The container around it was cut short.
    pub is_cut: bool,
}

impl Input {
    pub(super) fn load(self, options: &ReadOptions, cache: &Cache) -> Result<Content> {
        let content = match self {
            Self::Path(path) => Content::of_file(&path, options, cache)?,
            Self::Stream(stream) => spool(stream, options, cache)?,
            Self::WithJvm(input, _) => input.load(options, cache)?,
            Self::Process(_) => return Err(SnapshotError::unsupported("a process is not a file")),
        };
        Ok(Content { dump: options.dump, ..content })
    }
}

impl Content {
    pub fn new(bytes: Bytes, store: Store) -> Self {
        Self { bytes, store, places: Vec::new(), dump: None, is_cut: false }
    }

    pub fn of_file(path: &Path, options: &ReadOptions, cache: &Cache) -> Result<Self> {
        let file = options.admit(path).and_then(File::open).trying_to("open it")?;
        let metadata = file.metadata().trying_to("open it")?;
        if !metadata.is_file() {
            return spool(file, options, cache);
        }
        let bytes = cache.map_input(&file).trying_to("map it")?;
        let store = cache.store(path, &metadata, &bytes);
        Ok(Self { places: vec![Place::Directory(path.into())], ..Self::new(bytes, store) })
    }

    /// The position of the wanted dump among so many.
    pub fn wanted_dump(&self, count: usize) -> Result<usize> {
        let number = self.dump.unwrap_or(1);
        let missing = || SnapshotError::unsupported(format!("there is no dump {number}: the file holds {count}"));
        number.checked_sub(1).filter(|&position| position < count).ok_or_else(missing)
    }
}

fn spool(mut stream: impl Read, options: &ReadOptions, cache: &Cache) -> Result<Content> {
    let scratch = cache.scratch_file()?;
    let phase = cache.monitor().phase("Reading the input", 0);
    let (mut block, mut total) = (Vec::new(), 0);
    while stream.by_ref().take(SPOOL_BLOCK).read_to_end(&mut block).trying_to("read it")? > 0 {
        if total == 0 && !super::may_be_snapshot(&block) {
            return Err(foreign::refusal(&block));
        }
        total += block.len() as u64;
        check_size(total, options)?;
        scratch.write(|mut file| file.write_all(&block).trying_to("keep the input in a temporary file"))?;
        phase.advance(block.len() as u64)?;
        block.clear();
    }
    let bytes = scratch.write(|file| Bytes::map(file).trying_to("map a temporary file"))?;
    Ok(Content::new(bytes, cache.passing_store()))
}

pub(super) fn check_size(unpacked: u64, options: &ReadOptions) -> Result<()> {
    if unpacked <= options.max_unpacked {
        return Ok(());
    }
    let message = format!("it unpacks to more than {} bytes", options.max_unpacked);
    Err(SnapshotError::hinted(SnapshotErrorKind::Limit, &message, options.wording.of(Remedy::RaiseUnpackedLimit)))
}
