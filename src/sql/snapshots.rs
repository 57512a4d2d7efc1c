//! The snapshots that a session's references can point into.

use std::sync::Arc;

use datafusion::common::{Result, exec_datafusion_err};

use crate::monitor::Monitor;
use crate::snapshot::Snapshot;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SnapshotId(pub u16);

#[derive(Clone, Debug)]
pub(crate) struct Snapshots(Arc<Snapshot>);

impl Snapshots {
    pub fn new(snapshot: Snapshot) -> Self {
        Self(Arc::new(snapshot))
    }

    pub fn get(&self, id: SnapshotId) -> Result<Arc<Snapshot>> {
        (id == SnapshotId::default())
            .then(|| self.0.clone())
            .ok_or_else(|| exec_datafusion_err!("there is no snapshot {}", id.0))
    }

    /// The snapshot that unqualified names refer to.
    pub fn main(&self) -> &Arc<Snapshot> {
        &self.0
    }

    pub fn monitor(&self) -> &Monitor {
        self.0.heap().monitor()
    }
}
