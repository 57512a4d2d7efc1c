//! What the Python module borrows from the command.

use std::path::PathBuf;

use super::fleet::FleetArguments;
use super::source::SnapshotArguments;

/// Reads paths as the command reads its arguments. One plain file needs no name, and gives `None`.
pub(crate) fn name_files(more: Vec<PathBuf>) -> Result<Option<Vec<(String, PathBuf)>>, String> {
    let fleet = FleetArguments { more, skip_unreadable: false }.resolve(&SnapshotArguments::default());
    let fleet = fleet.map_err(|failure| failure.to_string())?;
    Ok((fleet.options.is_many || fleet.has_given_names).then_some(fleet.files))
}
