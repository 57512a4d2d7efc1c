//! A part of the index in its usual form, and in the few variants that were asked for last.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::PartCell;

/// Enough for the variants that one query uses side by side.
const KEPT: usize = 4;

pub(crate) struct Recent<T> {
    usual: PartCell<Arc<T>>,
    variants: Mutex<VecDeque<(String, PartCell<Arc<T>>)>>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { usual: PartCell::default(), variants: Mutex::default() }
    }
}

impl<T> Recent<T> {
    /// Each variant has a cell of its own, so none waits for the build of another.
    pub fn cell(&self, variant: Option<&str>) -> PartCell<Arc<T>> {
        let Some(variant) = variant else { return self.usual.clone() };
        let mut variants = self.variants.lock();
        let found = variants.iter().position(|(name, _)| name == variant).and_then(|at| variants.remove(at));
        variants.truncate(KEPT - 1);
        let (name, cell) = found.unwrap_or_else(|| (variant.to_owned(), PartCell::default()));
        variants.push_front((name, cell.clone()));
        cell
    }

    /// Unlike `cell`, it evicts no variant.
    pub fn has(&self, variant: Option<&str>) -> bool
    where
        T: Send + Sync + 'static,
    {
        match variant {
            None => self.usual.is_filled(),
            Some(variant) => self.variants.lock().iter().any(|(name, cell)| name == variant && cell.is_filled()),
        }
    }
}
