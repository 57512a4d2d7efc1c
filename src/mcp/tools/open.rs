//! `open`

use std::cmp::Reverse;
use std::num::NonZeroUsize;

use chrono::{DateTime, SecondsFormat, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::Tool;
use crate::diagnostic::Diagnostic;
use crate::mcp::call::Call;
use crate::mcp::shelf::Sight;
use crate::mcp::table::{Cut, Limits};
use crate::sql::{Parameters, Snapshots};

const MAX_FILES: usize = 100;

/// It runs on the whole heap, so it must not ask for `java_version`, which is a string's text.
const OVERVIEW: &str = "select format, taken_at, truncated as is_cut_off, classes, objects, bytes from snapshot_info, \
    (select count(*) as classes, sum(instance_count) as objects, sum(total_shallow_size) as bytes from classes)";

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Open {
    /// A heap dump or a core file, which may be packed. Leave it out to list what there is.
    path: Option<String>,
    /// Which dump of a file or archive that holds several, from 1.
    dump: Option<NonZeroUsize>,
}

#[derive(Default, Serialize, JsonSchema)]
pub(super) struct Opened {
    /// The handle, which the other tools take.
    #[serde(skip_serializing_if = "Option::is_none")]
    snapshot: Option<String>,
    /// Its format and time, and the totals of all its objects, garbage included.
    #[serde(skip_serializing_if = "Option::is_none")]
    overview: Option<Map<String, Value>>,
    /// The handles of all known snapshots.
    snapshots: Vec<String>,
    /// The files below the roots that are named like snapshots, the newest first.
    #[serde(skip_serializing_if = "Option::is_none")]
    files: Option<Vec<File>>,
    #[serde(flatten)]
    cut: Cut,
}

#[derive(Serialize, JsonSchema)]
#[schemars(inline)]
struct File {
    path: String,
    bytes: u64,
    modified: Option<String>,
}

impl Tool for Open {
    const NAME: &str = "open";
    const DESCRIPTION: &str = "Open a JVM heap dump or core file, and get its handle and totals. Without a path, list \
                               the known snapshots, and the files that can be opened.";

    type Output = Opened;

    fn run(self, call: &Call) -> Result<Opened, Diagnostic> {
        if self.path.is_none() && self.dump.is_none() {
            return list(call);
        }
        let entry = call.shelf.entry(self.path.as_deref(), self.dump.map(usize::from))?;
        let queries = call.on(Snapshots::single(call.shelf.snapshot(&entry, Sight::Whole, &call.context)?))?;
        let overview = queries.sql(OVERVIEW, &Parameters::new(), Limits::of_rows(None, 1)?)?.records().0.pop();
        Ok(Opened {
            snapshot: Some(entry.handle.clone()),
            overview,
            snapshots: call.shelf.handles(),
            ..Opened::default()
        })
    }
}

fn list(call: &Call) -> Result<Opened, Diagnostic> {
    let ((mut found, is_whole), mut cut) = (call.shelf.files(call.context.monitor())?, Cut::default());
    if !is_whole || found.len() > MAX_FILES {
        cut.note("There may be more files: open one by its path.");
    }
    found.sort_by_key(|(path, metadata)| (Reverse(metadata.modified().ok()), path.clone()));
    let files = found.into_iter().take(MAX_FILES).map(|(path, metadata)| {
        let seconds = metadata.modified().ok().and_then(|time| time.duration_since(std::time::UNIX_EPOCH).ok());
        let time = seconds.and_then(|since| DateTime::<Utc>::from_timestamp(since.as_secs().try_into().ok()?, 0));
        let modified = time.map(|time| time.to_rfc3339_opts(SecondsFormat::Secs, true));
        File { path: path.display().to_string(), bytes: metadata.len(), modified }
    });
    Ok(Opened { snapshots: call.shelf.handles(), files: Some(files.collect()), cut, ..Opened::default() })
}
