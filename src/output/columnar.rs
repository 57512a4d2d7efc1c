//! Parquet and Arrow files.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use datafusion::arrow::ipc::writer::FileWriter;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::Compression;
use datafusion::parquet::file::properties::WriterProperties;

use super::{Out, Result, ResultWriter};
use crate::sql::present::Presentation::Columnar;

/// A row group is held in memory until it is written.
pub(super) const MAX_ROW_GROUP_BYTES: usize = 128 << 20;

pub(super) fn parquet<'a>(no_rows: &RecordBatch, out: Out<'a>) -> Result<ArrowWriter<Out<'a>>> {
    let schema = Columnar.batch(no_rows)?.schema();
    Ok(ArrowWriter::try_new(out, schema.clone(), Some(properties(&schema)))?)
}

/// A dictionary pays for text. For addresses and sizes it takes longer to fill than it saves.
pub(super) fn properties(schema: &Schema) -> WriterProperties {
    let plain = schema.fields().iter().filter(|field| field.data_type().is_numeric());
    let builder = WriterProperties::builder().set_compression(Compression::SNAPPY);
    plain
        .fold(builder, |builder, field| builder.set_column_dictionary_enabled(field.name().as_str().into(), false))
        .build()
}

pub(super) fn arrow<'a>(no_rows: &RecordBatch, out: Out<'a>) -> Result<FileWriter<Out<'a>>> {
    Ok(FileWriter::try_new(out, Columnar.batch(no_rows)?.schema_ref())?)
}

impl ResultWriter for ArrowWriter<Out<'_>> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        ArrowWriter::write(self, &Columnar.batch(batch)?)?;
        if self.memory_size() > MAX_ROW_GROUP_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result {
        Ok(self.close().map(drop)?)
    }
}

impl ResultWriter for FileWriter<Out<'_>> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        Ok(FileWriter::write(self, &Columnar.batch(batch)?)?)
    }

    fn finish(mut self: Box<Self>) -> Result {
        Ok(FileWriter::finish(&mut self)?)
    }
}
