//! Criterion benchmarks of indexed queries, on the demo or on the dump that `OOPSQL_BENCH_DUMP` names.

use criterion::Criterion;
use oopsql::{Session, Snapshot};

const QUERIES: [(&str, &str); 6] = [
    ("histogram", "select name, instance_count, total_shallow_size from classes"),
    ("objects", "select class_name, max(shallow_size) from objects group by 1"),
    ("fields", "select sum(long_value) from fields"),
    ("strings", "select value, count(*) from strings group by 1 order by 2 desc limit 20"),
    ("dots", r#"select class_name(n.next.key), count(*) from "java.util.HashMap$Node" n group by 1"#),
    ("retainers", "select address, retained_size from objects order by 2 desc limit 20"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let dump = std::env::var_os("OOPSQL_BENCH_DUMP").unwrap_or_else(|| "demo/library.hprof.zst".into());
    let (session, runtime) = (Session::new(Snapshot::open(&dump)?)?, tokio::runtime::Runtime::new()?);
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    criterion.bench_function("open", |bencher| bencher.iter(|| Snapshot::open(&dump).expect("it opened before")));
    for (name, query) in QUERIES {
        let run = async || {
            let mut rows = session.sql(query).await.expect("a valid query");
            while rows.next_batch().await.expect("rows").is_some() {}
        };
        criterion.bench_function(name, |bencher| bencher.iter(|| runtime.block_on(run())));
    }
    criterion.final_summary();
    Ok(())
}
