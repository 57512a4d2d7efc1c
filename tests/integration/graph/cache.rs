//! The index on disk: whatever happens to it, the next answer is right.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::{Dump, Pattern, links};
use crate::support::Sandbox;

/// Reads every part of the index.
const QUESTION: &str = "select max(retained_size), count(owner(address)), retained_set_size(address), \
                        sum(array_length(inbounds(address))), max(reachability) from objects where class_name = 'Link'";

fn answer(length: u64) -> [String; 1] {
    [format!("{0}|{1}|{0}|{1}|strong", 16 * length, length - 1)]
}

fn chain(length: u64) -> Dump {
    Dump::new(links(length, Pattern::Chain))
}

fn cached(sandbox: &Sandbox, pattern: &str) -> Vec<PathBuf> {
    glob::glob(sandbox.path("cache").join(pattern).to_str().unwrap()).unwrap().map(Result::unwrap).collect()
}

fn bundles(sandbox: &Sandbox) -> Vec<(PathBuf, SystemTime)> {
    let files = cached(sandbox, "*/*-????????????????").into_iter();
    files.map(|file| (file.clone(), file.metadata().unwrap().modified().unwrap())).collect()
}

fn listed(sandbox: &Sandbox) -> Vec<String> {
    let listing = sandbox.run(&["cache"]).stdout;
    listing.lines().filter(|line| line.contains(" UTC ")).map(|line| line.rsplit('/').next().unwrap().into()).collect()
}

#[test]
fn an_index_built_ahead_is_private_and_leaves_nothing_to_build() {
    let dump = chain(1000);
    assert_eq!(dump.0.run(&["index", "dump"]).assert_quiet().code, Some(0));
    let built = bundles(&dump.0);
    assert_eq!(dump.ask(&["--live"], QUESTION).rows(), answer(1000));
    assert_eq!(bundles(&dump.0), built);
    assert!(cached(&dump.0, "**/*").iter().all(|path| path.metadata().unwrap().permissions().mode() & 0o077 == 0));
    dump.0.run(&["index", "dump", "--no-cache"]).assert_fails(2, "no cache");
}

#[test]
fn no_cache_leaves_nothing_behind() {
    let dump = chain(1000);
    assert_eq!(dump.ask(&["--no-cache"], QUESTION).rows(), answer(1000));
    assert!(!dump.0.path("cache").exists());
}

#[test]
fn a_damaged_index_is_rebuilt() {
    let (dump, mut rng) = (chain(1000), fastrand::Rng::with_seed(1));
    assert_eq!(dump.rows(QUESTION), answer(1000));
    for damage in 0..4 {
        let files = bundles(&dump.0);
        let contents: Vec<_> = files.iter().map(|(file, _)| fs::read(file).unwrap()).collect();
        for (nth, (file, _)) in files.iter().enumerate() {
            let mut content = contents[nth].clone();
            let middle = content.len() / 2;
            match damage {
                0 => content.truncate(middle),
                1 => rng.fill(&mut content[middle..]),
                2 => content = contents[(nth + 1) % files.len()].clone(),
                _ => content.clear(),
            }
            fs::write(file, content).unwrap();
        }
        assert_eq!(dump.rows(QUESTION), answer(1000), "{damage}");
    }
}

#[test]
fn a_dump_replaced_under_its_name_is_read_anew() {
    let dump = chain(1000);
    assert_eq!(dump.rows(QUESTION), answer(1000));
    let time = dump.0.path("dump").metadata().unwrap().modified().unwrap();
    // The same length and time, and one link in the middle is cut.
    let mut content = dump.0.read("dump");
    let link = content.len() - 9 - 33 * 400 - 8;
    content[link..link + 8].fill(0);
    dump.0.write("dump", content);
    File::options().write(true).open(dump.0.path("dump")).unwrap().set_modified(time).unwrap();
    assert_eq!(dump.rows("select max(retained_size) from objects"), [(16 * 401).to_string()]);
}

#[test]
fn a_kill_while_indexing_does_no_harm() {
    let dump = chain(100_000);
    for moment in ["classes-*", "addresses-*", "dominators-*", "tree-*", "paths-*", "inbound-*"] {
        fs::remove_dir_all(dump.0.path("cache")).ok();
        let mut child = dump.0.command(&["index", "dump"]).spawn().unwrap();
        while cached(&dump.0, &format!("*/{moment}")).len() < 2 && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(200));
        }
        child.kill().unwrap();
        child.wait().unwrap();
        assert_eq!(dump.rows(QUESTION), answer(100_000), "{moment}");
    }
}

