//! Lists the members of a zip or tar file, picks the snapshot among them, and takes members out.

use std::fmt::Display;
use std::io::{BufReader, Cursor, Read};
use std::ops::Range;
use std::path::PathBuf;

use zip::ZipArchive;
use zip::result::ZipError;

use super::sink::{Ending, Sink};
use super::{Container, MAX_LAYERS, sparse};
use crate::error::{Result, SnapshotError, SnapshotErrorKind};
use crate::format::Remedy;
use crate::format::input::Content;
use crate::format::{ReadOptions, SIGNATURE_BYTES, Signature};
use crate::sys;

/// Zip files that hold code, not dumps.
const CODE_EXTENSIONS: [&str; 5] = ["jar", "war", "ear", "apk", "aar"];
/// A message names no more members than this.
const MAX_LISTED: usize = 20;

pub(in crate::format) struct Archive {
    content: Content,
    pub members: Vec<Member>,
}

pub(in crate::format) struct Member {
    pub path: PathBuf,
    kind: Kind,
    storage: Storage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// Bare or compressed.
    Snapshot,
    Archive,
    Other,
}

enum Storage {
    /// With its index in the zip file.
    Zipped(usize),
    /// These bytes of a tar file, which may end before them.
    Plain(Range<usize>),
    /// In GNU's own format, with the offset of its header.
    GnuSparse {
        header: usize,
        size: u64,
    },
    PaxSparse {
        stored: Range<usize>,
        size: u64,
    },
}

impl Kind {
    /// Looks through compressors at the start of a member.
    fn of<'a>(member: impl Read + 'a) -> Self {
        let mut content: Box<dyn Read + 'a> = Box::new(member);
        for _ in 0..MAX_LAYERS {
            let mut start = Vec::new();
            // If it is cut off or damaged, the bytes before that still tell.
            content.by_ref().take(SIGNATURE_BYTES as u64).read_to_end(&mut start).ok();
            let compressor = match Container::of(&start) {
                Some(Container::Compressed(compressor)) => compressor,
                Some(Container::Zip | Container::Tar) => return Self::Archive,
                None => return Signature::of(&start).map_or(Self::Other, |_| Self::Snapshot),
            };
            let Ok(decoder) = compressor.decoder(BufReader::new(Cursor::new(start).chain(content))) else { break };
            content = decoder;
        }
        Self::Other
    }
}

impl Archive {
    pub(super) fn of_zip(content: Content) -> Result<Self> {
        let mut members = Vec::new();
        {
            let mut zip = open_zip(&content.bytes)?;
            for index in 0..zip.len() {
                let file = zip.by_index(index).map_err(|error| zip_error(error, 0))?;
                let path = file.name().replace('\\', "/").into();
                members.push(Member { path, kind: Kind::of(file), storage: Storage::Zipped(index) });
            }
        }
        Ok(Self { content, members })
    }

    pub(super) fn of_tar(content: Content) -> Result<Self> {
        let mut members = Vec::new();
        {
            let mut tar = tar::Archive::new(Cursor::new(&content.bytes[..]));
            for entry in tar.entries_with_seek().map_err(|error| damaged_tar(error, 0))?.map_while(Result::ok) {
                members.extend(Member::of_tar(entry, &content.bytes)?);
            }
        }
        Ok(Self { content, members })
    }

    /// The position of the member to read, and the dump that is still to be picked within it.
    pub(super) fn choose(&self, options: &ReadOptions) -> Result<(usize, Option<usize>)> {
        let is_code = |member: &Member| {
            member.path.extension().is_some_and(|end| CODE_EXTENSIONS.iter().any(|code| end == *code))
        };
        let of_kind = |kind: Kind| -> Vec<(usize, &Member)> {
            let found = self.members.iter().enumerate().filter(|(_, member)| member.kind == kind);
            found.filter(|(_, member)| kind == Kind::Snapshot || !is_code(member)).collect()
        };
        let (mut candidates, archives) = (of_kind(Kind::Snapshot), of_kind(Kind::Archive));
        if candidates.is_empty() {
            candidates = archives;
        } else if let Some((_, inner)) = archives.first() {
            let warning = format!("archives within the archive, such as {}, are not searched", inner.path.display());
            self.content.store.monitor().warn(warning);
        }
        match (&candidates[..], self.content.dump) {
            ([], _) => Err(SnapshotError::unsupported("the archive holds no heap snapshot")),
            (&[(only, _)], dump) => Ok((only, dump)),
            (_, Some(_)) => Ok((candidates[self.content.wanted_dump(candidates.len())?].0, None)),
            (_, None) => {
                let lines = (1..=MAX_LISTED)
                    .zip(&candidates)
                    .map(|(number, (_, member))| format!("\n  {number}  {}", member.path.display()));
                let message = format!("the archive holds {} snapshots", candidates.len());
                let hint = format!("{}:{}", options.wording.of(Remedy::ChooseFromArchive), lines.collect::<String>());
                Err(SnapshotError::hinted(SnapshotErrorKind::SeveralDumps, &message, &hint))
            }
        }
    }

