//! Takes a snapshot out of gzip, zstd, zip and tar, once, into the cache.

mod archive;
mod gzip;
mod sink;

use super::input::Content;
use super::{ReadOptions, SIGNATURE_BYTES};
use crate::error::{IoContext, Result, SnapshotError};
use crate::index::Cache;
use sink::{Ending, Sink};

/// Enough for a compressed dump in a compressed archive.
const MAX_LAYERS: usize = 4;
/// What `zstd --long=31` needs.
const ZSTD_WINDOW_LOG: u32 = 31;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Container {
    Gzip,
    Zstd,
    Zip,
    Tar,
}

impl Container {
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [0x1f, 0x8b, ..] => Some(Self::Gzip),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Some(Self::Zstd),
            [b'P', b'K', 3, 4, ..] => Some(Self::Zip),
            _ if super::Signature::of(start).is_some() => None,
            _ => (start.get(257..262) == Some(b"ustar")).then_some(Self::Tar),
        }
    }
}

/// Removes containers until the content is in none.
pub(super) fn unpack(mut content: Content, options: &ReadOptions, cache: &Cache) -> Result<Content> {
    let store = cache.store(content.identity);
    for layer in 0..=MAX_LAYERS {
        let packed = &content.bytes;
        let Some(container) = Container::of(&packed[..packed.len().min(SIGNATURE_BYTES)]) else { return Ok(content) };
        let inflate = |fill: &dyn Fn(&mut Sink) -> Result<Ending>| {
            store.file(&format!("unpacked{layer}"), |file| {
                fill(&mut Sink::new(file, container, packed.len(), options, cache.monitor()))
            })
        };
        let (bytes, ending) = match container {
            Container::Gzip => inflate(&|sink| gzip::inflate(packed, sink))?,
            Container::Zstd => inflate(&|sink| inflate_zstd(packed, sink))?,
            Container::Zip => {
                let member = archive::zip_member(packed, cache.monitor())?;
                inflate(&|sink| archive::inflate_zip(packed, member, sink))?
            }
            Container::Tar => archive::tar_member(packed, cache.monitor())?,
        };
        content = Content { bytes, is_cut: content.is_cut || ending == Ending::Cut, ..content };
    }
    Err(SnapshotError::Unsupported(format!("it is packed in more than {MAX_LAYERS} layers")))
}

fn inflate_zstd(packed: &[u8], sink: &mut Sink) -> Result<Ending> {
    let mut decoder = zstd::Decoder::with_buffer(packed).trying_to("start zstd")?;
    decoder.window_log_max(ZSTD_WINDOW_LOG).trying_to("start zstd")?;
    sink.drain(&mut decoder, |decoder| packed.len() - decoder.get_ref().len())
}
