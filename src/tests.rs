//! Reads the demo through every layer below SQL. The expected values are those that `demo/Library.java` sets.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use crate::error::{SnapshotError, SnapshotErrorKind};
use crate::format::{Input, ReadOptions, Remedy, Wording};
use crate::heap::{Facet, Heap, Object, ObjectIndex, ReadLimits};
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::snapshot::{OpenOptions, Part, Snapshot};

const DEMO: &str = "demo/library.hprof.zst";

fn open(path: &Path, options: &OpenOptions) -> Result<Snapshot, SnapshotError> {
    Snapshot::read(path, Input::Path(path.into()), options)
}

fn demo(parts: &[Part]) -> Snapshot {
    let snapshot = open(DEMO.as_ref(), &OpenOptions::default()).unwrap();
    snapshot.prepare(parts).unwrap();
    snapshot
}

fn unpacked_demo(directory: &Path) -> PathBuf {
    let path = directory.join("demo.hprof");
    zstd::stream::copy_decode(File::open(DEMO).unwrap(), File::create(&path).unwrap()).unwrap();
    path
}

fn instances<'a>(heap: &'a Heap, name: &str) -> Vec<Object<'a>> {
    let (classes, mut objects) = (heap.classes_where(|class| class.name == name), Vec::new());
    heap.chunks_with(&classes).into_iter().for_each(|chunk| heap.scan(chunk, &classes, &mut objects));
    objects
}

#[test]
fn the_books_have_their_fields() {
    let snapshot = demo(&[Part::Addresses]);
    let lookup = snapshot.heap().lookup().unwrap();
    let read = |book: &Object| lookup.read_object(book.address, ReadLimits { depth: 1, ..ReadLimits::default() });
    let books = instances(snapshot.heap(), "Library$Book");
    let mut books: Vec<serde_json::Value> =
        books.iter().map(|book| serde_json::from_str(&read(book)).unwrap()).collect();
    books.sort_by_key(|book| book["id"].as_u64());
    assert_eq!(books.len(), 400);
    for (id, book) in books.iter().enumerate() {
        assert_eq!((&book["title"], &book["pageCount"]), (&format!("Volume {id}").into(), &(100 + id).into()));
    }
}

#[test]
fn a_receipt_retains_its_page_and_its_time_but_not_its_member() {
    let snapshot = demo(&[Part::Retention]);
    let (lookup, retention) = (snapshot.heap().lookup().unwrap(), snapshot.graph().unwrap().retention().unwrap());
    let receipts = instances(snapshot.heap(), "Library$Receipt");
    assert_eq!(receipts.len(), 1000);
    for receipt in receipts {
        let number = lookup.index_of(receipt.address).unwrap();
        let target = |field| lookup.index_of(lookup.follow(&receipt, field).unwrap().address).unwrap();
        let retains = |field| retention.dominator(target(field)) == Some(number);
        assert_eq!(["page", "printed", "member"].map(retains), [true, true, false]);
        // The receipt and the `Instant` take 24 bytes each, and the array's header 16.
        assert_eq!(retention.size(number), Some(24 + 24 + 16 + 4096));
    }
}

#[test]
fn the_largest_holder_is_the_leak() {
    let snapshot = demo(&[]).preparing();
    let largest = crate::analysis::holdings(snapshot.graph().unwrap()).unwrap().remove(0);
    let entries = largest.entries.map(|(class, count)| (snapshot.heap().class(class).name.as_str(), count));
    assert_eq!((largest.holder.as_str(), entries), ("Library.receipts", Some(("Library$Receipt", 1000))));
}

#[test]
fn a_refusal_has_a_kind_and_a_hint_in_the_words_of_the_client() {
    let lack = demo(&[]).heap().require(Facet::Methods).unwrap_err();
    assert_eq!((lack.kind(), lack.hint()), (SnapshotErrorKind::MissingFacet, None));

    let wording = Wording::new(|remedy| if remedy == Remedy::RaiseUnpackedLimit { "turn the knob" } else { "" });
    let read = ReadOptions { max_unpacked: 1000, wording, ..ReadOptions::default() };
    let excess = open(DEMO.as_ref(), &OpenOptions { read, ..OpenOptions::default() }).unwrap_err();
    assert_eq!((excess.kind(), excess.hint()), (SnapshotErrorKind::Limit, Some("turn the knob")));
    assert!(matches!(excess, SnapshotError::Unsupported(text) if text.ends_with("1000 bytes; turn the knob")));
}

#[test]
fn an_archive_of_two_dumps_asks_for_a_choice() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut archive = tar::Builder::new(file.as_file());
    ["one.hprof.zst", "two.hprof.zst"].iter().for_each(|name| archive.append_path_with_name(DEMO, name).unwrap());
    archive.finish().unwrap();
    let error = open(file.path(), &OpenOptions::default()).unwrap_err();
    assert_eq!(error.kind(), SnapshotErrorKind::SeveralDumps);
    assert!(error.hint().unwrap().ends_with("2  two.hprof.zst"), "{error}");
}

#[test]
fn dominators_and_liveness_are_the_same_from_kept_links_and_paths() {
    let answers = |snapshot: Snapshot| {
        snapshot.prepare(&[Part::Retention, Part::Liveness]).unwrap();
        let graph = snapshot.graph().unwrap();
        let (retention, liveness) = (graph.retention().unwrap(), graph.liveness().unwrap());
        let objects = (0..graph.lookup().index_end() as u32).map(ObjectIndex);
        Vec::from_iter(
            objects.map(|object| (retention.dominator(object), retention.size(object), liveness.reachability(object))),
        )
    };
    assert!(answers(demo(&[])) == answers(demo(&[Part::Paths(None)])));
}

/// The file is restored, as if its disk had failed for a moment, so only the fault tells that anything happened.
#[test]
fn no_part_that_is_built_from_a_shrunken_file_counts_or_is_kept() {
    for (built, wanted) in [
        (&[][..], Part::Addresses),
        (&[Part::Addresses], Part::Retention),
        (&[Part::Roots, Part::Edges], Part::Retention),
        (&[Part::Roots, Part::Edges], Part::Paths(None)),
        (&[Part::Retention, Part::Tree], Part::Owners(None)),
        (&[Part::Retention, Part::Tree], Part::RetainedTotals),
    ] {
        let directory = tempfile::tempdir().unwrap();
        let path = unpacked_demo(directory.path());
        let cache = Cache::new(Some(directory.path().join("cache")), Monitor::default());
        let snapshot = open(&path, &OpenOptions { cache: cache.clone(), ..OpenOptions::default() }).unwrap();
        snapshot.prepare(built).unwrap();
        let (before, kept) = (fs::metadata(&path).unwrap(), cache.entries().unwrap()[0].bytes);

        File::create(&path).unwrap();
        assert_eq!(snapshot.prepare(std::slice::from_ref(&wanted)).unwrap_err().kind(), SnapshotErrorKind::Changed);
        unpacked_demo(directory.path());
        File::open(&path).unwrap().set_modified(before.modified().unwrap()).unwrap();
        assert_eq!(snapshot.check_unchanged().unwrap_err().kind(), SnapshotErrorKind::Changed, "{wanted:?}");
        assert_eq!(cache.entries().unwrap()[0].bytes, kept, "{wanted:?}");
    }
}
