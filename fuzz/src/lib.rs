//! What the fuzz targets do. The readers are included as source, since the library keeps them
//! private and would bring DataFusion along.

#![allow(dead_code, unused_imports, unexpected_cfgs)]

#[path = "../../src/analysis/mod.rs"]
mod analysis;
#[path = "../../src/diagnostic.rs"]
mod diagnostic;
#[path = "../../src/error.rs"]
mod error;
#[path = "../../src/format/mod.rs"]
mod format;
#[path = "../../src/graph/mod.rs"]
mod graph;
#[path = "../../src/heap/mod.rs"]
mod heap;
#[path = "../../src/index/mod.rs"]
mod index;
#[path = "../../src/monitor/mod.rs"]
mod monitor;
#[path = "../../src/quotes.rs"]
mod quotes;
#[path = "../../src/script_size.rs"]
mod script_size;
#[path = "../../src/snapshot.rs"]
mod snapshot;
#[path = "../../src/sys/mod.rs"]
mod sys;

mod allocator;
mod cache_files;
mod core_files;
mod dumps;
mod jvm;
mod mappings;
mod oql;
mod seeds;
mod tour;

pub use cache_files::index;
pub use core_files::cores;
pub use dumps::{classic, hprof, phd};
pub use mappings::mapping;
pub use oql::oql;
pub use seeds::write_seeds;
