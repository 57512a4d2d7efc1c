//! Linux and macOS.

mod descriptors;
mod faults;
mod files;
mod memory;
#[cfg(feature = "engine")]
pub(super) mod signals;

pub(crate) use descriptors::*;
pub(crate) use faults::{Faults, Watch};
pub(crate) use files::*;
pub(crate) use memory::*;
