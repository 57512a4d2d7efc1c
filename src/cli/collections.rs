//! The user's own descriptions of collections.

use super::failure::Failure;
use crate::heap::Heap;

#[derive(Clone, Debug, clap::Args)]
pub(super) struct CollectionArguments {}

impl CollectionArguments {
    pub fn apply(&self, _: &Heap) -> Result<(), Failure> {
        Ok(())
    }
}
