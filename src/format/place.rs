//! Finds the files that belong to a snapshot, beside it in a directory or in an archive.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::ReadOptions;
use super::input::Content;
use super::unpack::{self, Archive};
use crate::error::Result;
use crate::index::Cache;

const PACKED_EXTENSIONS: [&str; 4] = ["gz", "zst", "xz", "bz2"];

/// Where a file lies.
#[derive(Clone)]
pub(super) enum Place {
    Directory(PathBuf),
    /// With its position among the members.
    Archive(Arc<Archive>, usize),
}

/// A file's name without the extension of a compressor.
pub(super) fn bare_name(path: &Path) -> String {
    let is_packed = |end: &std::ffi::OsStr| PACKED_EXTENSIONS.iter().any(|packed| end.eq_ignore_ascii_case(packed));
    let name = if path.extension().is_some_and(is_packed) { path.file_stem() } else { path.file_name() };
    name.unwrap_or_default().to_string_lossy().into_owned()
}

impl Place {
    pub fn path(&self) -> &Path {
        match self {
            Self::Directory(path) => path,
            Self::Archive(archive, position) => &archive.members[*position].path,
        }
    }

    /// The files of the same directory.
    fn neighbours(&self) -> Vec<Self> {
        let directory = self.path().parent().unwrap_or(Path::new(""));
        match self {
            Self::Directory(_) => {
                let entries = Path::new(".").join(directory).read_dir().into_iter().flatten().flatten();
                entries.map(|entry| Self::Directory(directory.join(entry.file_name()))).collect()
            }
            Self::Archive(archive, _) => (0..archive.members.len())
                .map(|position| Self::Archive(archive.clone(), position))
                .filter(|member| member.path().parent() == Some(directory))
                .collect(),
        }
    }

    /// Opening a pipe or a device could block.
    fn is_file(&self) -> bool {
        matches!(self, Self::Archive(..)) || self.path().is_file()
    }

    pub fn read(&self, options: &ReadOptions, cache: &Cache) -> Result<Content> {
        let packed = match self {
            Self::Directory(path) => Content::of_file(path, options, cache)?,
            Self::Archive(archive, position) => archive.extract(*position, options)?,
        };
        unpack::unpack(packed, options)
    }
}

impl Content {
    /// The files beside this one that belong to it, in the order of their ranks. `rank` gets the path of this file and
    /// that of another. Those in the same archive win over those beside the archive.
    pub fn companions<R: Ord>(&self, rank: impl Fn(&Path, &Path) -> Option<R>) -> Vec<Place> {
        let found_at = |place: &Place| {
            let ranked =
                place.neighbours().into_iter().filter_map(|other| Some((rank(place.path(), other.path())?, other)));
            let mut found: Vec<_> = ranked.filter(|(_, other)| other.is_file()).collect();
            found.sort_by(|one, other| (&one.0, one.1.path()).cmp(&(&other.0, other.1.path())));
            // A file may be there both bare and packed.
            found.dedup_by(|later, earlier| later.0 == earlier.0);
            (!found.is_empty()).then(|| found.into_iter().map(|(_, other)| other).collect())
        };
        self.places.iter().rev().find_map(found_at).unwrap_or_default()
    }
}
