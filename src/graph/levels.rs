//! Ranks the ways in which an object can be reached.

use super::Strength;

/// How strongly an object is held. A path is as weak as its weakest reference, and the strongest path decides.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::EnumCount, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Reachability {
    Strong,
    Soft,
    Weak,
    Final,
    Phantom,
    /// No root leads to the object, but the snapshot lacks roots that might.
    Unknown,
    None,
}

/// The kind of a path's root, and the weakest reference on it. Of two paths, the lower level is the better.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Level(pub u8);

impl Level {
    /// This level stands for no path. It is 0, so that fresh memory needs no filling.
    pub const UNREACHED: Self = Self(0);
    pub const STRONG: Self = Self(1);
    /// The path is strong, but starts at what an unnamed class holds. A level for each weaker strength follows.
    pub const CLASS_HELD: Self = Self(2);
    /// The path is strong, but starts at a root that may be garbage. A level for each weaker strength follows.
    pub const UNKNOWN: Self = Self(Self::CLASS_HELD.0 + 1 + Strength::Phantom as u8);

    /// Lists the levels from the best to the worst.
    pub fn all() -> impl Iterator<Item = Self> {
        (Self::STRONG.0..=Self::UNKNOWN.0 + Strength::Phantom as u8).map(Self)
    }

    /// The level that a path of this level has after one more reference.
    #[inline(always)]
    pub fn through(self, strength: Strength) -> Self {
        if strength == Strength::Strong {
            return self;
        }
        let base = if self < Self::UNKNOWN { Self::CLASS_HELD } else { Self::UNKNOWN };
        self.max(Self(base.0 + strength as u8))
    }

    #[inline]
    pub fn reachability(self) -> Reachability {
        use Reachability::*;
        [None, Strong, Strong, Soft, Weak, Final, Phantom].get(usize::from(self.0)).copied().unwrap_or(Unknown)
    }
}
