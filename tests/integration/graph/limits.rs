//! `--memory-limit`, and Ctrl-C.

use std::fs::File;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use super::{Dump, Pattern, links};

#[test]
fn the_graph_works_in_mapped_files() {
    let dump = Dump::new(links(100_000, Pattern::Chain));
    let query = "select retained_size, owner(address), reachability from objects order by 1 desc limit 1";
    assert_eq!(dump.ask(&["--no-cache", "--memory-limit", "1M"], query).assert_quiet().rows(), ["1600000||strong"]);

    // The second statement fills the pipe, so the process waits with its graph built while its maps are read.
    let script = format!("{query}; select * from range(1000000)");
    let temporary = dump.0.path("tmp");
    std::fs::create_dir(&temporary).unwrap();
    let maps_a_temporary_file = |flags: &[&str]| {
        let mut command = dump.0.command(&[&["dump", "--no-cache", "--format", "csv", "-c", &script], flags].concat());
        let mut child = command.env("TMPDIR", &temporary).stdout(std::process::Stdio::piped()).spawn().unwrap();
        std::io::Read::read_exact(child.stdout.as_mut().unwrap(), &mut [0]).unwrap();
        let maps = std::fs::read_to_string(format!("/proc/{}/maps", child.id())).unwrap();
        drop(child.stdout.take());
        assert!(child.wait().unwrap().success());
        maps.contains(temporary.canonicalize().unwrap().to_str().unwrap())
    };
    assert_eq!([&["--memory-limit", "1M"][..], &[]].map(maps_a_temporary_file), [true, false]);
}

#[test]
fn sorts_groups_and_joins_spill_and_clean_up() {
    let dump = Dump::new(links(600_000, Pattern::Chain));
    std::fs::create_dir(dump.0.path("tmp")).unwrap();
    for query in [
        r#"select count(*) - 1 from (select previous from "Link" group by 1)"#,
        r#"select count(*) from "Link" a join "Link" b on a.previous = b.this"#,
        r#"select max(n) - 1 from (select row_number() over (order by previous desc rows current row) n from "Link")"#,
    ] {
        let mut command =
            dump.0.command(&["dump", "--memory-limit", "32M", "--threads", "2", "--format", "csv", "-c", query]);
        let output = command.env("TMPDIR", dump.0.path("tmp")).output().unwrap();
        assert!(output.stdout.ends_with(b"\n599999\n"), "{query}: {output:?}");
    }
    assert_eq!(dump.0.path("tmp").read_dir().unwrap().count(), 0);
}

#[test]
fn what_cannot_spill_fails() {
    let dump = Dump::new(links(300_000, Pattern::Chain));
    let outcome = dump.ask(&["--memory-limit", "1M"], r#"select array_length(array_agg(this)) from "Link""#);
    outcome.assert_fails(1, "memory");
}

/// A signal ends the process after a moment in any case, but only work that stops by itself gets to say so.
#[test]
fn ctrl_c_stops_the_indexing() {
    let dump = Dump::new(links(1_000, Pattern::Chain));
    let index = || dump.0.command(&["index", "dump"]);
    assert!(index().status().unwrap().success());
    let entry = dump.0.path("cache").read_dir().unwrap().map(|entry| entry.unwrap().path()).find(|path| path.is_dir());
    let files = entry.unwrap().read_dir().unwrap().map(|file| file.unwrap().path()).collect::<Vec<_>>();
    let file_of = |part: &str| {
        let is_part = |path: &&PathBuf| path.file_name().unwrap().to_str().unwrap().starts_with(part);
        files.iter().find(is_part).unwrap().with_extension("")
    };
    // The build gets past the tree, and then waits for as long as this test holds the lock of the exits.
    for part in ["tree-", "exits-", "freed-"] {
        std::fs::remove_file(file_of(part)).unwrap();
    }
    let lock = File::open(file_of("exits-").with_extension("lock")).unwrap();
    lock.lock().unwrap();
    let mut child = index().stderr(Stdio::piped()).spawn().unwrap();
    while !file_of("tree-").exists() {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(Duration::from_millis(1));
    }
    // SAFETY: it signals only the child, which has not been waited for.
    unsafe { libc::kill(child.id() as i32, libc::SIGINT) };
    let output = child.wait_with_output().unwrap();
    assert_eq!(output.status.code(), Some(130));
    assert!(String::from_utf8_lossy(&output.stderr).contains("cancelled"), "{output:?}");
}
