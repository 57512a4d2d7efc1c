//! Takes a snapshot out of compressed files and archives, once, into the cache.

mod archive;
mod gzip;
mod sink;
mod sparse;
mod streams;

use std::sync::Arc;

use super::input::Content;
use super::place::Place;
use super::{ReadOptions, SIGNATURE_BYTES, Signature};
use crate::error::{Result, SnapshotError};
pub(super) use archive::Archive;
use sink::{Ending, Sink};

/// Enough for a compressed dump in a compressed archive.
const MAX_LAYERS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Container {
    Compressed(Compressor),
    Zip,
    Tar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(super) enum Compressor {
    Gzip,
    Zstd,
    Xz,
    Bzip2,
}

impl Container {
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let start = &bytes[..bytes.len().min(SIGNATURE_BYTES)];
        Some(Self::Compressed(match start {
            [0x1f, 0x8b, ..] => Compressor::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Compressor::Zstd,
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Compressor::Xz,
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31, 0x41, 0x59, ..] => Compressor::Bzip2,
            [b'P', b'K', 3, 4, ..] => return Some(Self::Zip),
            _ if Signature::of(start).is_some() => return None,
            _ => return (start.get(257..262) == Some(b"ustar")).then_some(Self::Tar),
        }))
    }
}

/// Removes containers until the content is in none.
pub(super) fn unpack(mut content: Content, options: &ReadOptions) -> Result<Content> {
    for _ in 0..=MAX_LAYERS {
        let archive = match Container::of(&content.bytes) {
            None => return Ok(content),
            Some(Container::Compressed(compressor)) => {
                content = content.inflated(compressor.into(), options, |sink| match compressor {
                    Compressor::Gzip => gzip::inflate(&content.bytes, sink),
                    _ => streams::inflate(compressor, &content.bytes, sink),
                })?;
                continue;
            }
            Some(Container::Zip) => Archive::of_zip(content)?,
            Some(Container::Tar) => Archive::of_tar(content)?,
        };
        let (position, dump) = archive.choose(options)?;
        content = Content { dump, ..archive.extract(position, options)? };
        content.places.push(Place::Archive(Arc::new(archive), position));
    }
    Err(SnapshotError::limit(format!("it is packed in more than {MAX_LAYERS} layers")))
}

impl Content {
    /// What `fill` makes of these bytes, which are of the named kind.
    fn inflated(
        &self,
        kind: &'static str,
        options: &ReadOptions,
        fill: impl Fn(&mut Sink) -> Result<Ending>,
    ) -> Result<Self> {
        let (bytes, ending) = self.store.file("unpacked", |file| {
            let mut sink = Sink::new(file, kind, self.bytes.len(), options, self.store.monitor());
            let ending = fill(&mut sink)?;
            sink.finish().map(|()| ending)
        })?;
        Ok(Self {
            bytes,
            store: self.store.variant(kind),
            is_cut: self.is_cut || ending == Ending::Cut,
            ..self.clone()
        })
    }
}
