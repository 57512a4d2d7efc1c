//! Which references keep an object retained.

use serde::{Deserialize, Serialize};

use super::levels::Level;
use super::scratch::Marks;
use super::{Graph, Strength};
use crate::error::Result;

/// What a retained size means.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::EnumString, strum::VariantNames,
)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum RetentionRule {
    /// A reference counts if it can be the last step of one of its target's strongest paths.
    #[default]
    Collector,
    /// Every reference counts, and there is no root or reference that Eclipse MAT lacks.
    Mat,
}

/// Applies the rule to one reference at a time.
pub(super) struct Judge {
    rule: RetentionRule,
    parts_of_classes: Marks,
}

impl Judge {
    /// Both ends must be reachable.
    #[inline]
    pub fn counts(&self, source: Level, strength: Strength, target: Level, object: u32) -> bool {
        let offered = source.through(strength);
        offered <= target
            || self.rule == RetentionRule::Mat
            || (offered == Level::CLASS_HELD && !self.parts_of_classes.contains(object))
    }
}

impl Graph<'_> {
    pub(super) fn rule(&self) -> RetentionRule {
        self.parts.rule
    }

    pub(super) fn judge(&self) -> Result<Judge> {
        Ok(Judge { rule: self.rule(), parts_of_classes: self.parts_of_classes()? })
    }

    /// Class objects, loaders and the values of statics. What an unnamed class holds often points back to that class.
    /// If such references counted, they would make a leaked loader look held by something other than its leak.
    pub(super) fn parts_of_classes(&self) -> Result<Marks> {
        let mut parts = Marks::new(self.store(), self.lookup.index_end())?;
        for (_, class) in self.heap().classes() {
            let statics = class.statics.iter().filter_map(|field| field.value.address());
            for part in statics.chain(class.address).chain(class.loader).filter_map(|part| self.lookup.index_of(part)) {
                parts.insert(part.0);
            }
        }
        Ok(parts)
    }
}
