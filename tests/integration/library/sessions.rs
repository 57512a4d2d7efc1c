//! Options, and sessions that share a snapshot or span several.

use std::error::Error;

use oopsql::{
    Engine, EngineOptions, ErrorKind, Hint, OpenOptions, Query, Session, SessionOptions, SnapshotError, Values,
};

use super::{DEMO_FILE, chain, engine, lines, open, rows, session_on};
use crate::support::Sandbox;
use crate::support::builder::{HeapBuilder, NULL, Value};

const NODES: &str = r#"select count(*) from "Node""#;

#[test]
fn sessions_on_one_snapshot_have_their_own_views() {
    let sandbox = Sandbox::new();
    let snapshot = open(&sandbox, "dump", chain(5));
    let (one, other) = (session_on(&snapshot), session_on(&snapshot));
    one.fetch(&Query::sql(format!("create view v as {NODES}"))).unwrap();
    assert_eq!(rows(&one.clone(), Query::sql("select * from v")), ["6"]);
    assert_eq!(other.fetch(&Query::sql("select * from v")).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_session_spans_open_snapshots() {
    let sandbox = Sandbox::new();
    let (small, large) = (open(&sandbox, "small", chain(2)), open(&sandbox, "large", chain(7)));
    let session = Session::of_snapshots([("a", &small), ("b", &large)], SessionOptions::default()).unwrap();
    let query = Query::sql(r#"select snapshot, count(*) from "Node" group by 1 order by 1"#);
    assert_eq!(rows(&session, query), ["a|3", "b|8"]);
    assert_eq!(rows(&session, Query::sql(r#"select max(n) from b."Node""#)), ["6"]);

    let twice = Session::of_snapshots([("a", &small), ("a", &large)], SessionOptions::default());
    assert_eq!(twice.unwrap_err().hints(), [Hint::RenameSnapshot]);
    assert!(Session::of_snapshots([("a", &small); 0], SessionOptions::default()).is_err());
}

#[test]
fn an_unreadable_file_fails_a_query_or_is_skipped() {
    let sandbox = Sandbox::new();
    let files = [sandbox.write("good", chain(2)), sandbox.write("bad", "no dump")];
    let fetch = |options| {
        let files = files.map(|name| (name, sandbox.path(name)));
        Session::of_files(&engine(), files, &OpenOptions::default(), options).unwrap().fetch(&Query::sql(NODES))
    };
    let error = fetch(SessionOptions::default()).unwrap_err();
    assert_eq!((error.kind(), error.hints()), (ErrorKind::Unreadable, &[Hint::SkipUnreadable][..]));
    assert!(matches!(error.source().unwrap().downcast_ref(), Some(SnapshotError::Foreign { .. })));
    assert!(!error.to_string().contains("--"), "{error}");

    let answer = fetch(SessionOptions::default().skip_unreadable()).unwrap();
    assert_eq!(lines(&answer), ["3"]);
    assert!(answer.warnings[0].starts_with("skipped"), "{answer:?}");
}

#[test]
fn options_say_how_to_read() {
    let sandbox = Sandbox::new();
    let path = sandbox.path(sandbox.write("dump", chain(5)));
    let live = engine().open(path, &OpenOptions::default().only_live()).unwrap();
    assert_eq!(rows(&session_on(&live), Query::sql(NODES)), ["5"]);
    let refusal = engine().open(DEMO_FILE, &OpenOptions::default().max_unpacked(1000)).unwrap_err();
    assert!(refusal.to_string().contains("more than 1000 bytes"), "{refusal}");
    assert!(OpenOptions::default().collections("no toml").is_err());
}

#[test]
fn copy_guards_formulas_unless_the_session_is_raw() {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let (class, text) = (heap.class("Cell", &[("text", NULL)]), heap.string("=1+1"));
    heap.instance(class, &[Value::Ref(text)]);
    let snapshot = open(&sandbox, "dump", heap.finish());
    for (options, wanted) in [(SessionOptions::default(), "'=1+1"), (SessionOptions::default().raw(), "=1+1")] {
        let copy = format!(r#"copy (select text from "Cell") to '{}'"#, sandbox.path("out.csv").display());
        let session = Session::with_options(&snapshot, options).unwrap();
        assert_eq!(rows(&session, Query::sql(copy).values(Values::Text)), ["1"]);
        assert_eq!(sandbox.read("out.csv"), format!("text\n{wanted}\n").as_bytes());
    }
}

#[test]
fn engines_have_their_own_threads_limits_and_caches() {
    let sandbox = Sandbox::new();
    let path = sandbox.path(sandbox.write("dump", chain(5)));
    let session = |options| session_on(&Engine::new(options).unwrap().open(&path, &OpenOptions::default()).unwrap());
    let small = session(EngineOptions::default().threads(1).memory_limit(1 << 20).no_cache());
    let large = session(EngineOptions::default().threads(3).cache_directory(sandbox.path("cache")));
    let partitions = Query::sql("show datafusion.execution.target_partitions");
    assert!(rows(&small, partitions.clone())[0].ends_with("|1") && rows(&large, partitions)[0].ends_with("|3"));
    assert!(sandbox.path("cache").read_dir().unwrap().next().is_some());

    let greedy = Query::sql("select cardinality(array_agg(value)) from range(1000000)");
    assert_eq!(rows(&large, greedy.clone()), ["1000000"]);
    let error = small.fetch(&greedy).unwrap_err();
    assert_eq!((error.kind(), error.hints()), (ErrorKind::Limit, &[Hint::RaiseMemoryLimit][..]));
    assert!(!error.to_string().contains("--"), "{error}");
}
