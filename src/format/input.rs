//! Gets a snapshot's bytes into a memory map, from a file or a stream.

use std::fs::File;
use std::io::{Read, Write};
use std::path::PathBuf;

use super::{JvmLocation, ReadOptions};
use crate::error::{IoContext, Result, SnapshotError};
use crate::index::{Bytes, Cache, Identity};

const SPOOL_BLOCK: u64 = 4 << 20;

pub(crate) enum Input {
    Path(PathBuf),
    Stream(Box<dyn Read + Send>),
    /// A file or stream, with where to find its JVM if it is a core.
    WithJvm(Box<Input>, JvmLocation),
    /// A running JVM, by its process id.
    Process(u32),
}

pub(super) struct Content {
    pub bytes: Bytes,
    pub identity: Identity,
    /// The file that it came from, beside which more of the snapshot may lie.
    pub path: Option<PathBuf>,
    /// The container around it was cut short.
    pub is_cut: bool,
}

impl Input {
    pub(super) fn load(self, options: &ReadOptions, cache: &Cache) -> Result<Content> {
        let path = match self {
            Self::Path(path) => path,
            Self::Stream(stream) => return spool(stream, options, cache),
            Self::WithJvm(input, _) => return input.load(options, cache),
            Self::Process(_) => return Err(SnapshotError::Unsupported("a process is not a file".into())),
        };
        let file = File::open(&path).trying_to("open it")?;
        let metadata = file.metadata().trying_to("open it")?;
        if !metadata.is_file() {
            return spool(file, options, cache);
        }
        let bytes = Bytes::map(&file).trying_to("map it")?;
        Ok(Content { identity: Identity::of_file(&metadata, &bytes), bytes, path: Some(path), is_cut: false })
    }
}

fn spool(mut stream: impl Read, options: &ReadOptions, cache: &Cache) -> Result<Content> {
    let mut file = cache.scratch_file()?;
    let phase = cache.monitor().phase("Reading the input", 0);
    let (mut block, mut total) = (Vec::new(), 0);
    while stream.by_ref().take(SPOOL_BLOCK).read_to_end(&mut block).trying_to("read it")? > 0 {
        if total == 0 && !super::may_be_snapshot(&block) {
            return Err(super::foreign(&block));
        }
        total += block.len() as u64;
        check_size(total, options)?;
        file.write_all(&block).trying_to("keep the input in a temporary file")?;
        phase.advance(block.len() as u64)?;
        block.clear();
    }
    let bytes = Bytes::map(&file).trying_to("map a temporary file")?;
    Ok(Content { identity: Identity::of_content(&bytes), bytes, path: None, is_cut: false })
}

pub(super) fn check_size(unpacked: u64, options: &ReadOptions) -> Result<()> {
    if unpacked <= options.max_unpacked {
        return Ok(());
    }
    Err(SnapshotError::Unsupported(format!(
        "it unpacks to more than {} bytes; if that is right, raise --max-unpacked",
        options.max_unpacked
    )))
}
