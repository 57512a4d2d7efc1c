//! An earlier snapshot as evidence for a diagnosis.

use super::Snapshot;

impl Snapshot {
    /// A handle on the same snapshot whose table `findings` takes growth since `before` as evidence.
    #[must_use]
    pub fn with_baseline(&self, before: &Self) -> Self {
        Self::new(&self.engine, &self.inner.with_baseline(&before.inner))
    }
}
