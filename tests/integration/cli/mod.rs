//! The command line: scripts, parameters, formats and files.

mod files;
mod formats;
mod scripts;
mod whole_files;
