//! A file or directory that is written under a hidden name, and gets its own name only when it is whole.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use super::about;
use super::inputs::refuse_input;
use super::temporary::{TemporaryDirectory, uninterrupted};
use crate::sys;

/// Of two drafts for one target, the later would replace the earlier.
static TARGETS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    File,
    Directory,
}

/// Dropping it leaves the target as it was.
#[derive(Debug)]
pub(crate) struct Draft {
    kind: Kind,
    target: PathBuf,
    room: TemporaryDirectory,
}

impl Draft {
    /// `target` comes from `Target::of`. The caller makes the file at `path`.
    pub fn of_file(target: PathBuf) -> io::Result<Self> {
        Self::new(Kind::File, target)
    }

    /// The target must be new or empty, since a reader would take what it holds for a part of the result.
    pub fn of_directory(target: &Path) -> io::Result<Self> {
        let draft = Self::new(Kind::Directory, target.canonicalize().or_else(|_| std::path::absolute(target))?)?;
        draft.check()?;
        fs::create_dir(draft.path())?;
        Ok(draft)
    }

    fn new(kind: Kind, target: PathBuf) -> io::Result<Self> {
        // A rename needs both names on one file system. Missing directories are made on commit.
        let nearest = target.ancestors().find(|ancestor| ancestor.is_dir()).ok_or(ErrorKind::NotFound)?;
        // Through a missing directory, `..` could lead to any file, unchecked.
        if target.strip_prefix(nearest).is_ok_and(|rest| rest.iter().any(|part| part == "..")) {
            return Err(sys::no_such_file());
        }
        let room = TemporaryDirectory::within(&nearest.canonicalize()?)?;
        let mut targets = TARGETS.lock();
        if targets.contains(&target) {
            return Err(io::Error::other("another result of this run goes there"));
        }
        targets.push(target.clone());
        Ok(Self { kind, target, room })
    }

    /// Where to write.
    pub fn path(&self) -> PathBuf {
        self.room.path().join("draft.partial")
    }

    pub fn commit(self) -> io::Result<()> {
        Self::commit_all(&[self])
    }

    /// No target is touched until all drafts are on disk, and no signal comes between their renames.
    pub fn commit_all(drafts: &[Self]) -> io::Result<()> {
        let each = |step: fn(&Self) -> io::Result<()>| {
            drafts.iter().try_for_each(|draft| step(draft).map_err(about(&draft.target)))
        };
        each(|draft| make_private(&draft.path()))?;
        each(|draft| sync(&draft.path()))?;
        each(Self::check)?;
        uninterrupted(|| each(Self::rename))
    }

    /// A script may have read the target since the draft was begun.
    fn check(&self) -> io::Result<()> {
        if self.kind == Kind::File {
            return refuse_input(&self.target);
        }
        let other = match fs::read_dir(&self.target) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            entries => entries?.flatten().find(|entry| entry.path() != self.room.path()),
        };
        other.map_or(Ok(()), |other| {
            let name = other.file_name();
            Err(io::Error::other(format!("it holds {} already: name a new or empty directory", name.display())))
        })
    }

    fn rename(&self) -> io::Result<()> {
        // A directory that exists stays, as it may be a mount point or someone's working directory.
        if self.kind == Kind::Directory && self.target.is_dir() {
            let entries = fs::read_dir(self.path())?.collect::<io::Result<Vec<_>>>()?;
            return entries.iter().try_for_each(|entry| fs::rename(entry.path(), self.target.join(entry.file_name())));
        }
        self.target.parent().map_or(Ok(()), sys::create_private_directory)?;
        fs::rename(self.path(), &self.target)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        TARGETS.lock().retain(|target| *target != self.target);
    }
}

/// A result may quote a heap, and the umask of a program that embeds the library may let anyone read it.
fn make_private(path: &Path) -> io::Result<()> {
    // A file system without permissions, such as FAT, refuses the change.
    sys::make_private(path).ok();
    if path.is_dir() { fs::read_dir(path)?.try_for_each(|entry| make_private(&entry?.path())) } else { Ok(()) }
}

/// A network file system may report a full disk only here, and a crash must not leave an empty file for the old one.
fn sync(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| sync(&entry?.path()))
    } else {
        // Windows flushes only a file that is open for writing.
        File::options().write(true).open(path)?.sync_data()
    }
}
