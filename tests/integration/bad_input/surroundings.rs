//! Disks that are full, pipes that are closed, and snapshots that change while they are read.

use std::fs::File;
use std::io::{Read, Write};
use std::process::Stdio;

use super::{Cap, PACKED_REAL_DUMP, cap, real_dump};
use crate::support::builder::{END, HeapBuilder, Value, record};
use crate::support::{Outcome, Sandbox};

const SUM: &str = r#"select sum(n) as total from "Item""#;

/// Items whose `n` counts from `first`.
fn items(first: i32, count: i32) -> HeapBuilder {
    let mut heap = HeapBuilder::new();
    let class = heap.class("Item", &[("n", Value::Int(0))]);
    (first..first + count).for_each(|n| _ = heap.instance(class, &[Value::Int(n)]));
    heap
}

/// A limit on the size of files fails a write as a full disk does.
#[test]
fn no_room_for_a_file() {
    let sandbox = Sandbox::new();
    sandbox.write("dump", items(0, 20_000).finish());
    sandbox.write("packed", PACKED_REAL_DUMP);
    sandbox.write("real", real_dump());
    let rows = "select random(), address from objects";
    let copy = |target| format!("copy ({rows}) to 'out/{target}'");
    std::fs::create_dir(sandbox.path("out")).unwrap();
    for (arguments, code, complaint) in [
        (&["dump", "-c", rows, "-o", "out/rows.csv"][..], 1, "cannot write the result: File too large"),
        (&["dump", "-c", rows, "-o", "out/rows.parquet"], 1, "cannot write the result: File too large"),
        (&["dump", "-c", &copy("rows.csv")], 1, "the disk may be full"),
        (&["dump", "-c", &copy("rows.parquet")], 1, "File too large"),
        (&["export", "real", "out/tables"], 1, "cannot write the result: File too large"),
        (&["export", "dump", "out/copy.hprof"], 1, "cannot write the dump: File too large"),
        (&["packed", "-c", rows], 1, "cannot write the unpacked snapshot: File too large"),
        (&["--demo", "-c", rows], 1, "cannot keep the input in a temporary file: File too large"),
        (&["dump", "--memory-limit", "64K", "-c", "select max(retained_size) from objects"], 1, "Make room in"),
    ] {
        let output = cap(&mut sandbox.command(arguments), Cap::FileSize(20_000)).output().unwrap();
        Outcome::from(output).assert_fails(code, complaint);
        assert_eq!(sandbox.path("out").read_dir().unwrap().count(), 0, "{arguments:?}");
    }
}

#[test]
fn standard_output_that_is_full_or_closed() {
    let sandbox = Sandbox::new();
    let mut heap = items(0, 10);
    heap.root(heap.object_class);
    let dump = sandbox.write("dump", heap.finish());
    for arguments in
        [&[dump, "-c", SUM][..], &[dump, "-c", ".help"], &["report", dump], &["queries"], &["cache"], &["man"]]
    {
        let run = |stdout: Stdio| Outcome::from(sandbox.command(arguments).stdout(stdout).output().unwrap());
        run(File::create("/dev/full").unwrap().into()).assert_fails(1, "No space left on device");
        assert_eq!(run(std::io::pipe().unwrap().1.into()).assert_quiet().code, Some(0), "{arguments:?}");
    }
}

#[test]
fn a_dump_that_is_still_being_written() {
    let (sandbox, heap) = (Sandbox::new(), items(1, 100));
    let segments = heap.segments(13);
    let mut file = File::create(sandbox.path("dump")).unwrap();
    let mut after_writing = |bytes: &[u8]| {
        file.write_all(bytes).unwrap();
        sandbox.query(&["dump"], SUM)
    };
    after_writing(&[]).assert_fails(3, "empty");
    after_writing(&heap.head()[..25]).assert_fails(3, "still being written");
    after_writing(&heap.head()[25..50]).assert_fails(3, "still being written");
    let start = [&heap.head()[50..], &segments[0]].concat();
    assert_eq!(after_writing(&start).assert_warns("still being written").rows(), ["55"]);
    let rest = [segments[1..].concat(), record(END, &[])].concat();
    assert_eq!(after_writing(&rest).assert_quiet().rows(), ["5050"]);
    sandbox.query(&[sandbox.write("packed", &PACKED_REAL_DUMP[..1000])], SUM).assert_fails(3, "still being written");
}

/// Runs a script, and changes the dump while the script waits for its first rows to be read.
fn with_change(dump: &[u8], script: &str, change: impl FnOnce(&mut File)) -> Outcome {
    let sandbox = Sandbox::new();
    let mut command =
        sandbox.command(&[sandbox.write("dump", dump), "--threads", "1", "--format", "csv", "-c", script]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    change(&mut File::options().write(true).open(sandbox.path("dump")).unwrap());
    child.wait_with_output().unwrap().into()
}

#[test]
fn a_dump_that_shrinks_during_a_scan() {
    let outcome = with_change(&real_dump(), "select * from fields", |file| file.set_len(0).unwrap());
    outcome.assert_fails(3, "shrank");
}

#[test]
fn a_dump_that_changes_between_queries_gives_no_answer() {
    let (dump, script) = (items(1, 100).finish(), format!("select * from range(100000); {SUM}"));
    let after = |change: &dyn Fn(&mut File)| with_change(&dump, &script, change);
    // The rest of the last page reads as zeros, with no signal.
    after(&|file| file.set_len(dump.len() as u64 - 20).unwrap()).assert_fails(3, "dump: it shrank");
    for other in [items(2, 100), items(2, 200)] {
        after(&|file| file.write_all(&other.finish()).unwrap()).assert_fails(3, "dump: it was overwritten");
    }
    let grown = after(&|file| file.set_len(dump.len() as u64 + 100).unwrap());
    assert!(grown.assert_quiet().stdout.ends_with("total\n5050\n"));
}
