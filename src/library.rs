//! What a program that embeds oopsql calls. No type of DataFusion's is part of it.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use futures::TryStreamExt;

use crate::error::SnapshotError;
use crate::format::Input;
use crate::heap::{Address, Facet, ReadLimits};
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::snapshot::{OpenOptions, Snapshot, cache_directory};
use crate::sql::{self, Parameters, QueryError, Session, SessionOptions, Showing, Snapshots};

impl Snapshot {
    /// Opens a file in any supported format, and keeps its index in the user's cache.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SnapshotError> {
        let options =
            OpenOptions { cache: Cache::new(cache_directory(), Monitor::default()), ..OpenOptions::default() };
        Self::read(path.as_ref(), Input::Path(path.as_ref().into()), &options)
    }

    /// The object at `address` and what it refers to, as the JSON that the SQL function `read_object` gives.
    ///
    /// An object that the snapshot lacks reads as `{"$missing": "0x…"}`.
    pub fn read_object(&self, address: Address, limits: ReadLimits) -> Result<String, SnapshotError> {
        self.check_unchanged()?;
        self.heap().require(Facet::FieldValues)?;
        Ok(self.heap().lookup()?.read_object(address, limits))
    }

    /// What has made answers less than certain since the last call, such as a dump that is cut off.
    pub fn take_warnings(&self) -> Vec<String> {
        self.heap().monitor().take_warnings()
    }
}

impl Session {
    /// A session whose tables are those of `snapshot`.
    pub fn new(snapshot: Snapshot) -> Result<Self, QueryError> {
        Self::with_options(Snapshots::single(snapshot), SessionOptions::default())
    }

    /// The snapshot that the session reads.
    pub fn snapshot(&self) -> &Snapshot {
        self.snapshots().main()
    }

    /// Runs one SQL statement, within a Tokio runtime.
    pub async fn sql(&self, text: &str) -> Result<Rows, QueryError> {
        let mut statements = sql::statements(text)?;
        let (Some(statement), None) = (statements.next(), statements.next()) else {
            return Err(QueryError::Syntax("expected exactly one statement".into()));
        };
        self.snapshot().check_unchanged()?;
        let plan = self.plan(statement?, &Parameters::new()).await?;
        let batches = self.execute(self.show_values(plan, Showing::References).await?).await?;
        Ok(Rows { batches, snapshot: self.snapshots().main().clone() })
    }
}

/// A statement's result, which is computed as it is read.
///
/// A reference comes as `FixedSizeBinary(10)`, whose last eight bytes are its big-endian address.
/// The SQL function `address_of` gives that as an integer, and `to_string` gives the text of a `String` field.
pub struct Rows {
    batches: SendableRecordBatchStream,
    snapshot: Arc<Snapshot>,
}

impl Rows {
    /// The names and types of the columns.
    pub fn schema(&self) -> SchemaRef {
        self.batches.schema()
    }

    /// `None` after the last batch. It fails if the snapshot's file has been overwritten.
    pub async fn next_batch(&mut self) -> Result<Option<RecordBatch>, QueryError> {
        let batch = self.batches.try_next().await;
        self.snapshot.check_unchanged()?;
        Ok(batch?)
    }
}

impl fmt::Debug for Rows {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Rows").field(&self.schema()).finish()
    }
}
