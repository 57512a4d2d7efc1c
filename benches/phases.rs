//! Where the time of the top retainers goes, and how much of it cannot be split among threads. It reads the demo, or
//! the dump that `OOPSQL_BENCH_DUMP` names, with no index. It needs two cores or more, and a quiet machine.
//!
//! If a phase keeps one core busy for the time `s` and all `n` for the rest, then `s = (n * wall - cpu) / (n - 1)`.

use std::error::Error;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use oopsql::{Engine, EngineOptions, OpenOptions, Progress, Query, Session};

const RETAINERS: &str = "select address, retained_size from objects order by 2 desc limit 20";
/// With fewer threads the solver does not peel the graph, so these run even on fewer cores.
const LEAST_THREADS: usize = 4;

struct Mark {
    phase: String,
    wall: Instant,
    cpu: f64,
}

impl Mark {
    fn now(phase: &str) -> Self {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the call only fills in `time`.
        unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) };
        Self { phase: phase.into(), wall: Instant::now(), cpu: time.tv_sec as f64 + time.tv_nsec as f64 / 1e9 }
    }
}

/// The start of each phase, and then the end.
fn run(threads: usize) -> Result<Vec<Mark>, Box<dyn Error>> {
    let dump = std::env::var_os("OOPSQL_BENCH_DUMP").unwrap_or_else(|| "demo/library.hprof.zst".into());
    let cache = tempfile::tempdir()?;
    let engine = Engine::new(EngineOptions::default().threads(threads).cache_directory(cache.path()))?;
    let marks = Arc::new(Mutex::new(vec![Mark::now("Opening")]));
    let noted = marks.clone();
    let note = move |progress: &Progress| {
        let mut marks = noted.lock().expect("nothing panics under the lock");
        if marks.last().is_some_and(|last| last.phase != progress.phase) {
            marks.push(Mark::now(&progress.phase));
        }
    };
    let session = Session::new(engine.open(dump, &OpenOptions::default().on_progress(note.clone()))?)?;
    session.fetch(&Query::sql(RETAINERS).on_progress(note))?;
    let mut marks = std::mem::take(&mut *marks.lock().expect("nothing panics under the lock"));
    marks.push(Mark::now("End"));
    Ok(marks)
}

fn main() -> Result<(), Box<dyn Error>> {
    let cores = std::thread::available_parallelism()?.get();
    let alone = run(1)?;
    let alone = (alone[alone.len() - 1].wall - alone[0].wall).as_secs_f64();
    println!("On one thread: {alone:.2} s");
    let mut counts = vec![cores, cores.max(LEAST_THREADS)];
    counts.dedup();
    for threads in counts {
        println!("\n{:30} {:>6} {:>6} {:>6}", format!("On {threads} threads"), "wall", "cpu", "serial");
        let mut total = 0.0;
        for pair in run(threads)?.windows(2) {
            let (wall, cpu) = ((pair[1].wall - pair[0].wall).as_secs_f64(), pair[1].cpu - pair[0].cpu);
            let serial = ((cores as f64 * wall - cpu) / (cores as f64 - 1.0)).clamp(0.0, wall);
            println!("{:30} {wall:6.2} {cpu:6.2} {serial:6.2}", pair[0].phase);
            total += serial;
        }
        println!("Serial: {total:.2} s, {:.0}% of the time on one thread", 100.0 * total / alone);
    }
    Ok(())
}
