//! The `threads` table.

use datafusion::common::Result;
use foldhash::HashSet;

use crate::heap::{Address, Facet, ThreadFacts, ThreadState};
use crate::snapshot::Part;
use crate::sql::functions::require_oom_mark;
use crate::sql::scan::{Column, Rows, Scan, Table};

pub(super) struct Threads;

pub(super) struct Row {
    address: Option<Address>,
    facts: ThreadFacts,
    threw_oom: Option<bool>,
}

impl Table for Threads {
    type Row<'a> = Row;

    const ROWS: Rows = Rows::Listed;
    const NEEDS: Option<Facet> = Some(Facet::Threads);
    const PARTS: &[Part] = &[Part::Addresses];

    fn columns(&self) -> Vec<Column<Self>> {
        type C = Column<Threads>;
        vec![
            C::reference("address", "The `Thread` object.", |row, _| row.address),
            C::integer("id", "Its id in Java.", |row, _| row.facts.id),
            C::text("name", "Its name.", |row, _| Some(row.facts.name.as_deref()?.into())),
            C::boolean("daemon", "Whether it is a daemon.", |row, _| row.facts.daemon),
            C::text("state", "A `Thread.State` name.", |row, _| Some(<&str>::from(row.facts.state?).into())),
            C::boolean("is_virtual", "Whether it is a virtual thread.", |row, _| Some(row.facts.is_virtual)),
            C::boolean(
                "threw_oom",
                "Whether its `OutOfMemoryError` caused the dump; NULL if the snapshot cannot tell.",
                |row, _| row.threw_oom,
            ),
        ]
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Row>) -> Result<()> {
        let lookup = scan.heap.lookup()?;
        let can_tell = require_oom_mark(scan.heap).is_ok();
        for thread in scan.heap.threads() {
            let object = thread.object.and_then(|address| lookup.object(address));
            let facts = thread.facts.clone().or_else(|| Some(lookup.thread_facts(&object?))).unwrap_or_default();
            rows.push(Row {
                address: thread.object,
                facts,
                threw_oom: can_tell.then(|| scan.heap.threw_out_of_memory(thread)),
            });
        }

        // JDK 21 records no parked virtual thread, and a cut-off dump may record no thread at all.
        let recorded: HashSet<Address> = rows.iter().filter_map(|row| row.address).collect();
        let classes =
            scan.heap.subtypes(if recorded.is_empty() { "java.lang.Thread" } else { "java.lang.BaseVirtualThread" });
        let mut objects = Vec::new();
        for chunk in scan.heap.chunks_with(&classes) {
            scan.snapshot.scan(chunk, &classes, &mut objects)?;
            let unrecorded = objects.drain(..).filter(|object| !recorded.contains(&object.address));
            let found = unrecorded.map(|object| Row {
                address: Some(object.address),
                facts: lookup.thread_facts(&object),
                threw_oom: can_tell.then_some(false),
            });
            rows.extend(
                found.filter(|row| !matches!(row.facts.state, Some(ThreadState::New | ThreadState::Terminated))),
            );
        }
        Ok(())
    }
}
