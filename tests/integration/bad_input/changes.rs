//! A snapshot's file changes under an open session. The query fails, and the process lives.

use std::fs::{self, File};
use std::path::Path;

use oopsql::{Address, ReadLimits, Session, Snapshot, SnapshotError, SnapshotErrorKind};

use super::real_dump;
use crate::support::Sandbox;

fn empty(path: &Path) {
    File::options().write(true).open(path).unwrap().set_len(0).unwrap();
}

fn read_an_object(snapshot: &Snapshot) -> Result<String, SnapshotError> {
    snapshot.read_object(Address::new(8).unwrap(), ReadLimits::default())
}

#[tokio::test]
async fn a_shrunken_snapshot_fails_its_queries_and_no_others() {
    let sandbox = Sandbox::new();
    let open = |name| Session::new(Snapshot::open(sandbox.path(sandbox.write(name, real_dump()))).unwrap()).unwrap();
    let bystander = open("whole");
    for query in ["select count(target) from refs", "select max(path_to_root(address)) from objects"] {
        let session = open("dump");
        let mut rows = session.sql(query).await.unwrap();
        empty(&sandbox.path("dump"));
        let error = rows.next_batch().await.unwrap_err().to_string();
        assert!(error.contains("shrank"), "{error}");
        assert_eq!(read_an_object(session.snapshot()).unwrap_err().kind(), SnapshotErrorKind::Changed);
        assert_eq!(bystander.sql(query).await.unwrap().next_batch().await.unwrap().unwrap().num_rows(), 1);
    }
}

#[test]
fn a_replaced_snapshot_is_refused_and_a_deleted_one_is_not() {
    let sandbox = Sandbox::new();
    let path = sandbox.path(sandbox.write("dump", real_dump()));
    let snapshot = Snapshot::open(&path).unwrap();
    fs::remove_file(&path).unwrap();
    read_an_object(&snapshot).unwrap();
    sandbox.write("dump", real_dump());
    let error = read_an_object(&snapshot).unwrap_err();
    assert_eq!((error.kind(), error.hint()), (SnapshotErrorKind::Changed, Some("open it again")));
    assert!(matches!(error, SnapshotError::Unsupported(message) if message.contains("was replaced")));
}

#[test]
fn the_shell_outlives_a_snapshot_that_shrinks_under_a_query() {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&[sandbox.write("dump", real_dump()), "--threads", "1", "--format", "csv"]);
    command.envs([("TERM", "xterm"), ("NO_COLOR", "1"), ("PAGER", "")]);
    let mut shell = rexpect::session::spawn_command(command, Some(60_000)).unwrap();
    // The editor turns bracketed paste on each time that it is ready.
    let ready = "\x1b[?2004h";
    shell.exp_string(ready).unwrap();
    // Nobody reads the pipe after its first byte, so the scan waits with most of the dump ahead of it.
    assert!(std::process::Command::new("mkfifo").arg(sandbox.path("pipe")).status().unwrap().success());
    shell.send_line(".output pipe").unwrap();
    let mut pipe = fs::File::open(sandbox.path("pipe")).unwrap();
    shell.exp_string(ready).unwrap();
    shell.send_line("select * from fields;").unwrap();
    std::io::Read::read_exact(&mut pipe, &mut [0]).unwrap();
    empty(&sandbox.path("dump"));
    std::thread::spawn(move || std::io::copy(&mut pipe, &mut std::io::sink()));
    shell.exp_string("shrank").unwrap();
    shell.exp_string(ready).unwrap();
    shell.send_line(".quit").unwrap();
    shell.exp_eof().unwrap();
    assert!(matches!(shell.process.wait().unwrap(), rexpect::process::wait::WaitStatus::Exited(_, 0)));
}
