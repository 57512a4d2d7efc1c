//! Holds DataFusion's sorts, groups, joins and batches to a memory limit.

mod wide_rows;

use std::sync::Arc;

use datafusion::common::Result;
use datafusion::execution::memory_pool::FairSpillPool;
use datafusion::execution::runtime_env::{RuntimeEnv, RuntimeEnvBuilder};
use datafusion::prelude::SessionConfig;

pub(crate) use wide_rows::Content;
pub(super) use wide_rows::Widest;

use crate::snapshot::MemoryLimit;

/// What each sort sets aside for merging. The default would use up a small limit by itself.
const MERGE_RESERVE: usize = 1 << 20;

/// A hash join cannot spill, and a merge join can.
pub(super) fn prefer_spilling(config: SessionConfig) -> SessionConfig {
    config.set_bool("datafusion.optimizer.prefer_hash_join", false).with_sort_spill_reservation_bytes(MERGE_RESERVE)
}

pub(super) fn runtime(limit: &MemoryLimit) -> Result<Arc<RuntimeEnv>> {
    RuntimeEnvBuilder::new()
        .with_memory_pool(Arc::new(FairSpillPool::new(limit.bytes)))
        .with_temp_file_path(&limit.spill_directory)
        .with_max_temp_directory_size(u64::MAX)
        .build_arc()
}
