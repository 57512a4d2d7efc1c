//! Who waits for a job, and when it stops.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::channel;
use std::thread;

use rayon::prelude::*;

use super::*;
use crate::index::{Cache, Recent, Workers};

fn store(monitor: &Monitor) -> Store {
    Cache::new(None, monitor.preparing()).with_workers(Workers::new(1)).passing_store()
}

fn ready<T: Send + 'static>(value: T) -> impl FnOnce(&Monitor) -> Result<T> + Send {
    |_| Ok(value)
}

#[test]
fn a_job_stops_when_its_last_waiter_leaves() {
    let (cell, query, has_stopped) = (PartCell::<u32>::default(), Monitor::default(), Arc::new(AtomicBool::new(false)));
    let (waiter, flag) = (query.clone(), has_stopped.clone());
    let endless = move |job: &Monitor| {
        waiter.cancel();
        while job.check().is_ok() {
            thread::yield_now();
        }
        flag.store(true, SeqCst);
        Err(SnapshotError::Cancelled)
    };
    assert!(matches!(cell.get(&store(&query), || endless), Err(SnapshotError::Cancelled)));
    assert!(has_stopped.load(SeqCst));
    assert_eq!(*cell.get(&store(&Monitor::default()), || ready(7)).unwrap(), 7);
}

#[test]
fn a_build_that_panics_fails_its_query_alone() {
    let (cell, store) = (PartCell::<u32>::default(), store(&Monitor::default()));
    assert!(cell.get(&store, || |_: &Monitor| panic!("on purpose")).is_err());
    assert_eq!(*cell.get(&store, || ready(7)).unwrap(), 7);
}

#[test]
fn each_user_of_a_part_hears_its_caveats() {
    let cell = PartCell::<()>::default();
    for query in [Monitor::default(), Monitor::default()] {
        let build = |job: &Monitor| {
            job.warn("it is a guess");
            Ok(())
        };
        cell.get(&store(&query), || build).unwrap();
        assert_eq!(query.take_warnings(), ["it is a guess"]);
    }
}

#[test]
fn a_variant_does_not_wait_behind_another() {
    let (recent, store) = (Recent::<u32>::default(), store(&Monitor::default()));
    let ((started, has_started), (release, released)) = (channel(), channel());
    let slow = move |_: &Monitor| {
        started.send(()).unwrap();
        Ok(Arc::new(released.recv().unwrap()))
    };
    thread::scope(|scope| {
        let first = scope.spawn(|| **recent.cell(Some("slow")).get(&store, || slow).unwrap());
        has_started.recv().unwrap();
        assert_eq!(**recent.cell(Some("quick")).get(&store, || ready(Arc::new(2))).unwrap(), 2);
        release.send(1).unwrap();
        assert_eq!(first.join().unwrap(), 1);
    });
}

#[test]
fn all_workers_of_a_rayon_pool_may_wait_for_a_parallel_build() {
    let (cell, store) = (PartCell::<u32>::default(), store(&Monitor::default()));
    let ask = |_| *cell.get(&store, || |_: &Monitor| Ok((1..=1000u32).into_par_iter().sum())).unwrap();
    let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
    assert_eq!(pool.install(|| (0..8).into_par_iter().map(ask).collect::<Vec<_>>()), [500_500; 8]);
}
