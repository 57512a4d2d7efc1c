//! The cancellation, progress and warnings of each query.

use std::sync::{Arc, Mutex};

use futures::executor::{block_on, block_on_stream};
use oopsql::{Cancellation, ErrorKind, OpenOptions, Progress, Query, SnapshotError};

use super::{chain, demo, engine, open, rows, session_on};
use crate::support::Sandbox;

const RETAINED: &str = r#"select count(*) from "Node" where retained_size(this) > 0"#;

#[test]
fn cancelling_ends_one_query_and_leaves_the_session() {
    let (session, cancellation) = (demo(), Cancellation::new());
    let endless = Query::sql("select * from range(1000000000000000)");
    let start = |query: &Query| block_on_stream(block_on(session.stream(query)).unwrap());
    let (mut doomed, mut other) = (start(&endless.clone().cancellation(&cancellation)), start(&endless));
    doomed.next().unwrap().unwrap();
    cancellation.cancel();
    assert_eq!(doomed.next().unwrap().unwrap_err().kind(), ErrorKind::Cancelled);
    assert!(doomed.next().is_none());
    assert_eq!(other.by_ref().take(5).filter(Result::is_ok).count(), 5);

    let late = Query::sql("select 1").cancellation(&cancellation);
    assert_eq!(session.fetch(&late).unwrap_err().kind(), ErrorKind::Cancelled);
    assert_eq!(rows(&session, Query::sql("select 1")), ["1"]);
}

#[test]
fn dropping_the_rows_ends_a_query_that_gives_no_batch() {
    let (session, (held, released)) = (demo(), std::sync::mpsc::channel::<()>());
    // The query's thread owns the listener, and with it the sender, for as long as it runs.
    let query = Query::sql("select sum(value % 7) from range(1000000000000000)").on_progress(move |_| _ = &held);
    drop(block_on(session.stream(&query)).unwrap());
    drop(query);
    let outcome = released.recv_timeout(std::time::Duration::from_secs(120));
    assert_eq!(outcome, Err(std::sync::mpsc::RecvTimeoutError::Disconnected));
}

#[test]
fn progress_goes_to_the_query_that_builds_and_a_shared_index_is_built_once() {
    let sandbox = Sandbox::new();
    let snapshot = open(&sandbox, "dump", chain(1000));
    let heard = || {
        let heard = Arc::new(Mutex::new(Vec::<Progress>::new()));
        let list = heard.clone();
        let query = Query::sql(RETAINED).on_progress(move |progress| list.lock().unwrap().push(progress.clone()));
        assert_eq!(rows(&session_on(&snapshot), query), ["1000"]);
        heard.lock().unwrap().clone()
    };
    let first = heard();
    assert!(first.iter().any(|progress| progress.done > 0 && !progress.phase.is_empty()), "{first:?}");
    assert!(first.iter().all(|progress| progress.total.is_none_or(|total| progress.done <= total)));
    assert_eq!(heard(), []);
}

#[test]
fn opening_can_be_cancelled_and_an_open_snapshot_cannot() {
    let sandbox = Sandbox::new();
    let path = sandbox.path(sandbox.write("dump", chain(1000)));
    let (early, late) = (Cancellation::new(), Cancellation::new());
    let options = OpenOptions::default().cancellation(&early).on_progress(move |_| early.cancel());
    assert!(matches!(engine().open(&path, &options), Err(SnapshotError::Cancelled)));

    let snapshot = engine().open(&path, &OpenOptions::default().cancellation(&late)).unwrap();
    late.cancel();
    assert_eq!(rows(&session_on(&snapshot), Query::sql(RETAINED)), ["1000"]);
}

#[test]
fn each_query_has_the_warnings_that_bear_on_it() {
    let (sandbox, dump) = (Sandbox::new(), chain(100));
    let snapshot = open(&sandbox, "dump", &dump[..dump.len() - 200]);
    let (session, of_opening) = (session_on(&snapshot), snapshot.take_warnings());
    assert!(!of_opening.is_empty());
    let count = Query::sql("select count(*) from objects");
    assert_eq!(session.fetch(&count).unwrap().warnings, of_opening);
    assert_eq!(block_on(session.stream(&count)).unwrap().take_warnings(), of_opening);

    let (session, summed) = (demo(), "select sum(retained_size) from objects");
    assert_eq!(session.fetch(&Query::sql(summed)).unwrap().warnings.len(), 1);
    assert_eq!(session.fetch(&count).unwrap().warnings, [""; 0]);
    assert_eq!(session.snapshot().take_warnings(), [""; 0]);
    block_on_stream(block_on(session.sql(summed)).unwrap()).for_each(|batch| drop(batch.unwrap()));
    assert_eq!(session.snapshot().take_warnings().len(), 1);
}
