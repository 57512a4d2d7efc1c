//! What some kinds of snapshot hold and others do not.

use serde::{Deserialize, Serialize};

use super::{Contents, Heap, Loss, Object, Region, Shape};
use crate::error::{Result, SnapshotError};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Facet {
    /// Without these, an object's data is a list of its references, and nothing else.
    FieldValues,
    ArrayLengths,
    Superclasses,
    Loaders,
    Threads,
    Stacks,
    Interfaces,
    Methods,
}

impl Facet {
    /// What a heap dump of the usual kind has.
    pub const USUAL: [Self; 6] =
        [Self::FieldValues, Self::ArrayLengths, Self::Superclasses, Self::Loaders, Self::Threads, Self::Stacks];

    fn content(self) -> &'static str {
        match self {
            Self::FieldValues => "field names, primitive values or text, only objects and the references between them",
            Self::ArrayLengths => "array lengths",
            Self::Superclasses => "superclasses",
            Self::Loaders => "class loaders; a javacore beside it would",
            Self::Threads => "threads or stacks; a javacore beside it would",
            Self::Stacks => "stacks that can be matched to threads; a dump by jcmd would, or a javacore beside a PHD",
            Self::Interfaces => "interfaces",
            Self::Methods => "methods; a core file or a live process does",
        }
    }
}

impl Contents {
    /// Says what is gone, if anything is.
    pub fn withheld(self) -> Option<&'static str> {
        match self {
            Self::Kept => None,
            Self::ArraysBlanked => Some("the dump's arrays were blanked, so it has no text and no array contents"),
            Self::Blanked => Some("the dump is redacted, so it has no text, array contents or primitive values"),
        }
    }
}

impl Heap {
    /// Why the snapshot holds only part of its heap, if it does.
    pub fn why_partial(&self) -> Option<&'static str> {
        match self.info().loss {
            _ if self.info().truncated => Some("it is cut off"),
            Some(Loss::UnknownRecords) => Some("some of its records are of no known kind"),
            Some(Loss::ShortenedArray) => Some("the JVM left out the end of an array of references"),
            Some(Loss::UnreadableMemory) => Some("some of its memory is missing or damaged"),
            Some(Loss::CollectionUnderWay) => Some("it was taken during a garbage collection"),
            None => None,
        }
    }

    /// Fails if values were overwritten for secrecy.
    pub fn require_contents(&self) -> Result<()> {
        self.info().contents.withheld().map_or(Ok(()), |what| Err(SnapshotError::missing_facet(what)))
    }

    /// Whether the values of primitive fields are those of the JVM.
    pub fn has_primitives(&self) -> bool {
        self.offers(Facet::FieldValues) && self.info().contents != Contents::Blanked
    }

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

    pub fn has_regions(&self) -> bool {
        !self.model.regions.is_empty()
    }

    /// Fails with the one sentence that says what is missing.
    pub fn require(&self, facet: Facet) -> Result<()> {
        if self.offers(facet) {
            return Ok(());
        }
        let format: &str = self.info().format.into();
        Err(SnapshotError::missing_facet(format!(
            "a snapshot in the format {format} does not record {}",
            facet.content()
        )))
    }
}