#[test]
fn several_processes_may_index_at_once() {
    let dump = chain(100_000);
    std::thread::scope(|scope| {
        scope.spawn(|| assert_eq!(dump.0.run(&["index", "dump"]).code, Some(0)));
        (0..2).for_each(|_| _ = scope.spawn(|| assert_eq!(dump.rows(QUESTION), answer(100_000))));
    });
    assert_eq!(dump.rows(QUESTION), answer(100_000));
}

#[test]
fn an_unwritable_cache_costs_a_warning() {
    let dump = chain(1000);
    dump.0.write("cache", "a file, which even root cannot make a directory in");
    assert_eq!(dump.ask(&[], QUESTION).assert_warns("the index is not kept").rows(), answer(1000));
    dump.0.run(&["index", "dump"]).assert_fails(1, "could not be kept");
}

#[test]
fn a_full_cache_costs_a_warning() {
    let dump = chain(10_000);
    let mut command = dump.0.command(&["dump", "--format", "csv", "-c", "select max(retained_size) from objects"]);
    let limit_file_size = || {
        // SAFETY: both calls are safe between fork and exec, and change only the child.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &libc::rlimit { rlim_cur: 20_000, rlim_max: 20_000 });
        }
        Ok(())
    };
    // SAFETY: the closure allocates nothing and takes no lock.
    let output = unsafe { command.pre_exec(limit_file_size) }.output().unwrap();
    assert!(output.stdout.ends_with(b"\n160000\n"), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("the index is not kept"), "{output:?}");
    assert!(cached(&dump.0, "*/*.partial").is_empty());
}

#[test]
fn the_least_recently_used_goes_and_unpacked_snapshots_count() {
    let sandbox = Sandbox::new();
    let packed = zstd::encode_all(&links(30_000, Pattern::Chain)[..], 1).unwrap();
    for name in ["a", "b", "a", "c"] {
        if !sandbox.path(name).exists() {
            sandbox.write(name, &packed);
        }
        // Each unpacks to a megabyte.
        assert_eq!(
            sandbox.query(&[name, "--cache-limit", "2500K"], r#"select count(*) from "Link""#).rows(),
            ["30000"]
        );
    }
    assert_eq!(listed(&sandbox), ["c", "a"]);
    assert!(sandbox.command(&["index", "b"]).env("OOPSQL_CACHE_LIMIT", "1").status().unwrap().success());
    assert_eq!(listed(&sandbox), ["b"]);
    assert_eq!(sandbox.command(&["cache"]).env("OOPSQL_CACHE_LIMIT", "lots").output().unwrap().status.code(), Some(2));
}

#[test]
fn clearing_deletes_only_our_own_files() {
    let dump = chain(10);
    dump.rows(QUESTION);
    assert_eq!(listed(&dump.0), ["dump"]);
    let beside_ours = cached(&dump.0, "*")[0].join("notes.txt");
    let foreign = ["cache/a.hprof", "cache/0123456789abcdef/links-0123456789abcdef", beside_ours.to_str().unwrap()];
    foreign.iter().for_each(|name| _ = dump.0.write(name, "mine"));

    assert!(dump.0.run(&["cache", "clear"]).stdout.starts_with("deleted 1 index"));
    assert_eq!(cached(&dump.0, "**/*").iter().filter(|path| path.is_file()).count(), foreign.len());
    assert!(foreign.iter().all(|name| dump.0.read(name) == b"mine") && listed(&dump.0).is_empty());
}

#[test]
fn an_index_in_use_is_not_cleared() {
    let dump = chain(100_000);
    // It blocks on its output, which nobody reads.
    let mut command = dump.0.command(&["dump", "--format", "csv", "-c", "select address from objects"]);
    let mut reader = command.stdout(Stdio::piped()).spawn().unwrap();
    std::io::Read::read_exact(reader.stdout.as_mut().unwrap(), &mut [0]).unwrap();
    dump.0.run(&["cache", "clear"]).assert_warns("is in use");
    assert_eq!(listed(&dump.0), ["dump"]);
    reader.kill().unwrap();
    reader.wait().unwrap();
}
