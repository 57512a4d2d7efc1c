//! Lists the files of a directory or a glob, whatever bytes their names are made of.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use crate::files::about;

/// As in a shell, a wildcard passes over hidden files.
const OPTIONS: MatchOptions =
    MatchOptions { case_sensitive: true, require_literal_separator: true, require_literal_leading_dot: true };

pub(super) fn is_glob(text: &OsStr) -> bool {
    text.to_string_lossy().contains(['*', '?', '['])
}

/// What matches `glob` below `start`, with numbers in names in their order: `core.9999` before `core.10000`.
///
/// The `glob` crate's own walk drops a name that is not UTF-8, or panics on it.
pub(super) fn matches(start: &Path, glob: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = vec![start.to_owned()];
    for part in glob {
        let mut found = Vec::new();
        while let Some(directory) = paths.pop() {
            if part == "**" {
                let below = entries(&directory, OsStr::new("*"))?;
                paths.extend(below.into_iter().filter(|path| path.is_dir() && !path.is_symlink()));
                found.push(directory);
            } else if is_glob(part) {
                found.extend(entries(&directory, part)?);
            } else {
                found.push(directory.join(part));
            }
        }
        paths = found;
    }
    paths.sort_by_cached_key(|path| (natural_key(path), path.clone()));
    paths.dedup();
    Ok(paths)
}

fn entries(directory: &Path, pattern: &OsStr) -> io::Result<Vec<PathBuf>> {
    let pattern = Pattern::new(&pattern.to_string_lossy()).map_err(io::Error::other)?;
    let entries = match Path::new(".").join(directory).read_dir() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => return Ok(Vec::new()),
        entries => entries.and_then(Iterator::collect::<io::Result<Vec<_>>>).map_err(about(directory))?,
    };
    let names = entries.iter().map(|entry| entry.file_name());
    let names = names.filter(|name| pattern.matches_with(&name.to_string_lossy(), OPTIONS));
    Ok(names.map(|name| directory.join(name)).collect())
}

/// The path with zeros before each number, so that all have one length.
fn natural_key(path: &Path) -> Vec<u8> {
    const DIGITS: usize = 20;
    let mut key = Vec::new();
    for run in path.as_os_str().as_encoded_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()) {
        if run[0].is_ascii_digit() {
            key.resize(key.len() + DIGITS.saturating_sub(run.len()), b'0');
        }
        key.extend(run);
    }
    key
}
