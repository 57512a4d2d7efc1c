//! Queries of one session share its builds, and nothing else.

use std::fs::{self, File};
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Barrier};
use std::thread;

use super::*;
use crate::monitor::ProgressView;
use crate::sql::{FleetOptions, Member, Recipe};

const LARGEST: &str = "select max(retained_size) from objects";

/// Passes on the name of each phase.
struct Phases(Sender<String>);

impl ProgressView for Phases {
    fn begin(&self, phase: &str, _: u64) {
        self.0.send(phase.into()).ok();
    }

    fn advance(&self, _: u64) {}

    fn end(&self) {}
}

fn watched() -> (Monitor, Receiver<String>) {
    let (sender, phases) = channel();
    (Monitor::showing(Arc::new(Phases(sender))), phases)
}

fn is_wait(phase: &str) -> bool {
    phase.starts_with("Waiting")
}

/// While the result lives, a build of the dominators stays in its first phase, which waits for this lock.
fn hold_up_dominators(demo: &Demo) -> File {
    let file = demo.files("dominators")[0].with_extension("");
    fs::remove_file(&file).unwrap();
    let lock = File::open(file.with_extension("lock")).unwrap();
    lock.lock().unwrap();
    lock
}

fn cancel_one_of_two(demo: &Demo, open: impl Fn() -> Session) {
    let expected = rows(&open(), LARGEST);
    let (session, lock) = (open(), hold_up_dominators(demo));
    let ((first, first_phases), (second, second_phases)) = (watched(), watched());
    thread::scope(|scope| {
        // A failure below must release the build.
        let lock = lock;
        let cancelled = scope.spawn(|| run(&session, &first, Query::Sql(LARGEST)));
        first_phases.iter().find(|phase| is_wait(phase));
        let patient = scope.spawn(|| run(&session, &second, Query::Sql(LARGEST)));
        second_phases.iter().find(|phase| is_wait(phase));
        assert_eq!(rows(&session, r#"select count(distinct b.title) > 0 from "Library$Book" b"#), ["true"]);

        first.cancel();
        assert_eq!(cancelled.join().unwrap().unwrap_err().to_string(), "cancelled");
        assert_eq!(rows(&session, "select 1"), ["1"]);
        drop(lock);
        assert_eq!(patient.join().unwrap().unwrap(), expected);
    });
    // A build that had started anew would have waited anew.
    let later: Vec<String> = second_phases.try_iter().collect();
    assert!(later.iter().any(|phase| phase == "Finding dominators"), "{later:?}");
    assert!(!later.iter().any(|phase| is_wait(phase)), "{later:?}");
}

#[test]
fn a_build_goes_on_for_the_query_that_is_not_cancelled() {
    let demo = Demo::cold();
    cancel_one_of_two(&demo, || demo.session(false));
}

#[test]
fn so_does_one_that_the_scan_of_a_fleet_starts() {
    let demo = Demo::cold();
    cancel_one_of_two(&demo, || {
        let cache = Cache::new(Some(demo.0.path().into()), Monitor::default());
        let options = OpenOptions { cache, ..OpenOptions::default() };
        let recipe = Recipe { options, jvm: None, collections: Default::default() };
        // The first is there to be open already, and has its graph apart from the cache.
        let first = open(DEMO.as_ref(), &OpenOptions::default());
        first.prepare(&[Part::Retention]).unwrap();
        let members = vec![Member::pinned("a".into(), first.into()), Member::of_file("b".into(), DEMO.into(), &recipe)];
        let snapshots =
            Snapshots::new(members, FleetOptions { is_many: true, ..Default::default() }, Monitor::default());
        Session::with_options(snapshots.unwrap(), SessionOptions::default()).unwrap()
    });
}

#[test]
fn a_warning_reaches_the_second_query_too() {
    let (room, whole) = (TempDir::new().unwrap(), zstd::decode_all(File::open(DEMO).unwrap()).unwrap());
    let path = room.path().join("cut.hprof");
    fs::write(&path, &whole[..whole.len() * 9 / 10]).unwrap();
    let session = session(open(&path, &OpenOptions::default()));
    let opener = session.snapshots().monitor();
    let of_opening = opener.take_warnings();
    assert!(!of_opening.is_empty());
    rows(&session, &format!("create view largest as {LARGEST}"));

    let warnings = |monitor: Monitor, sql| {
        run(&session, &monitor, Query::Sql(sql)).unwrap();
        monitor.take_warnings()
    };
    for sql in [LARGEST, LARGEST, "select * from largest"] {
        let [of_graph] = &warnings(opener.next_query(), sql)[..] else { panic!("{sql} must get one warning") };
        assert!(of_graph.contains("retained sizes are estimates"), "{of_graph}");
        assert_eq!(warnings(Monitor::default(), sql), [&of_opening[..], std::slice::from_ref(of_graph)].concat());
    }
    assert_eq!(warnings(Monitor::default(), "select count(*) from classes"), of_opening);
    assert!(opener.take_warnings().is_empty());
}

#[test]
fn what_a_query_defines_outlasts_its_cancellation() {
    let (session, definer) = (Demo::cold().session(false), Monitor::default());
    let books = r#"select count(to_string(title)), retained_set_size(this) > 0 from "Library$Book""#;
    for sql in [
        &format!("create view books as {books}"),
        &format!("create table counted as {books}"),
        &format!("prepare prepared as {books}"),
        "set datafusion.execution.batch_size = 77",
    ] {
        run(&session, &definer, Query::Sql(sql)).unwrap();
    }
    definer.cancel();
    session.snapshots().monitor().cancel();
    for sql in ["select * from books", "select * from counted", "execute prepared", books] {
        assert_eq!(rows(&session, sql), ["400|true"], "{sql}");
    }
    assert!(rows(&session, "show datafusion.execution.batch_size")[0].ends_with("|77"));
}

#[test]
fn sixteen_queries_at_once_give_the_answers_that_they_give_alone() {
    let queries = [
        Query::Sql("select count(*), sum(total_shallow_size) from classes"),
        Query::Sql("select address, retained_size from objects order by 2 desc, 1 limit 5"),
        Query::Sql("select reachability, count(*) from objects group by 1 order by 1"),
        Query::Sql("select sum(total_retained_size) from classes"),
        Query::Sql("select count(distinct value) from strings"),
        Query::Sql("select kind, count(*) from refs group by 1 order by 1"),
        Query::Sql("select kind, count(*) from gc_roots group by 1 order by 1"),
        Query::Sql("select holder, held_bytes from holders order by 2 desc, 1"),
        Query::Sql(r#"select min(path_to_root(this)) from "Library$Book""#),
        Query::Sql(r#"select min(path_signature(this, 'books')) from "Library$Book""#),
        Query::Sql(r#"select min(path_signature(this, 'members')) from "Library$Member""#),
        Query::Sql("select owner(address), count(*) from strings group by 1 order by 1"),
        Query::Sql(r#"select sum(array_length(inbounds(this))) from "Library$Book""#),
        Query::Sql(r#"select retained_set_size(this) from "Library$Member""#),
        Query::Oql("SELECT count(*) FROM java.lang.String", Population::Live),
        Query::Oql("SELECT sum(r.@retainedHeapSize) FROM Library$Receipt r", Population::Live),
    ];
    let cold = || session(open(DEMO.as_ref(), &OpenOptions::default()));
    let answer = |session: &Session, query| run(session, &Monitor::default(), query).unwrap();
    let alone = queries.map(|query| answer(&cold(), query));
    let (shared, start) = (&cold(), &Barrier::new(queries.len()));
    let together = thread::scope(|scope| {
        let ask = |query| {
            scope.spawn(move || {
                start.wait();
                answer(shared, query)
            })
        };
        queries.map(ask).map(|thread| thread.join().unwrap())
    });
    assert_eq!(together, alone);
}
