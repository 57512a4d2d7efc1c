//! The small heap that is built in.

use std::path::Path;

use super::{Engine, OpenOptions, Snapshot};
use crate::engine::{Reading, with_stack};
use crate::error::{IoContext, SnapshotError};
use crate::format::Input;

pub(crate) static DEMO: &[u8] = include_bytes!("../../demo/library.hprof.zst");

impl Engine {
    /// Opens a small built-in heap: a lending library that leaks its receipts. It leaves nothing in the cache.
    pub fn open_demo(&self, options: &OpenOptions) -> Result<Snapshot, SnapshotError> {
        let (reading, context) = (Reading { avoids_cache: true, ..options.reading.clone() }, options.control.context());
        let opened = with_stack(|| self.0.open(Path::new("demo"), Input::Stream(Box::new(DEMO)), &reading, &context));
        let opened = opened.trying_to("start a thread")?.map_err(|unreadable| unreadable.cause)?;
        Ok(Snapshot::new(&self.0, &opened))
    }
}
