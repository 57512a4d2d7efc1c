//! A costly value in its usual form, and in the few variants that were asked for last.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use super::Lazy;
use crate::error::Result;

/// Enough for the variants that one query uses side by side.
const KEPT: usize = 4;

/// As with `Lazy`, never ask for an unbuilt value from a rayon worker.
pub(crate) struct Recent<T> {
    usual: Lazy<Arc<T>>,
    variants: Mutex<VecDeque<(String, Arc<T>)>>,
}

impl<T> Default for Recent<T> {
    fn default() -> Self {
        Self { usual: Lazy::default(), variants: Mutex::default() }
    }
}

impl<T> Recent<T> {
    pub fn get_or_build(&self, variant: Option<&str>, build: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let Some(variant) = variant else { return self.usual.get_or_build(|| build().map(Arc::new)).cloned() };
        let mut variants = self.variants.lock();
        let found = variants.iter().position(|(name, _)| name == variant).and_then(|at| variants.remove(at));
        variants.truncate(KEPT - 1);
        let (name, value) = match found {
            Some(found) => found,
            None => (variant.to_owned(), Arc::new(build()?)),
        };
        variants.push_front((name, value.clone()));
        Ok(value)
    }
}
