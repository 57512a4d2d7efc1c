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
    let cluster = Cluster::start(1);
    cluster.sandbox.write("root/d", heap("a", 1));
    assert_eq!(cluster.query(&["root/d"], "select count(*) from app.Item").rows(), ["1"]);
    for server in [&cluster.scheduler, &cluster.executors[0]] {
        assert_eq!(
            server.addresses().iter().map(|address| address.ip().to_string()).collect::<Vec<_>>(),
            ["127.0.0.1"]
        );
    }
}

#[test]
fn an_executor_keeps_its_files_from_other_users() {
    let cluster = Cluster::start(0);
    let (sandbox, own) = (&cluster.sandbox, cluster.sandbox.path("root/.oopsql"));
    let start = || sandbox.run(&["executor", "--scheduler", &cluster.address, "--root", "root"]);
    std::fs::create_dir(&own).unwrap();
    std::fs::set_permissions(&own, std::fs::Permissions::from_mode(0o755)).unwrap();
    start().assert_fails(2, "other users have access");
    std::fs::remove_dir(&own).unwrap();
    symlink(sandbox.path("home"), &own).unwrap();
    start().assert_fails(2, "other users have access");
}

#[test]
fn a_copy_is_whole_or_not_at_all() {
    let cluster = cluster_with_dumps();
    cluster.sandbox.write("root/out/old.csv", "old");
    for target in ["'root/out/old.csv'", "'root/out/new/' stored as parquet"] {
        let copy = format!("copy (select 1 / (n - 65) from app.Item) to {target}");
        cluster.query(&["root"], &copy).assert_fails(1, "Divide by zero");
    }
    assert_eq!(cluster.sandbox.path("root/out").read_dir().unwrap().count(), 1);
    assert_eq!(cluster.sandbox.read("root/out/old.csv"), b"old");

    let copy = "copy (select snapshot, n from app.Item) to 'root/out/a[1]' stored as parquet partitioned by (snapshot)";
    cluster.query(&["root"], copy).assert_quiet();
    assert_eq!(cluster.sandbox.path("root/out/a[1]").read_dir().unwrap().count(), super::DUMPS as usize);
}
