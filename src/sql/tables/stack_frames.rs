//! The `stack_frames` table.

use datafusion::common::Result;

use crate::heap::{Address, Facet, Frame};
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct StackFrames;

pub(super) struct Row<'a> {
    thread: Option<Address>,
    depth: i64,
    frame: &'a Frame,
}

impl Table for StackFrames {
    type Row<'a> = Row<'a>;

    const ROWS: Rows = Rows::Listed;
    const NEEDS: Option<Facet> = Some(Facet::Stacks);

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<StackFrames>;
        vec![
            C::reference("thread", "The thread.", |row, _| row.thread),
            C::integer("depth", "0 is the innermost frame.", |row, _| Some(row.depth)),
            C::text("class_name", "The method's class.", |row, _| Some(row.frame.class_name.as_deref()?.into())),
            C::text("method", "The method's name.", |row, _| Some(row.frame.method.as_deref()?.into())),
            C::text("signature", "Its JVM descriptor.", |row, _| Some(row.frame.signature.as_deref()?.into())),
            C::text("file", "Its source file.", |row, _| Some(row.frame.file.as_deref()?.into())),
            C::integer("line", "NULL in a native method, and where unknown.", |row, _| row.frame.line.map(i64::from)),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row<'a>>) -> Result<()> {
        for thread in scan.heap.threads() {
            rows.extend((0..).zip(scan.heap.frames(thread)).map(|(depth, frame)| Row {
                thread: thread.object,
                depth,
                frame,
            }));
        }
        Ok(())
    }
}
