//! What a name stands for when it is written to: a file that can be replaced, or a stream.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::inputs::refuse_input;
use crate::sys;

pub(crate) enum Target {
    /// An absolute path that does not end in a link. It need not exist.
    File(PathBuf),
    /// A device, a pipe or an open descriptor. A rename would replace it, or the file behind it.
    Stream(File),
}

impl Target {
    pub fn of(name: &Path) -> io::Result<Self> {
        // The kernel follows the links first, and so refuses a loop, or a link that it does not trust.
        let found = match name.metadata() {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            found => found.ok(),
        };
        if name.is_dir() || name.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Err(ErrorKind::IsADirectory.into());
        }
        refuse_input(name)?;
        let append = || File::options().append(true).open(name);
        let mut path = std::path::absolute(name)?;
        while let Some(directory) = path.parent().and_then(|parent| parent.canonicalize().ok()) {
            let last = path.file_name().unwrap_or_default();
            if sys::lists_descriptors(&directory) {
                let is_own = sys::lists_own_descriptors(&directory);
                let number = last.to_str().and_then(|number| number.parse().ok()).filter(|_| is_own);
                return number.map_or_else(append, sys::inherited_descriptor).map(Self::Stream);
            }
            path = directory.join(last);
            let Ok(link) = fs::read_link(&path) else { break };
            path = directory.join(link);
        }
        match found {
            Some(found) if !found.is_file() => append().map(Self::Stream),
            Some(found) if found.permissions().readonly() => Err(io::Error::other("the file is read-only")),
            _ => Ok(Self::File(path)),
        }
    }
}
