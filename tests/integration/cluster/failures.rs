//! Bad dumps and lost processes.

use std::fs::File;
use std::io::Read;
use std::process::{Child, Stdio};
use std::time::Duration;

use super::servers::Server;
use super::{Cluster, DUMPS, cluster_with_dumps, heap, index_files};

const QUERY: &str = "select snapshot, max(retained_size(dominator(this))) from app.Item group by 1 order by 1";
const CACHE: &str = "root/.oopsql/cache";

#[test]
fn warnings_and_errors_come_back_from_the_executors() {
    let cluster = cluster_with_dumps();
    let whole = heap("cut", 100);
    cluster.sandbox.write("root/short", &whole[..whole.len() - 40]);
    let query = "select count(distinct snapshot) from objects";
    let local = cluster.sandbox.query(&["root"], query);
    assert_eq!(cluster.query(&["root"], query).assert_warns("short: ").stderr, local.stderr);

    cluster.sandbox.write("root/text", "no dump");
    cluster.query(&["root"], query).assert_fails(3, "text: not a heap snapshot");
    assert_eq!(cluster.query(&["root", "--skip-unreadable"], query).assert_warns("skipped").rows(), ["8"]);
    cluster.query(&["root/d1"], "select to_string(address, 'runes') from byte_arrays").assert_fails(1, "runes");
    let query = "select sum(1 / n) from app.Item";
    assert_eq!(cluster.query(&["root/d1"], query).stderr, "error: Divide by zero error\n");
}

