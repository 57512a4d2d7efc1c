//! The `snapshot_info` table.

use std::sync::Arc;

use datafusion::arrow::array::TimestampMillisecondArray;
use datafusion::arrow::datatypes::{DataType, TimeUnit};
use datafusion::common::Result;

use crate::heap::Info;
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};
use crate::sql::types::{SqlType, text_array};

const UTC: &str = "+00:00";

pub(super) struct SnapshotInfo;

impl Table for SnapshotInfo {
    type Row<'a> = &'a Info;

    const ROWS: Rows = Rows::Listed;

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<SnapshotInfo>;
        let timestamp = DataType::Timestamp(TimeUnit::Millisecond, Some(UTC.into()));
        vec![
            C::text("path", "The file, as it was named.", |_, scan| Some(scan.snapshot.path().to_string_lossy())),
            C::text("format", "Such as `hprof`.", |info, _| Some(<&str>::from(info.format).into())),
            C::integer("id_size", "Bytes in an object id: 4 or 8.", |info, _| Some(info.id_size.into())),
            C::new("taken_at", "When the snapshot was taken.", timestamp, |_, rows| {
                let valid = |info: &&Info| {
                    info.taken_at.filter(|&time| chrono::DateTime::from_timestamp_millis(time).is_some())
                };
                Ok(Arc::new(rows.iter().map(valid).collect::<TimestampMillisecondArray>().with_timezone(UTC)))
            }),
            C::new("java_version", "The JVM's `java.version`.", SqlType::Text.arrow(), |scan, _| {
                Ok(text_array([scan.heap.lookup()?.java_version()]))
            })
            .using(&[Part::Addresses]),
            C::boolean("compressed_oops", "Whether a 64-bit JVM used 4-byte references.", |info, _| {
                Some(info.layout.reference_size < info.id_size)
            }),
            C::integer("header_size", "Bytes before an instance's fields.", |info, _| {
                Some(info.layout.header_size.into())
            }),
            C::integer("alignment", "Every object's size is a multiple of this.", |info, _| {
                Some(info.layout.alignment.into())
            }),
            C::boolean("truncated", "Whether the snapshot is cut off.", |info, _| Some(info.truncated)),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<&'a Info>) -> Result<()> {
        rows.push(scan.heap.info());
        Ok(())
    }
}