    pub fn extract(&self, position: usize, options: &ReadOptions) -> Result<Content> {
        let packed = &self.content.bytes;
        // A cut elsewhere in the archive takes nothing from this member.
        let member =
            Content { store: self.content.store.variant(position), dump: None, is_cut: false, ..self.content.clone() };
        match &self.members[position].storage {
            Storage::Zipped(index) => member.inflated("zip", options, |sink| inflate_zip(packed, *index, sink)),
            Storage::Plain(range) => {
                let bytes = packed.slice(range.start..range.end.min(packed.len()));
                let bytes = bytes.ok_or_else(|| damaged_tar("a member starts past the end", packed.len()))?;
                Ok(Content { bytes, is_cut: range.end > packed.len(), ..member })
            }
            &Storage::GnuSparse { header, size } => member.inflated("tar", options, |sink| {
                let mut tar = tar::Archive::new(&packed[header..]);
                let entry = tar.entries().ok().and_then(|mut entries| entries.next()?.ok());
                drain_sparse(entry, header..packed.len(), size, sink)
            }),
            Storage::PaxSparse { stored, size } => member.inflated("tar", options, |sink| {
                drain_sparse(sparse::expand(clamped(packed, stored), *size), stored.clone(), *size, sink)
            }),
        }
    }
}

impl Member {
    /// `None` for what is no file.
    fn of_tar(mut entry: tar::Entry<impl Read>, packed: &[u8]) -> Result<Option<Self>> {
        let (entry_type, header) = (entry.header().entry_type(), entry.raw_header_position() as usize);
        if !entry_type.is_file() && !entry_type.is_gnu_sparse() {
            return Ok(None);
        }
        let start = entry.raw_file_position() as usize;
        let stored = start..start.saturating_add(entry.size() as usize);
        let mut path = PathBuf::from(sys::path_from_bytes(&entry.path_bytes()));
        let mut sparse_size = None;
        for extension in entry.pax_extensions().into_iter().flatten().flatten().flatten() {
            match extension.key_bytes() {
                b"GNU.sparse.name" => path = sys::path_from_bytes(extension.value_bytes()).into(),
                b"GNU.sparse.realsize" => sparse_size = extension.value().ok().and_then(|size| size.parse().ok()),
                b"GNU.sparse.size" => {
                    return Err(SnapshotError::unsupported(
                        "it has a sparse file in version 0 of tar's pax format; unpack it first",
                    ));
                }
                _ => {}
            }
        }
        let (storage, kind) = match sparse_size {
            Some(size) => {
                let kind = sparse::expand(clamped(packed, &stored), size).map_or(Kind::Other, Kind::of);
                (Storage::PaxSparse { stored, size }, kind)
            }
            None if entry_type.is_gnu_sparse() => (Storage::GnuSparse { header, size: entry.size() }, Kind::of(entry)),
            None => (Storage::Plain(stored), Kind::of(entry)),
        };
        Ok(Some(Self { path, kind, storage }))
    }
}

fn clamped<'a>(packed: &'a [u8], range: &Range<usize>) -> &'a [u8] {
    packed.get(range.start..range.end.min(packed.len())).unwrap_or(&[])
}

fn drain_sparse(file: Option<impl Read>, stored: Range<usize>, size: u64, sink: &mut Sink) -> Result<Ending> {
    let mut file = file.ok_or_else(|| damaged_tar("the list of a sparse file's parts", stored.start))?.take(size);
    sink.drain(&mut file, |file| estimated_position(&stored, size - file.limit(), size))?;
    Ok(if file.limit() == 0 { Ending::Whole } else { Ending::Cut })
}

fn inflate_zip(packed: &[u8], index: usize, sink: &mut Sink) -> Result<Ending> {
    let mut zip = open_zip(packed)?;
    let file = zip.by_index(index).map_err(|error| zip_error(error, 0))?;
    let (start, size) = (file.data_start() as usize, file.size());
    let stored = start..start.saturating_add(file.compressed_size() as usize);
    sink.drain(&mut file.take(u64::MAX), |file| estimated_position(&stored, u64::MAX - file.limit(), size))
}

/// The readers of members hide their position, so it is estimated from the share that has come out.
fn estimated_position(stored: &Range<usize>, done: u64, size: u64) -> usize {
    stored.start.saturating_add((stored.len() as f64 * (done as f64 / size.max(1) as f64)) as usize)
}

fn open_zip(packed: &[u8]) -> Result<ZipArchive<Cursor<&[u8]>>> {
    ZipArchive::new(Cursor::new(packed)).map_err(|error| zip_error(error, packed.len()))
}

fn zip_error(error: ZipError, offset: usize) -> SnapshotError {
    match error {
        ZipError::UnsupportedArchive(what) => {
            SnapshotError::unsupported(format!("this zip file cannot be read ({what}); unpack it first"))
        }
        _ => SnapshotError::damaged(format!("zip directory: {error}"), offset),
    }
}

fn damaged_tar(error: impl Display, offset: usize) -> SnapshotError {
    SnapshotError::damaged(format!("tar data: {error}"), offset)
}
