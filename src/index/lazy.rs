//! Working memory that is allocated on first need, by one thread, and again if that failed.

use std::sync::OnceLock;

use parking_lot::Mutex;

use crate::error::Result;

/// Others wait for the builder and cannot be cancelled, so anything slow belongs in a `PartCell`.
pub(crate) struct Lazy<T> {
    value: OnceLock<T>,
    building: Mutex<()>,
}

impl<T> Default for Lazy<T> {
    fn default() -> Self {
        Self { value: OnceLock::new(), building: Mutex::new(()) }
    }
}

impl<T> Lazy<T> {
    #[inline]
    pub fn get_or_build(&self, build: impl FnOnce() -> Result<T>) -> Result<&T> {
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let _turn = self.building.lock();
        if let Some(value) = self.value.get() {
            return Ok(value);
        }
        let built = build()?;
        Ok(self.value.get_or_init(|| built))
    }
}
