//! How long a small query takes while its session builds the graph, on the demo or on the dump that
//! `OOPSQL_BENCH_DUMP` names. The slowest answer is what counts, so this lists it, where Criterion would average.

use std::error::Error;
use std::thread;
use std::time::{Duration, Instant};

use oopsql::{QueryError, Session, Snapshot};

const SMALL: &str = "select count(*) from classes";
const OF_GRAPH: &str = "select address, retained_size from objects order by 2 desc limit 20";
/// Without it, the small queries would take a core from the build.
const PAUSE: Duration = Duration::from_millis(10);

fn main() -> Result<(), Box<dyn Error>> {
    let dump = std::env::var_os("OOPSQL_BENCH_DUMP").unwrap_or_else(|| "demo/library.hprof.zst".into());
    let empty_cache = tempfile::tempdir()?;
    // SAFETY: no other thread has started yet.
    unsafe { std::env::set_var("OOPSQL_CACHE_DIR", empty_cache.path()) };
    let (session, runtime) = (Session::new(Snapshot::open(&dump)?)?, tokio::runtime::Runtime::new()?);
    let time = |query: &str| -> Result<Duration, QueryError> {
        runtime.block_on(async {
            let start = Instant::now();
            let mut rows = session.sql(query).await?;
            while rows.next_batch().await?.is_some() {}
            Ok(start.elapsed())
        })
    };

    let (idle, mut times) = (time(SMALL)?, Vec::new());
    let build = thread::scope(|scope| {
        let build = scope.spawn(|| time(OF_GRAPH));
        while times.is_empty() || !build.is_finished() {
            times.push(time(SMALL)?);
            thread::sleep(PAUSE);
        }
        build.join().expect("a query does not panic")
    })?;
    times.sort();
    let (count, median, slowest) = (times.len(), times[times.len() / 2], times[times.len() - 1]);
    println!("{SMALL}: {idle:.1?} before the build");
    println!("{count} times during a build of {build:.1?}: median {median:.1?}, slowest {slowest:.1?}");
    Ok(())
}
