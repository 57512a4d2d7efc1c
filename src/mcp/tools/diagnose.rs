//! `diagnose`

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Tool;
use crate::diagnostic::Diagnostic;
use crate::mcp::call::Call;
use crate::mcp::shelf::Sight;
use crate::mcp::table::{Cut, Limits, Table};
use crate::sql::{Parameters, Snapshots};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Diagnose {
    /// A handle or a path. It can be left out if there is just one snapshot.
    pub snapshot: Option<String>,
    /// An earlier snapshot of the same program. Growth since then counts as evidence.
    pub baseline: Option<String>,
    /// The most findings to give; 20 by default.
    pub limit: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Findings {
    /// Leaks before suspects, then by size. With none, nothing in the heap looks like a leak.
    findings: Vec<Map<String, Value>>,
    #[serde(flatten)]
    cut: Cut,
}

impl Tool for Diagnose {
    const NAME: &str = "diagnose";
    const DESCRIPTION: &str = "Name the memory leaks in a snapshot. Call this first. A finding has a verdict (`leak` \
        has evidence; `suspect` is large and unbounded, with none), the culprit to change in the source, the bytes \
        that a fix would free, the evidence, and an address to pass to `inspect` or `paths`.";

    type Output = Findings;

    fn run(self, call: &Call) -> Result<Findings, Diagnostic> {
        let (findings, cut) = self.rows(call)?.records();
        Ok(Findings { findings, cut })
    }
}

impl Diagnose {
    pub const SAVED_QUERY: &str = "diagnose";

    pub fn rows(self, call: &Call) -> Result<Table, Diagnostic> {
        let limits = Limits { cell_bytes: 12 << 10, ..Limits::of_rows(self.limit, 20)? };
        let mut snapshot = call.snapshot(self.snapshot.as_deref(), Sight::Whole)?;
        if let Some(baseline) = &self.baseline {
            snapshot = snapshot.with_baseline(&call.snapshot(Some(baseline), Sight::Whole)?);
        }
        call.on(Snapshots::single(snapshot))?.built_in(Self::SAVED_QUERY, &Parameters::new(), limits)
    }
}
