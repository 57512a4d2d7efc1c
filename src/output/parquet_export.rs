//! Writes a large result as Parquet on all threads: each partition encodes row groups of its own.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::arrow::arrow_writer::{ArrowColumnWriter, ArrowRowGroupWriterFactory, compute_leaves};
use datafusion::parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use datafusion::parquet::file::writer::SerializedFileWriter;
use futures::TryStreamExt;
use parking_lot::Mutex;

use super::columnar::{MAX_ROW_GROUP_BYTES, properties};
use super::{Destination, Result};
use crate::files::Draft;
use crate::sql::present::Presentation::Columnar;

const MAX_ROW_GROUP_ROWS: usize = 1 << 20;
/// The key in a file's metadata that tells which snapshot the file is of.
const ORIGIN: &str = "oopsql.snapshot";

struct SharedFile {
    file: Mutex<SerializedFileWriter<Owned>>,
    factory: ArrowRowGroupWriterFactory,
}

struct Owned(Destination);

impl Write for Owned {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.writer().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.writer().flush()
    }
}

/// The `origin` that a file was written with.
pub(crate) fn parquet_origin(path: &Path) -> Option<String> {
    let metadata = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?).ok()?;
    metadata.file_metadata().key_value_metadata()?.iter().find(|entry| entry.key == ORIGIN)?.value.clone()
}

/// Returns the file that is left to commit.
pub(crate) async fn write_parquet(
    schema: SchemaRef,
    partitions: Vec<SendableRecordBatchStream>,
    origin: &str,
    destination: Destination,
) -> Result<Option<Draft>> {
    let schema = Columnar.batch(&RecordBatch::new_empty(schema))?.schema();
    let writer = ArrowWriter::try_new(Owned(destination), schema.clone(), Some(properties(&schema)))?;
    let (mut file, factory) = writer.into_serialized_writer()?;
    file.append_key_value_metadata(KeyValue::new(ORIGIN.into(), origin.to_owned()));
    let shared = Arc::new(SharedFile { file: Mutex::new(file), factory });
    let mut tasks: tokio::task::JoinSet<Result> =
        partitions.into_iter().map(|batches| shared.clone().append(batches)).collect();
    while let Some(outcome) = tasks.join_next().await {
        outcome.map_err(io::Error::other)??;
    }
    let shared = Arc::into_inner(shared).ok_or_else(|| io::Error::other("a writer is still at work"))?;
    shared.file.into_inner().into_inner()?.0.finish()
}

impl SharedFile {
    async fn append(self: Arc<Self>, mut batches: SendableRecordBatchStream) -> Result {
        let (mut columns, mut rows) = (self.factory.create_column_writers(0)?, 0);
        while let Some(batch) = batches.try_next().await? {
            let batch = Columnar.batch(&batch)?;
            let mut writers = columns.iter_mut();
            for (field, array) in batch.schema_ref().fields().iter().zip(batch.columns()) {
                compute_leaves(field, array)?
                    .iter()
                    .zip(&mut writers)
                    .try_for_each(|(leaf, writer)| writer.write(leaf))?;
            }
            rows += batch.num_rows();
            if rows >= MAX_ROW_GROUP_ROWS
                || columns.iter().map(ArrowColumnWriter::memory_size).sum::<usize>() > MAX_ROW_GROUP_BYTES
            {
                self.write_row_group(std::mem::replace(&mut columns, self.factory.create_column_writers(0)?))?;
                rows = 0;
            }
        }
        if rows > 0 { self.write_row_group(columns) } else { Ok(()) }
    }

    fn write_row_group(&self, columns: Vec<ArrowColumnWriter>) -> Result {
        let chunks = columns.into_iter().map(ArrowColumnWriter::close).collect::<std::result::Result<Vec<_>, _>>()?;
        let mut file = self.file.lock();
        let mut group = file.next_row_group()?;
        chunks.into_iter().try_for_each(|chunk| chunk.append_to_row_group(&mut group))?;
        Ok(group.close().map(drop)?)
    }
}
