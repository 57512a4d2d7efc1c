//! Writes the files that a user names: whole or not at all, and never over a snapshot or another input.

mod draft;
mod inputs;
mod target;
mod temporary;

use std::io;
use std::path::Path;

pub(crate) use draft::Draft;
pub(crate) use inputs::{protect, protect_standard_input};
pub(crate) use target::Target;
pub(crate) use temporary::{TemporaryDirectory, remove_temporary_directories};

/// Puts the path before an error's message.
pub(crate) fn about(path: &Path) -> impl Fn(io::Error) -> io::Error {
    move |error| io::Error::new(error.kind(), format!("{}: {error}", path.display()))
}