/// Starts `QUERY`, and returns once each executor is in the middle of a task, where it waits for one of the locks.
fn stall(cluster: &Cluster) -> (Child, Vec<File>) {
    cluster.query(&["root"], QUERY).rows();
    let mut locks = Vec::new();
    for index in index_files(&cluster.sandbox, CACHE, "dominators") {
        locks.push(File::open(index.with_extension("lock")).unwrap());
        locks.last().unwrap().lock().unwrap();
        std::fs::remove_file(index).unwrap();
    }
    // A task builds this part again just before it needs the locked one.
    index_files(&cluster.sandbox, CACHE, "addresses").iter().for_each(|index| std::fs::remove_file(index).unwrap());
    let mut client = cluster.sandbox.command(&["root", "--cluster", &cluster.address, "--format", "csv", "-c", QUERY]);
    let mut client = client.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    while index_files(&cluster.sandbox, CACHE, "addresses").len() < cluster.executors.len() {
        assert!(client.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    (client, locks)
}

#[test]
fn the_tasks_of_a_killed_executor_run_again() {
    let mut cluster = cluster_with_dumps();
    let (client, locks) = stall(&cluster);
    cluster.executors.pop();
    drop(locks);
    let output = client.wait_with_output().unwrap();
    assert!(output.status.success(), "{output:?}");
    let expected: Vec<_> = (1..=DUMPS).map(|n| format!("d{n},{}", 280 * n + 112)).collect();
    assert_eq!(String::from_utf8(output.stdout).unwrap().lines().skip(1).collect::<Vec<_>>(), expected);
}

#[track_caller]
fn assert_ends_with(client: Child, complaint: &str) {
    let output = client.wait_with_output().unwrap();
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && said.contains(complaint), "{said}");
}

#[test]
fn losing_all_executors_ends_the_query() {
    let mut cluster = cluster_with_dumps();
    let (client, _locks) = stall(&cluster);
    cluster.executors.clear();
    assert_ends_with(client, "executor");
    cluster.query(&["root"], QUERY).assert_fails(1, "has no executors");
}

#[test]
fn losing_the_scheduler_ends_the_query() {
    let mut cluster = cluster_with_dumps();
    let (client, _locks) = stall(&cluster);
    cluster.scheduler.0.kill().unwrap();
    assert_ends_with(client, "lost the scheduler");
}

#[test]
fn an_interrupted_query_starts_no_more_tasks() {
    let cluster = cluster_with_dumps();
    let (mut client, locks) = stall(&cluster);
    // SAFETY: the call has no memory effects, and the process is our child.
    unsafe { libc::kill(client.id() as i32, libc::SIGINT) };
    assert_eq!(client.wait().unwrap().code(), Some(130));
    drop(locks);
    assert_eq!(cluster.query(&["root"], "select count(distinct snapshot) from classes").rows(), ["7"]);
    assert_eq!(index_files(&cluster.sandbox, CACHE, "addresses").len(), cluster.executors.len());
}

/// Each executor has one slot, and the locks stay, so the next query can run only if the stalled tasks were stopped.
#[test]
fn a_killed_client_takes_its_query_with_it() {
    let cluster = cluster_with_dumps();
    let (mut client, _locks) = stall(&cluster);
    client.kill().unwrap();
    client.wait().unwrap();
    let mut next =
        cluster.sandbox.command(&["root", "--cluster", &cluster.address, "-c", "select count(*) from classes"]);
    let mut next = Server(next.stdout(Stdio::null()).spawn().unwrap());
    eventually("the tasks still run", || next.0.try_wait().unwrap().is_some());
    assert!(next.0.wait().unwrap().success());
    assert_eq!(index_files(&cluster.sandbox, CACHE, "addresses").len(), cluster.executors.len());
    eventually("files of the query stay", || job_directories(&cluster) == 0);
}

/// This query reads no snapshot, so none of our own checks for cancellation is on its way.
#[test]
#[cfg(target_os = "linux")]
fn an_endless_task_stops_with_its_client() {
    let cluster = cluster_with_dumps();
    let query = "select value from generate_series(1, 1000000000000) where value % 100 = 0";
    let mut client = cluster.sandbox.command(&["root", "--cluster", &cluster.address, "-c", query]);
    let mut client = Server(client.spawn().unwrap());
    eventually("the task does not start", || job_directories(&cluster) > 0);
    // SAFETY: the call has no memory effects, and the process is our child.
    unsafe { libc::kill(client.0.id() as i32, libc::SIGTERM) };
    client.0.wait().unwrap();
    eventually("files of the query stay", || job_directories(&cluster) == 0);
    // A task that still ran would hold its deleted file open.
    let work = cluster.sandbox.path("root/.oopsql/work").canonicalize().unwrap();
    let is_writing = |executor: &Server| {
        let files = std::fs::read_dir(format!("/proc/{}/fd", executor.0.id())).unwrap();
        files.filter_map(|file| std::fs::read_link(file.ok()?.path()).ok()).any(|file| file.starts_with(&work))
    };
    eventually("the task still runs", || !cluster.executors.iter().any(is_writing));
}

#[test]
fn a_result_stays_for_a_slow_reader_and_not_for_a_dead_one() {
    let cluster = cluster_with_dumps();
    let query = "select * from app.Item, range(1000)";
    let mut client = cluster.sandbox.command(&["root", "--cluster", &cluster.address, "--format", "csv", "-c", query]);
    let mut client = Server(client.stdout(Stdio::piped()).spawn().unwrap());
    client.0.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    // This is longer than a lease.
    std::thread::sleep(Duration::from_secs(13));
    assert_ne!(job_directories(&cluster), 0);
    drop(client);
    eventually("the result stays", || job_directories(&cluster) == 0);
}

/// Their names start with a digit, unlike those of the directories for spilling.
fn job_directories(cluster: &Cluster) -> usize {
    let pattern = format!("{}/*/[0-9]*", cluster.sandbox.path("root/.oopsql/work").display());
    glob::glob(&pattern).unwrap().count()
}

/// The limit only keeps a failure from hanging.
#[track_caller]
fn eventually(complaint: &str, mut is_done: impl FnMut() -> bool) {
    let is_done = (0..2400).any(|_| {
        std::thread::sleep(Duration::from_millis(50));
        is_done()
    });
    assert!(is_done, "{complaint}");
}

#[test]
fn a_dump_that_changes_under_a_task_gives_no_answer() {
    let cluster = cluster_with_dumps();
    let (client, locks) = stall(&cluster);
    // The client has only the first one open.
    let dump = |n| File::options().write(true).open(cluster.sandbox.path(format!("root/d{n}"))).unwrap();
    (2..=DUMPS).for_each(|n| dump(n).set_modified(std::time::UNIX_EPOCH).unwrap());
    drop(locks);
    let output = client.wait_with_output().unwrap();
    assert!(output.status.code() == Some(3) && output.stdout.is_empty(), "{output:?}");
}
