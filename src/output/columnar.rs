//! Parquet and Arrow files.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::datatypes::Schema;
use datafusion::arrow::ipc::writer::FileWriter;
use datafusion::parquet::arrow::ArrowWriter;
use datafusion::parquet::basic::{Compression, Encoding};
use datafusion::parquet::file::properties::{EnabledStatistics, WriterProperties};
use datafusion::parquet::schema::types::ColumnPath;

use super::{Out, Result, ResultWriter};
use crate::sql::present::Presentation::Columnar;

/// A row group is held in memory until it is written.
pub(super) const MAX_ROW_GROUP_BYTES: usize = 128 << 20;

pub(super) fn parquet<'a>(no_rows: &RecordBatch, out: Out<'a>) -> Result<ArrowWriter<Out<'a>>> {
    let schema = Columnar.batch(no_rows)?.schema();
    Ok(ArrowWriter::try_new(out, schema.clone(), Some(properties(&schema)))?)
}

pub(super) fn arrow<'a>(no_rows: &RecordBatch, out: Out<'a>) -> Result<FileWriter<Out<'a>>> {
    Ok(FileWriter::try_new(out, Columnar.batch(no_rows)?.schema_ref())?)
}

/// Addresses and sizes pack best as differences. The least and greatest text of a page take long
/// to find, and prune nothing in rows that are in the heap's order.
pub(super) fn properties(schema: &Schema) -> WriterProperties {
    let mut builder = WriterProperties::builder().set_compression(Compression::SNAPPY).set_write_batch_size(8192);
    for field in schema.fields() {
        let column = ColumnPath::from(field.name().as_str());
        if field.data_type().is_integer() {
            builder = builder.set_column_dictionary_enabled(column.clone(), false);
            builder = builder.set_column_encoding(column, Encoding::DELTA_BINARY_PACKED);
        } else if field.data_type().is_string() {
            builder = builder.set_column_statistics_enabled(column, EnabledStatistics::None);
        }
    }
    builder.build()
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
