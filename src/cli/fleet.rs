//! Turns arguments such as `before=a.hprof`, directories and globs into named files.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::failure::Failure;
use super::hints::with_flags;
use super::listing;
use super::source::SnapshotArguments;
use crate::engine::check_names;
use crate::format::is_companion;
use crate::sql::FleetOptions;

#[derive(Debug, clap::Args)]
pub(super) struct FleetArguments {
    /// More snapshots. Any may be a directory, a glob, or NAME=FILE for tables such as NAME.objects
    #[arg(value_name = "MORE")]
    pub more: Vec<PathBuf>,
    /// Of several snapshots, leave out those that cannot be read, with a warning
    #[arg(long)]
    pub skip_unreadable: bool,
}

#[derive(Debug)]
pub(super) struct Fleet {
    pub files: Vec<(String, PathBuf)>,
    pub options: FleetOptions,
    pub has_given_names: bool,
}

impl FleetArguments {
    pub fn resolve(&self, first: &SnapshotArguments) -> Result<Fleet, Failure> {
        let arguments = &[first.snapshot.as_slice(), &self.more].concat();
        let (mut found, mut is_many) = (Vec::new(), arguments.len() > 1);
        for argument in arguments {
            match (split_name(argument), expand(argument)?) {
                (Some((name, path)), _) => found.push((Some(name.to_owned()), path.into())),
                (None, None) => found.push((None, argument.clone())),
                (None, Some(paths)) => {
                    // Even with one file, so that a script's columns do not depend on that.
                    is_many = true;
                    found.extend(paths.into_iter().map(|path| (None, path)));
                }
            }
        }
        let has_given_names = found.iter().any(|(name, _)| name.is_some());
        let files = with_names(found);
        check_names(files.iter().map(|(name, _)| name.as_str())).map_err(|error| Failure::Usage(with_flags(&error)))?;
        Ok(Fleet { files, options: FleetOptions { is_many, skips_unreadable: self.skip_unreadable }, has_given_names })
    }
}

fn split_name(argument: &Path) -> Option<(&str, &Path)> {
    let bytes = argument.as_os_str().as_encoded_bytes();
    let at = memchr::memchr(b'=', bytes)?;
    let name = str::from_utf8(&bytes[..at]).ok()?;
    let is_name = !name.is_empty() && name.chars().all(|part| part.is_alphanumeric() || "_-.".contains(part));
    (is_name && !argument.exists()).then(|| (name, crate::sys::path_from_bytes(&bytes[at + 1..])))
}

/// The files of a directory or a glob, in order; `None` for any other argument.
fn expand(argument: &Path) -> Result<Option<Vec<PathBuf>>, Failure> {
    let matches = if argument.is_dir() {
        listing::matches(argument, Path::new("*"))
    } else if listing::is_glob(argument.as_os_str()) && !argument.exists() && split_name(argument).is_none() {
        listing::matches(Path::new(""), argument)
    } else {
        return Ok(None);
    };
    let unusable = |cause: &dyn std::fmt::Display| Failure::Usage(format!("{}: {cause}", argument.display()));
    let mut paths = matches.map_err(|error| unusable(&error))?;
    paths.retain(|path| path.is_file() && !is_companion(path));
    if paths.is_empty() { Err(unusable(&"there is no file to read")) } else { Ok(Some(paths)) }
}

/// A file goes by its name, or by its whole path if another has that name too.
fn with_names(found: Vec<(Option<String>, PathBuf)>) -> Vec<(String, PathBuf)> {
    let file_name = |path: &Path| path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned();
    let mut uses: HashMap<String, usize> = HashMap::default();
    found.iter().for_each(|(_, path)| *uses.entry(file_name(path)).or_default() += 1);
    let default_name = |path: &Path| {
        Some(file_name(path)).filter(|name| uses[name] == 1).unwrap_or_else(|| path.display().to_string())
    };
    found.into_iter().map(|(name, path)| (name.unwrap_or_else(|| default_name(&path)), path)).collect()
}
