//! The cache's entries, one directory a snapshot: listing them, keeping them in use, and deleting them.
//!
//! An entry is ours if it has a label. The label names the snapshot's file and the state that it was in,
//! its time of change is the entry's last use, and each process that uses the entry holds a shared lock on it.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Identity;
use crate::sys;

const LABEL: &str = "oopsql-entry";

/// A file's path, a zero byte, and the identity of its metadata.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Label(Vec<u8>);

impl Label {
    pub fn new(snapshot: &Path, metadata: &Metadata) -> Self {
        let state = Identity::of_metadata(metadata).to_string();
        Self([snapshot.as_os_str().as_encoded_bytes(), b"\0", state.as_bytes()].concat())
    }

    fn snapshot(&self) -> &Path {
        sys::path_from_bytes(self.0.split(|&byte| byte == 0).next().unwrap_or_default())
    }

    /// Whether the file was deleted, moved or changed. An empty label is about to be written.
    fn is_outdated(&self) -> bool {
        match self.snapshot().metadata() {
            Ok(metadata) => *self != Self::new(self.snapshot(), &metadata),
            Err(error) => {
                !self.0.is_empty() && matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
            }
        }
    }
}

#[derive(Debug)]
pub(crate) struct Entry {
    directory: PathBuf,
    label: Label,
    pub snapshot: PathBuf,
    pub bytes: u64,
    pub last_used: SystemTime,
}

/// A shared lock on an entry. While it lives, nobody deletes the entry.
#[derive(Debug)]
pub(super) struct Claim {
    _label: File,
}

impl Claim {
    /// Fails if there is no such entry.
    pub fn existing(directory: &Path) -> io::Result<Self> {
        Self::hold(File::open(directory.join(LABEL))?)
    }

    pub fn create(directory: &Path, Label(text): &Label) -> io::Result<Self> {
        let path = directory.join(LABEL);
        let file = sys::private_file_options().write(true).create(true).truncate(false).open(&path)?;
        // On Windows a shared lock bars all writing, also by its holder.
        if fs::read(&path)? != *text {
            sys::write_all_at(&file, text, 0)?;
            file.set_len(text.len() as u64)?;
        }
        Self::hold(file)
    }

    fn hold(label: File) -> io::Result<Self> {
        label.lock_shared()?;
        // A cache that is read-only can still be used.
        label.set_modified(SystemTime::now()).ok();
        Ok(Self { _label: label })
    }
}

impl Entry {
    /// Lists the entries, with the most recently used first.
    pub(super) fn all(root: &Path) -> io::Result<Vec<Self>> {
        let children = match fs::read_dir(root) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            children => children?.flatten(),
        };
        let named_so = children.filter(|child| child.file_name().to_str().is_some_and(is_identity));
        let directories = named_so.filter(|child| child.file_type().is_ok_and(|kind| kind.is_dir()));
        let mut entries: Vec<Self> = directories.filter_map(|child| Self::read(child.path()).ok()).collect();
        entries.sort_by_key(|entry| std::cmp::Reverse(entry.last_used));
        Ok(entries)
    }

    fn read(directory: PathBuf) -> io::Result<Self> {
        let label = Label(fs::read(directory.join(LABEL))?);
        Ok(Self {
            snapshot: label.snapshot().into(),
            label,
            last_used: fs::metadata(directory.join(LABEL))?.modified()?,
            bytes: own_files(&directory)?.filter_map(|file| Some(file.metadata().ok()?.len())).sum(),
            directory,
        })
    }

    /// Returns false if the entry is in use. Files that others put there stay, and with them the directory.
    pub fn delete(&self) -> io::Result<bool> {
        let label = File::open(self.directory.join(LABEL))?;
        if label.try_lock().is_err() {
            return Ok(false);
        }
        own_files(&self.directory)?.try_for_each(|file| fs::remove_file(file.path()))?;
        fs::remove_file(self.directory.join(LABEL))?;
        fs::remove_dir(&self.directory).ok();
        Ok(true)
    }
}

/// Deletes the entries whose snapshots are gone, since they hold what those held. Returns the rest.
pub(super) fn sweep(root: &Path) -> io::Result<Vec<Entry>> {
    let mut entries = Entry::all(root)?;
    entries.retain(|entry| !(entry.label.is_outdated() && entry.delete().unwrap_or(false)));
    Ok(entries)
}

/// Deletes the entries that were used longest ago, until the rest fit or are all in use.
pub(super) fn trim(root: &Path, limit: u64) -> io::Result<()> {
    let entries = sweep(root)?;
    let mut total: u64 = entries.iter().map(|entry| entry.bytes).sum();
    for entry in entries.iter().rev() {
        if total > limit && entry.delete().unwrap_or(false) {
            total -= entry.bytes;
        }
    }
    Ok(())
}

/// The files that are named as the store names them: `NAME-SEAL`, perhaps with `.lock` or `.partial`.
fn own_files(directory: &Path) -> io::Result<impl Iterator<Item = fs::DirEntry> + use<>> {
    let is_own = |name: &str| {
        let stem = name.strip_suffix(".lock").or(name.strip_suffix(".partial")).unwrap_or(name);
        stem.rsplit_once('-').is_some_and(|(_, seal)| is_identity(seal))
    };
    Ok(fs::read_dir(directory)?.flatten().filter(move |file| file.file_name().to_str().is_some_and(is_own)))
}

fn is_identity(text: &str) -> bool {
    text.len() == 16 && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}
