//! Whatever writes a file writes it whole or not at all, and only the one that was named.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::fleet::heap;
use crate::support::{Outcome, Sandbox};

const FAILS_MIDWAY: &str = "select value % 3 as part, 1 / (value - 50000) as x from generate_series(1, 100000)";
const ENDLESS: &str = "select value from generate_series(1, 1000000000000)";

/// It has a small dump, and an empty directory `out`.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("dump", heap("a", 3));
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox
}

fn sql(sandbox: &Sandbox, script: &str) -> Outcome {
    sandbox.query(&["dump"], script)
}

/// Hidden ones too.
fn names(sandbox: &Sandbox, directory: &str) -> Vec<String> {
    let entries = sandbox.path(directory).read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_failed_copy_changes_nothing() {
    let sandbox = sandbox();
    for format in ["csv", "json", "parquet", "arrow"] {
        sandbox.write("out/old.data", "old");
        for (before, target) in [
            ("", "'out/old.data'"),
            ("explain analyze", "'out/old.data'"),
            ("", "'out/new/deep/file.data'"),
            ("", "'out/new/'"),
            ("", "'out/new' partitioned by (part)"),
        ] {
            let copy = format!("{before} copy ({FAILS_MIDWAY}) to {target} stored as {format}");
            sql(&sandbox, &copy).assert_fails(1, "Divide by zero");
            assert_eq!(names(&sandbox, "out"), ["old.data"], "{copy}");
            assert_eq!(sandbox.read("out/old.data"), b"old", "{copy}");
        }
    }
}

#[test]
fn copy_writes_the_file_that_is_named() {
    let sandbox = sandbox();
    let mut wanted = ["a[1].csv", "*.csv", "what?.csv", "100%25.csv", "a#1", "a b.csv", "c:d.csv", "plain", "é.csv"];
    for name in wanted {
        let mut command = sandbox.command(&["../dump", "-c", &format!("copy (select 1 x) to '{name}' stored as csv")]);
        Outcome::from(command.current_dir(sandbox.path("out")).output().unwrap()).assert_quiet();
        assert_eq!(sandbox.read(&format!("out/{name}")), b"x\n1\n");
    }
    sql(&sandbox, "explain copy (select 1) to 'out/unrun.csv'").assert_quiet();
    wanted.sort();
    assert_eq!(names(&sandbox, "out"), wanted);

    sql(&sandbox, "copy (select 1 x) to 'd[0]/a.csv'; copy (select 2 x) to 'd[0]/a.csv'").assert_quiet();
    assert_eq!(sandbox.read("d[0]/a.csv"), b"x\n2\n");
    sql(&sandbox, "copy (select 1) to 'missing/../dump' stored as csv").assert_fails(1, "No such file");
    sandbox.run(&["dump", "-c", "select 1", "-o", "missing/a.csv"]).assert_fails(2, "No such file");
}

#[test]
fn a_directory_holds_one_result() {
    let sandbox = sandbox();
    for (directory, partitions) in [("out/", ""), ("new/", ""), ("parts/", "partitioned by (n)")] {
        let copy = format!("copy (select n, 1 as x from app.Item) to '{directory}' stored as parquet {partitions}");
        sql(&sandbox, &copy).assert_quiet();
        sql(&sandbox, &copy).assert_fails(1, "name a new or empty directory");
        let count = format!("create external table t stored as parquet location '{directory}'; select sum(x) from t");
        assert_eq!(sql(&sandbox, &count).rows(), ["3"]);
    }
    assert_eq!(names(&sandbox, "parts"), ["n=0", "n=1", "n=2"]);
}

#[test]
fn a_stream_is_written_where_it_stands() {
    let sandbox = sandbox();
    symlink("/dev/stdout", sandbox.path("link")).unwrap();
    for stream in ["/dev/stdout", "/dev/fd/1", "/dev/stderr", "link"] {
        let copy = format!("copy (select 1 x) to '{stream}' stored as csv");
        for arguments in [&["-c", "select 1 x", "-o", stream][..], &["-c", &copy]] {
            let mut log = File::create(sandbox.path("log")).unwrap();
            log.write_all(b"before\n").unwrap();
            let mut command = sandbox.command(&[&["dump", "--format", "csv"], arguments].concat());
            command.stdout(log.try_clone().unwrap()).stderr(log.try_clone().unwrap()).status().unwrap();
            log.write_all(b"after\n").unwrap();
            assert_eq!(String::from_utf8(sandbox.read("log")).unwrap(), "before\nx\n1\nafter\n", "{arguments:?}");
        }
    }
}

#[test]
fn a_link_stays_and_its_target_is_written() {
    let sandbox = sandbox();
    symlink("real.csv", sandbox.path("out/link.csv")).unwrap();
    // The link leads nowhere at first.
    sandbox.run(&["dump", "-c", "select 1 x", "-o", "out/link.csv"]).assert_quiet();
    assert_eq!(sandbox.read("out/real.csv"), b"x\n1\n");
    sql(&sandbox, "copy (select 2 x) to 'out/link.csv'").assert_quiet();
    assert_eq!(sandbox.read("out/real.csv"), b"x\n2\n");
    assert!(sandbox.path("out/link.csv").is_symlink());

    fs::set_permissions(sandbox.path("out/real.csv"), fs::Permissions::from_mode(0o400)).unwrap();
    sandbox.run(&["dump", "-c", "select 3", "-o", "out/link.csv"]).assert_fails(2, "read-only");
}

#[test]
fn no_input_is_replaced() {
    let sandbox = sandbox();
    let inputs = [("q.sql", "select 1"), ("own/saved.sql", "select 1"), ("own.toml", "# none"), ("t.csv", "a\n1\n")];
    inputs.iter().for_each(|(name, text)| _ = sandbox.write(name, text));
    symlink("q.sql", sandbox.path("soft")).unwrap();
    fs::hard_link(sandbox.path("q.sql"), sandbox.path("hard")).unwrap();
    for arguments in [
        &["dump", "-f", "q.sql", "-o", "q.sql"][..],
        &["dump", "-f", "q.sql", "-o", "soft"],
        &["dump", "-f", "hard", "-o", "out/../q.sql"],
        &["dump", "-c", ".read q.sql", "-o", "q.sql"],
        &["dump", "-c", ".output q.sql\n.read q.sql"],
        &["dump", "-c", ".read q.sql\ncopy (select 2) to 'q.sql' stored as csv"],
        &["dump", "--queries", "own", "--run", "saved", "-o", "own/saved.sql"],
        &["dump", "--collections", "own.toml", "-c", "select 1", "-o", "own.toml"],
        &["report", "dump", "--collections", "own.toml", "-o", "own.toml"],
        &["dump", "-c", "create external table t stored as csv location 't.csv'; select a + 1 from t", "-o", "t.csv"],
    ] {
        let outcome = sandbox.run(arguments);
        assert!(
            outcome.code != Some(0) && outcome.stderr.contains("an input of this run"),
            "{arguments:?} {outcome:?}"
        );
    }
    let mut command = sandbox.command(&["dump", "-o", "q.sql"]);
    let output = command.stdin(File::open(sandbox.path("q.sql")).unwrap()).output().unwrap();
    Outcome::from(output).assert_fails(2, "an input of this run");
    inputs.iter().for_each(|(name, text)| assert_eq!(sandbox.read(name), text.as_bytes()));

    sandbox.run(&["dump", "-c", "copy (select 1) to 'a.csv'", "-o", "a.csv"]).assert_fails(1, "another result");
}

#[test]
fn the_tables_in_a_directory_are_of_one_snapshot() {
    let sandbox = sandbox();
    sandbox.write("other", heap("b", 3));
    sandbox.run(&["export", "dump", "out", "--tables", "strings"]).assert_quiet();
    sandbox.run(&["export", "dump", "out", "--tables", "classes"]).assert_quiet();
    let strings = sandbox.read("out/strings.parquet");
    sandbox.run(&["export", "other", "out", "--tables", "strings"]).assert_fails(2, "classes.parquet is not from");
    // This one fails on its last table.
    sandbox.run(&["export", "other", "out", "--tables", "strings,classes,methods"]).assert_fails(1, "does not record");
    assert_eq!(names(&sandbox, "out"), ["classes.parquet", "strings.parquet"]);
    assert_eq!(sandbox.read("out/strings.parquet"), strings);

    sandbox.run(&["export", "other", "out", "--tables", "strings,classes"]).assert_quiet();
    let read = "create external table t stored as parquet location 'out/strings.parquet'; select value from t";
    assert_eq!(sql(&sandbox, read).rows(), ["b"]);
}

/// The shell goes on after an error, and completes the file later.
#[test]
fn the_shell_writes_no_part_of_a_failed_result() {
    let sandbox = sandbox();
    sandbox.write("old.csv", "old");
    sandbox.write("home/.config/oopsql/queries/taken.sql", b"select 'caf\xe9'");
    let mut command = sandbox.command(&["dump"]);
    command.envs([("TERM", "dumb"), ("PAGER", "")]);
    let mut shell = rexpect::session::spawn_command(command, Some(120_000)).unwrap();
    let fails = format!("{FAILS_MIDWAY};");
    for line in [
        ".output old.csv",
        &fails,
        ".output new.csv",
        "select 1 as a;",
        &fails,
        "select 2 as b;",
        ".output new.parquet",
        &fails,
        "select 3 as c;",
        ".save taken",
        ".quit",
    ] {
        shell.exp_string("oopsql> ").unwrap();
        shell.send_line(line).unwrap();
    }
    shell.exp_eof().unwrap();
    assert!(sandbox.read("old.csv") == b"old");
    assert_eq!(String::from_utf8(sandbox.read("new.csv")).unwrap(), "a\n1\nb\n2\n");
    let read = "create external table t stored as parquet location 'new.parquet'; select * from t";
    assert_eq!(sql(&sandbox, read).rows(), ["3"]);
    assert_eq!(sandbox.read("home/.config/oopsql/queries/taken.sql"), b"select 'caf\xe9'");
}

fn signal(child: &Child, signal: i32) {
    // SAFETY: the call has no memory effects, and the process is our child.
    unsafe { libc::kill(child.id() as i32, signal) };
}

fn wait_for_a_draft(sandbox: &Sandbox, child: &mut Child) {
    while names(sandbox, "out").is_empty() {
        assert!(child.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn a_signal_leaves_no_draft() {
    let (sandbox, copy) = (sandbox(), format!("copy ({ENDLESS}) to 'out/rows.parquet'"));
    for number in [libc::SIGTERM, libc::SIGHUP, libc::SIGINT] {
        // The export waits for its snapshot, where it cannot be cancelled.
        for arguments in
            [&["export", "-", "out/a.hprof"][..], &["dump", "-c", ENDLESS, "-o", "out/a.csv"], &["dump", "-c", &copy]]
        {
            let mut command = sandbox.command(arguments);
            // SAFETY: the call is safe between fork and exec, and changes only the child.
            unsafe { command.pre_exec(move || Ok(_ = libc::signal(number, libc::SIG_DFL))) };
            let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
            let _input = child.stdin.take();
            wait_for_a_draft(&sandbox, &mut child);
            signal(&child, number);
            let status = child.wait().unwrap();
            assert_eq!(status.signal().or(status.code().map(|code| code - 128)), Some(number), "{arguments:?}");
            assert_eq!(names(&sandbox, "out"), [""; 0], "{arguments:?}");
        }
    }
}

#[test]
fn a_signal_leaves_nothing_that_was_spilled() {
    let (sandbox, sort) = (sandbox(), "select * from range(3000000) order by -value");
    let mut command =
        sandbox.command(&["dump", "--memory-limit", "32M", "--threads", "1", "--format", "csv", "-c", sort]);
    let mut child = command.env("TMPDIR", sandbox.path("out")).stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_eq!(names(&sandbox, "out").len(), 1);
    signal(&child, libc::SIGTERM);
    assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGTERM));
    assert_eq!(names(&sandbox, "out"), [""; 0]);
}

#[test]
fn nohup_keeps_an_export_going() {
    let sandbox = sandbox();
    let mut command = sandbox.command(&["export", "-", "out/a.hprof"]);
    // SAFETY: the call is safe between fork and exec, and changes only the child.
    unsafe { command.pre_exec(|| Ok(_ = libc::signal(libc::SIGHUP, libc::SIG_IGN))) };
    let mut child = command.stdin(Stdio::piped()).spawn().unwrap();
    wait_for_a_draft(&sandbox, &mut child);
    signal(&child, libc::SIGHUP);
    child.stdin.take().unwrap().write_all(&sandbox.read("dump")).unwrap();
    assert!(child.wait().unwrap().success());
    assert_eq!(sandbox.rows("out/a.hprof", "select count(*) from app.Item"), ["3"]);
}

#[test]
#[cfg(target_os = "linux")]
fn names_need_not_be_utf8() {
    let sandbox = sandbox();
    let path = |name: &[u8]| sandbox.path(OsStr::from_bytes(name));
    fs::create_dir(path(b"out/d\xe9")).unwrap();
    for (name, items) in
        [(&b"out/a.hprof"[..], 1), (b"out/caf\xe9.hprof", 2), (b"out/.\xe9", 4), (b"out/d\xe9/b.hprof", 8)]
    {
        fs::write(path(name), heap("a", items)).unwrap();
    }
    for (argument, items) in [
        (&b"out"[..], "3"),
        (b"out/*.hprof", "3"),
        (b"out/*/*", "8"),
        (b"out/**/*.hprof", "11"),
        (b"out/d\xe9", "8"),
        (b"x=out/caf\xe9.hprof", "2"),
    ] {
        let mut command = sandbox.command(&["--format", "csv", "-c", "select count(*) from app.Item"]);
        assert_eq!(Outcome::from(command.arg(OsStr::from_bytes(argument)).output().unwrap()).rows(), [items]);
    }
}

#[test]
fn numbers_in_names_give_the_order() {
    let sandbox = sandbox();
    for name in ["out/core.10000", "out/core.9999", "out/core.200"] {
        sandbox.write(name, heap("a", 1));
    }
    let listed = sandbox.query(&["out", "--threads", "1"], "select snapshot from snapshot_info").rows();
    assert_eq!(listed, ["core.200", "core.9999", "core.10000"]);
}
