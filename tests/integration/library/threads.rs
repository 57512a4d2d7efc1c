//! The library asks nothing of its caller's threads or process.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use futures::executor::{block_on, block_on_stream};
use oopsql::{Address, Engine, EngineOptions, OpenOptions, Query, ReadLimits};
use rayon::prelude::*;

use super::{chain, engine, open, rows, session_on};
use crate::support::Sandbox;

#[test]
fn deep_queries_run_from_a_small_stack() {
    let work = || {
        let sandbox = Sandbox::new();
        let session = session_on(&open(&sandbox, "dump", chain(200)));
        let path = format!(r#"select this{}.n from "Node" where n = 150"#, ".next".repeat(100));
        assert_eq!(rows(&session, Query::sql(path)), ["50"]);
        let sum = format!(r#"select n{} from "Node" where n = 0"#, " + 1".repeat(100));
        assert_eq!(rows(&session, Query::sql(sum)), ["100"]);
        let nested = (0..30).fold("x.n".to_owned(), |inner, _| format!("({inner} + 1)"));
        assert_eq!(rows(&session, Query::oql(format!("SELECT {nested} FROM Node x WHERE x.n = 0"))), ["30"]);

        let union = block_on(session.sql(&format!("select 1{}", " union all select 1".repeat(100)))).unwrap();
        assert_eq!(block_on_stream(union).map(|batch| batch.unwrap().num_rows()).sum::<usize>(), 101);
        let refusal = block_on(session.sql(&format!("select 1{}", "+1".repeat(9_000)))).unwrap_err();
        assert!(refusal.to_string().contains("deep"), "{refusal}");
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(work).unwrap().join().unwrap();
}

#[test]
fn workers_of_a_callers_pool_share_a_cold_snapshot() {
    for threads in [1, 4] {
        let sandbox = Sandbox::new();
        rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
            let snapshot = open(&sandbox, "dump", chain(2000));
            let session = session_on(&snapshot);
            let first = rows(&session, Query::sql(r#"select address_of(this) from "Node" where n = 0"#));
            let first = Address::new(first[0].parse().unwrap()).unwrap();
            (0..12).into_par_iter().for_each(|n| {
                assert!(snapshot.read_object(first, ReadLimits::default()).unwrap().contains("Node"));
                let query = Query::sql(r#"select retained_size(this) / shallow_size(this) from "Node" where n = $n"#);
                assert_eq!(rows(&session, query.parameter("n", n)), [(n + 1).to_string()]);
            });
        });
    }
}

#[tokio::test]
async fn a_callers_runtime_can_block_on_it_and_drop_it() {
    let snapshot = engine().open(super::DEMO_FILE, &OpenOptions::default()).unwrap();
    let session = session_on(&snapshot);
    assert_eq!(rows(&session, Query::sql(r#"select count(*) from "Library$Book""#)), ["400"]);
    let task = tokio::spawn(async move { session.sql("select 1").await?.next_batch().await });
    assert_eq!(task.await.unwrap().unwrap().unwrap().num_rows(), 1);
}

/// The umask and rayon's global pool belong to the process, so the test starts itself again in one of its own.
#[test]
fn it_needs_no_umask_and_leaves_the_global_pool_alone() {
    const MARK: &str = "OOPSQL_TEST_ALONE";
    if std::env::var_os(MARK).is_none() {
        let mut alone = Command::new("sh");
        alone.args(["-c", r#"umask 0 && exec "$@""#, "sh"]).arg(std::env::current_exe().unwrap());
        let output = alone.args(["--exact", std::thread::current().name().unwrap()]).env(MARK, "1").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
        return;
    }
    let sandbox = Sandbox::new();
    let engine = Engine::new(EngineOptions::default().cache_directory(sandbox.path("made/cache"))).unwrap();
    let session = session_on(&engine.open(super::DEMO_FILE, &OpenOptions::default()).unwrap());
    for saved in ["leak-suspects", "duplicate-strings", "dominator-tree", "summary"] {
        session.fetch(&Query::saved(saved).unwrap()).unwrap();
    }
    session.fetch(&Query::oql("SELECT AS RETAINED SET * FROM Library$Member")).unwrap();
    for (name, more) in [("a/b.csv", ""), ("c.parquet", ""), ("d/", "stored as csv partitioned by (k)")] {
        let target = sandbox.path("made").join(name);
        session.fetch(&Query::sql(format!("copy (select 1 k, 2 v) to '{}' {more}", target.display()))).unwrap();
    }
    assert!(count_private(&sandbox.path("made")) > 8);
    rayon::ThreadPoolBuilder::new().build_global().unwrap();
}

/// Counts the files and directories, none of which may be open to others.
fn count_private(path: &Path) -> usize {
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o077, 0, "{}", path.display());
    1 + path.read_dir().into_iter().flatten().map(|entry| count_private(&entry.unwrap().path())).sum::<usize>()
}
