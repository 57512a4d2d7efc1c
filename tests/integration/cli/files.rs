//! What is written to disk, and what never is.

use std::os::unix::fs::{PermissionsExt, symlink};

use crate::support::builder::HeapBuilder;
use crate::support::{DEMO, Sandbox};

#[test]
fn output_is_whole_or_not_at_all() {
    let sandbox = Sandbox::new();
    sandbox.run(&[DEMO, "-c", "select 1 as x", "-o", "out.CSV"]).assert_quiet();
    sandbox.run(&[DEMO, "-c", "select 2 as y; select 1 / 0", "-o", "out.CSV"]).assert_fails(1, "zero");
    assert_eq!(sandbox.read("out.CSV"), b"x\n1\n");
    assert_eq!(std::fs::read_dir(sandbox.path("")).unwrap().count(), 1);
    sandbox.run(&[DEMO, "-c", "select 1", "-o", "/dev/full"]).assert_fails(1, "No space left");
}

#[test]
fn copy_writes_values_as_output_does() {
    let sandbox = Sandbox::new();
    sandbox.run(&[DEMO, "-c", "copy (select object_at(0x10) as r, '=1' as t) to 'out.csv'"]).assert_quiet();
    assert_eq!(sandbox.read("out.csv"), b"r,t\n0x10,'=1\n");
}

#[test]
fn no_snapshot_is_overwritten() {
    let (sandbox, dump) = (Sandbox::new(), HeapBuilder::new().finish());
    let names = ["open.hprof", "other dump.csv"].map(|name| sandbox.write(name, &dump));
    symlink("open.hprof", sandbox.path("link.csv")).unwrap();
    for target in names.into_iter().chain(["link.csv"]) {
        sandbox.run(&["open.hprof", "-c", "select 1", "-o", target]).assert_fails(2, "never overwritten");
        let url = format!("file://{}", sandbox.path(target).display()).replace(' ', "%20");
        for (before, target) in [("", target), ("", &url), ("explain analyze", target)] {
            let copy = format!("{before} copy (select 1) to '{target}' stored as csv");
            sandbox.run(&["open.hprof", "-c", &copy]).assert_fails(1, "never overwritten");
        }
    }
    let insert = "create external table t (x int) stored as csv location 'other dump.csv'; insert into t values (1)";
    sandbox.run(&["open.hprof", "-c", insert]).assert_fails(1, "read-only");
    assert_eq!(names.map(|name| sandbox.read(name)), [dump.clone(), dump]);
}

#[test]
fn the_cache_is_private_and_optional() {
    let sandbox = Sandbox::new();
    let dump = sandbox.write("dump", zstd::encode_all(&HeapBuilder::new().finish()[..], 1).unwrap());
    let query = "select count(class_name(address)) from objects";
    assert_eq!(sandbox.query(&[dump, "--no-cache"], query).rows(), ["2"]);
    assert!(!sandbox.path("cache").exists());
    assert_eq!(sandbox.rows(dump, query), ["2"]);
    let cached: Vec<_> = glob::glob(sandbox.path("cache/**/*").to_str().unwrap()).unwrap().flatten().collect();
    assert!(cached.len() > 3 && cached.iter().all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
}
