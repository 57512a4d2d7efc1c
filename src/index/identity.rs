//! What ties a cache entry to one state of one snapshot.

use std::fmt;
use std::fs::Metadata;
use std::hash::{Hash, Hasher};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use twox_hash::XxHash3_64;

use crate::sys;

const SAMPLE_BYTES: usize = 4096;
const SAMPLES: usize = 16;
const HASH_BLOCK: usize = 4 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Identity(pub(super) u64);

impl Identity {
    pub(super) fn of_metadata(metadata: &Metadata) -> Self {
        Self(0).and(sys::change_marks(metadata))
    }

    /// Samples of the content tell apart two states that a file system with a coarse clock gives the same times.
    pub fn of_file(metadata: &Metadata, bytes: &[u8]) -> Self {
        let mut hasher = XxHash3_64::with_seed(Self::of_metadata(metadata).0);
        bytes.len().hash(&mut hasher);
        let last = bytes.len().saturating_sub(SAMPLE_BYTES);
        for sample in 0..=SAMPLES {
            let start = last * sample / SAMPLES;
            hasher.write(&bytes[start..bytes.len().min(start + SAMPLE_BYTES)]);
        }
        Self(hasher.finish())
    }

    pub fn of_content(bytes: &[u8]) -> Self {
        let hashes: Vec<u64> = match bytes.len() {
            0..=HASH_BLOCK => vec![XxHash3_64::oneshot(bytes)],
            _ => bytes.par_chunks(HASH_BLOCK).map(XxHash3_64::oneshot).collect(),
        };
        Self(XxHash3_64::oneshot(bytemuck::cast_slice(&hashes)))
    }

    /// The identity of this together with something else that results depend on.
    pub fn and(self, other: impl Hash) -> Self {
        let mut hasher = XxHash3_64::with_seed(self.0);
        other.hash(&mut hasher);
        Self(hasher.finish())
    }
}

impl fmt::Display for Identity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}
