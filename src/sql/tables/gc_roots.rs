//! The `gc_roots` table.

use datafusion::common::Result;

use crate::heap::Root;
use crate::snapshot::Part;
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct GcRoots;

impl Table for GcRoots {
    type Row<'a> = Root;

    const ROWS: Rows = Rows::Listed;
    const PARTS: &[Part] = &[Part::Roots, Part::View];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<GcRoots>;
        vec![
            C::reference("address", "The object that is kept alive.", |root, _| Some(root.address)),
            C::text("kind", "Such as `jni_global`, `java_frame`, `sticky_class` or `inferred`.", |root, _| {
                Some(<&str>::from(root.kind).into())
            }),
            C::reference("thread", "The thread that the root belongs to.", |root, _| root.thread),
            C::integer("frame_depth", "The frame that holds it; 0 is the innermost.", |root, _| {
                root.frame_depth.map(i64::from)
            }),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Root>) -> Result<()> {
        let view = scan.snapshot.view()?;
        rows.extend(scan.heap.roots().iter().filter(|root| view.has(root.address)));
        rows.extend(scan.snapshot.graph()?.inferred_roots()?);
        Ok(())
    }
}
