//! The functions that give MAT's meaning to fields, subscripts, attributes and methods. No query can name them.

mod checked;
pub(super) mod model;
pub(super) mod names;
pub(super) mod numbers;
mod reading;
mod resolver;
pub(super) mod steps;
pub(super) mod strings;

pub(super) use checked::{checked, non_null, unchecked};
pub(super) use reading::{ENTRY_KEY, ENTRY_OBJECT, ENTRY_VALUE, Reading};
