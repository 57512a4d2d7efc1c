//! Heaps hold passwords, so no file that may quote one is open to other users, whatever the umask.

use std::fs::{self, Permissions};
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::PACKED_REAL_DUMP;
use crate::openj9::samples::sample;
use crate::support::builder::HeapBuilder;
use crate::support::{Outcome, Sandbox};

fn without_umask(sandbox: &Sandbox, arguments: &[&str]) -> Command {
    let mut command = sandbox.command(arguments);
    // SAFETY: the call is safe between fork and exec, and changes only the child.
    unsafe { command.pre_exec(|| Ok(_ = libc::umask(0))) };
    command
}

fn matching(sandbox: &Sandbox, pattern: &str) -> Vec<PathBuf> {
    glob::glob(sandbox.path(pattern).to_str().unwrap()).unwrap().flatten().collect()
}

#[track_caller]
fn assert_private(paths: &[PathBuf]) {
    assert!(!paths.is_empty());
    for (path, metadata) in paths.iter().filter_map(|path| Some((path, path.metadata().ok()?))) {
        assert_eq!(metadata.permissions().mode() & 0o077, 0, "{}", path.display());
    }
}

#[test]
fn the_cache_and_all_results() {
    let sandbox = Sandbox::new();
    sandbox.write("in/packed", zstd::encode_all(&HeapBuilder::new().finish()[..], 1).unwrap());
    sandbox.write("in/phd", sample(6, 8));
    for arguments in [
        &["index", "in/packed"][..],
        &["index", "in/phd"],
        &["export", "in/packed", "out", "--tables", "classes"],
        &["export", "in/packed", "out/copy.hprof"],
        &["in/packed", "-c", "select 1", "-o", "out/rows.csv"],
        &["in/packed", "-c", "copy (select 1) to 'out/copied/rows.csv'"],
        &["in/packed", "-c", "select 1;\n.save mine"],
    ] {
        let outcome = Outcome::from(without_umask(&sandbox, arguments).output().unwrap());
        assert_eq!(outcome.code, Some(0), "{outcome:?}");
    }
    for directory in ["cache", "out", "home"] {
        assert_private(&matching(&sandbox, directory));
        assert_private(&matching(&sandbox, &format!("{directory}/**/*")));
    }
}

#[test]
fn what_a_sort_spills() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.path("tmp")).unwrap();
    let (dump, sort) = (sandbox.write("dump", PACKED_REAL_DUMP), "select * from range(3000000) order by -value");
    let mut command =
        without_umask(&sandbox, &[dump, "--memory-limit", "32M", "--threads", "1", "--format", "csv", "-c", sort]);
    let mut child = command.env("TMPDIR", sandbox.path("tmp")).stdout(Stdio::piped()).spawn().unwrap();
    // It now waits for its output to be read, with its runs on disk.
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 100]).unwrap();
    let spilled = matching(&sandbox, "tmp/**/*");
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(spilled.iter().any(|path| path.is_file()), "{spilled:?}");
    assert_private(&spilled);
}

#[test]
fn an_index_that_others_could_change_is_not_used() {
    let (sandbox, query) = (Sandbox::new(), "select count(class_name(address)) from objects");
    let dump = sandbox.write("dump", HeapBuilder::new().finish());
    sandbox.rows(dump, "select 1");
    fs::set_permissions(&matching(&sandbox, "cache/*")[0], Permissions::from_mode(0o777)).unwrap();
    let before = matching(&sandbox, "cache/*/*");
    assert_eq!(sandbox.query(&[dump], query).assert_warns("another user could change").rows(), ["2"]);
    assert_eq!(matching(&sandbox, "cache/*/*"), before);
}
