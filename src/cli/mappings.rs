//! The mapping files of obfuscated programs.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::failure::Failure;
use crate::format::{Mapping, Mappings};
use crate::sys::path_from_bytes;

/// Each argument is a file, or a snapshot, `=` and a file.
pub(super) fn load(arguments: &[PathBuf]) -> Result<Mappings, Failure> {
    let mut mappings = Mappings::default();
    for argument in arguments {
        let bytes = argument.as_os_str().as_encoded_bytes();
        let is_repeated = match memchr::memchr(b'=', bytes).filter(|&at| at > 0 && !argument.exists()) {
            Some(at) => {
                let snapshot = path_from_bytes(&bytes[..at]).to_path_buf();
                let is_repeated = mappings.own.iter().any(|(known, _)| *known == snapshot);
                mappings.own.push((snapshot, read(path_from_bytes(&bytes[at + 1..]))?));
                is_repeated
            }
            None => mappings.common.replace(read(argument)?).is_some(),
        };
        if is_repeated {
            return Err(Failure::Usage("a snapshot has one mapping: give each as --mapping SNAPSHOT=FILE".into()));
        }
    }
    Ok(mappings)
}

fn read(path: &Path) -> Result<Arc<Mapping>, Failure> {
    let unusable = |cause: &dyn std::error::Error| Failure::Usage(format!("{}: {cause}", path.display()));
    crate::files::protect(path);
    let bytes = std::fs::read(path).map_err(|error| unusable(&error))?;
    Ok(Arc::new(Mapping::parse(&bytes).map_err(|error| unusable(&error))?))
}
