//! Has `COPY` write to a draft, since DataFusion completes its files even when the query fails.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::error::DataFusionError;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::LogicalPlan;
use datafusion::logical_expr::dml::CopyTo;
use datafusion::physical_plan::memory::MemoryStream;
use futures::TryStreamExt;
use url::Url;

use crate::diagnostic::Diagnostic;
use crate::files::{Draft, Target, TemporaryDirectory};
use crate::sql::Session;

impl Session {
    /// Executes a statement. One that writes files is run to its end.
    pub(crate) async fn execute(&self, mut plan: LogicalPlan) -> Result<SendableRecordBatchStream, Diagnostic> {
        let Some(copy) = running_copy(&mut plan) else { return self.start(plan).await };
        let name = copy.output_url.clone();
        let output = Output::new(copy).map_err(|error| Diagnostic::failed(format!("cannot write {name}: {error}")))?;
        copy.output_url = output.url()?;

        let batches = self.start(plan).await?;
        let schema = batches.schema();
        let batches = batches.try_collect().await?;
        self.snapshots().check_unchanged().map_err(DataFusionError::from)?;
        output.commit().map_err(|error| Diagnostic::failed(format!("cannot write the result: {error}")))?;
        Ok(Box::pin(MemoryStream::try_new(batches, schema, None)?))
    }
}

pub(super) fn running_copy(plan: &mut LogicalPlan) -> Option<&mut CopyTo> {
    match plan {
        LogicalPlan::Copy(copy) => Some(copy),
        LogicalPlan::Analyze(analyze) => running_copy(Arc::make_mut(&mut analyze.input)),
        _ => None,
    }
}

enum Output {
    Draft(Draft),
    /// DataFusion writes only to files, so the stream gets a copy of one.
    Stream(TemporaryDirectory, File),
}

impl Output {
    fn new(copy: &CopyTo) -> io::Result<Self> {
        let path = local_path(&copy.output_url)?;
        if !copy.partition_by.is_empty() || copy.output_url.ends_with('/') || path.is_dir() {
            return Draft::of_directory(&path).map(Self::Draft);
        }
        Ok(match Target::of(&path)? {
            Target::File(path) => Self::Draft(Draft::of_file(path)?),
            Target::Stream(stream) => Self::Stream(TemporaryDirectory::new()?, stream),
        })
    }

    /// It has an extension, without which DataFusion would take it for a directory.
    fn path(&self) -> PathBuf {
        match self {
            Self::Draft(draft) => draft.path(),
            Self::Stream(room, _) => room.path().join("stream.partial"),
        }
    }

    /// In a plain path, DataFusion would take `[`, `*` and `?` for a glob.
    fn url(&self) -> Result<String, Diagnostic> {
        let path = self.path();
        let url = if path.is_dir() { Url::from_directory_path(&path) } else { Url::from_file_path(&path) };
        url.map(String::from).map_err(|()| Diagnostic::failed(format!("{} is not an absolute path", path.display())))
    }

    fn commit(self) -> io::Result<()> {
        let path = self.path();
        match self {
            Self::Draft(draft) => draft.commit(),
            Self::Stream(_room, mut stream) => io::copy(&mut File::open(path)?, &mut stream).map(drop),
        }
    }
}

pub(super) fn local_path(name: &str) -> io::Result<PathBuf> {
    if let Some(rest) = name.strip_prefix("~/") {
        return Ok(etcetera::home_dir().map_err(io::Error::other)?.join(rest));
    }
    let path = match Url::parse(name) {
        Ok(url) if url.scheme() == "file" => url.to_file_path().ok(),
        Ok(url) if url.has_authority() => None,
        _ => Some(name.into()),
    };
    path.ok_or_else(|| io::Error::other("COPY writes only local files"))
}
