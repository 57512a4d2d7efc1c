//! Executors keep to their root, and servers to loopback.

use std::os::unix::fs::{PermissionsExt, symlink};

use super::{Cluster, cluster_with_dumps, heap};

const OUTSIDE: &str = "outside the executors' root";

#[test]
fn nothing_outside_the_root_is_read() {
    let cluster = cluster_with_dumps();
    let sandbox = &cluster.sandbox;
    sandbox.write("root-beside/dump", heap("secret", 1));
    sandbox.write("root-beside/t.csv", "word\nsecret\n");
    sandbox.write("root/files/t.csv", "word\nplain\n");
    symlink(sandbox.path("root-beside"), sandbox.path("root/link")).unwrap();

    let read = |path: &str| format!("create external table t stored as csv location '{path}'; select * from t");
    assert_eq!(cluster.query(&["root/d1"], &read("root/files/t.csv")).rows(), ["plain"]);
    for directory in ["root-beside", "root/../root-beside", "root/link"] {
        let dump = format!("{directory}/dump");
        cluster.query(&["root/d1", &dump, "--skip-unreadable"], "select * from strings").assert_fails(1, OUTSIDE);
        cluster.query(&["root/d1"], &read(&format!("{directory}/t.csv"))).assert_fails(1, OUTSIDE);
    }
    cluster.query(&["root/d1", "--java-home", "root-beside"], "select * from strings").assert_fails(1, OUTSIDE);
}

#[test]
fn nothing_outside_the_root_is_written() {
    let cluster = cluster_with_dumps();
    let sandbox = &cluster.sandbox;
    std::fs::create_dir(sandbox.path("beside")).unwrap();
    symlink(sandbox.path("beside"), sandbox.path("root/link")).unwrap();
    let copy =
        |target: &str| cluster.query(&["root/d2"], &format!("copy (select '=' || value v from strings) to {target}"));

    assert_eq!(copy("'root/out/t.csv'").assert_quiet().code, Some(0));
    assert_eq!(sandbox.read("root/out/t.csv"), b"v\n=label 2\n");
    for target in ["'beside/t.csv'", "'root/link/t.parquet'", "'root/link/new/' stored as json"] {
        copy(target).assert_fails(1, OUTSIDE);
    }
    assert_eq!(sandbox.path("beside").read_dir().unwrap().count(), 0);
    copy("'root/.oopsql/cache/t.csv'").assert_fails(1, "executors' own files");
    copy("'root/d1' stored as csv").assert_fails(1, "never overwritten");
    assert_eq!(sandbox.path("root/.oopsql").metadata().unwrap().permissions().mode() & 0o077, 0);
}

#[test]
#[cfg(target_os = "linux")]
fn servers_listen_on_loopback_only() {
    use std::fs;

    const LISTENING: &str = "0A";
    let cluster = Cluster::start(1);
    cluster.sandbox.write("root/d", heap("a", 1));
    assert_eq!(cluster.query(&["root/d"], "select count(*) from app.Item").rows(), ["1"]);
    let tables =
        ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default()).concat();
    let sockets: Vec<Vec<&str>> = tables.lines().map(|line| line.split_whitespace().collect()).collect();
    for (server, ports) in [(&cluster.scheduler, 1), (&cluster.executors[0], 2)] {
        let files = fs::read_dir(format!("/proc/{}/fd", server.0.id())).unwrap();
        let files: Vec<_> = files.filter_map(|file| fs::read_link(file.ok()?.path()).ok()).collect();
        let own =
            sockets.iter().filter(|row| row[3] == LISTENING && files.contains(&format!("socket:[{}]", row[9]).into()));
        assert_eq!(own.map(|row| &row[1][..9]).collect::<Vec<_>>(), vec!["0100007F:"; ports]);
    }
}
