//! What some kinds of snapshot hold and others do not.

use serde::{Deserialize, Serialize};

use super::{Heap, Object, Region, Shape};
use crate::error::{Result, SnapshotError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Facet {
    /// Without these, an object's data is a list of its references, and nothing else.
    FieldValues,
    ArrayLengths,
    Superclasses,
    Loaders,
    Threads,
    Interfaces,
    Methods,
}

impl Facet {
    /// What a heap dump of the usual kind has.
    pub const USUAL: [Self; 5] =
        [Self::FieldValues, Self::ArrayLengths, Self::Superclasses, Self::Loaders, Self::Threads];

    fn content(self) -> &'static str {
        match self {
            Self::FieldValues => "field names, primitive values or text, only objects and the references between them",
            Self::ArrayLengths => "array lengths",
            Self::Superclasses => "superclasses",
            Self::Loaders => "class loaders; a javacore beside it would",
            Self::Threads => "threads or stacks; a javacore beside it would",
            Self::Interfaces => "interfaces",
            Self::Methods => "methods; a core file or a live process does",
        }
    }
}

impl Heap {
    #[inline]
    pub fn offers(&self, facet: Facet) -> bool {
        self.info().offers.contains(&facet)
    }

    /// The named part of the heap that an object is in.
    pub fn region(&self, object: &Object) -> Option<&str> {
        match object.shape {
            Shape::Class(class) => self.class(class).region.as_deref(),
            _ => Region::name_at(&self.model.regions, object.locator),
        }
    }

    /// Fails with the one sentence that says what is missing.
    pub fn require(&self, facet: Facet) -> Result<()> {
        if self.offers(facet) {
            return Ok(());
        }
        let format: &str = self.info().format.into();
        Err(SnapshotError::Unsupported(format!(
            "a snapshot in the format {format} does not record {}",
            facet.content()
        )))
    }
}
