//! How much memory makes a finding. The better the evidence, the less it takes.

use crate::analysis::case::Case;

const KIB: u64 = 1 << 10;
pub(super) const MIB: u64 = 1 << 20;
const LEAST_SUSPECT: u64 = 2 * MIB;

#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The least that is measured for a comparison.
    pub listed: u64,
    pub with_proof: u64,
    pub with_hint: u64,
    pub without_evidence: u64,
}

impl Limits {
    pub fn new(case: &Case) -> Self {
        let live = case.live.total();
        Self {
            listed: live / 100_000,
            with_proof: (live / 200).max(256 * KIB),
            with_hint: (live / 33).max(MIB),
            without_evidence: (live / 10).max(LEAST_SUSPECT),
        }
    }

    /// A leak may be small beside so many bytes of healthy caches.
    pub fn beside(self, accounted: u64) -> Self {
        let lowered = self.without_evidence.saturating_sub(accounted / 10);
        Self { without_evidence: lowered.max(self.with_hint).max(LEAST_SUSPECT), ..self }
    }
}
