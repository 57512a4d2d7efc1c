//! Queries on a real scheduler and two executors.

mod confinement;
mod failures;
mod servers;
#[cfg(target_os = "linux")]
mod strangers;

use std::path::{Path, PathBuf};

use self::servers::Cluster;
use crate::fleet::heap;
use crate::support::Sandbox;
use crate::support::builder::{ClassSpec, HeapBuilder, NULL, Value};

/// More than the executors have slots.
const DUMPS: i32 = 7;

/// The dump `dN` has `10 * N` items, all named `label N`.
fn cluster_with_dumps() -> Cluster {
    let cluster = Cluster::start(2);
    for n in 1..=DUMPS {
        cluster.sandbox.write(&format!("root/d{n}"), heap(&format!("label {n}"), 10 * n));
    }
    cluster
}

/// The files of all indexes in a cache that hold `part`, without their locks.
fn index_files(sandbox: &Sandbox, cache: impl AsRef<Path>, part: &str) -> Vec<PathBuf> {
    let pattern = format!("{}/*/{part}-*", sandbox.path(cache).display());
    glob::glob(&pattern).unwrap().map(Result::unwrap).filter(|path| path.extension().is_none()).collect()
}

#[test]
fn each_dump_is_read_once_and_by_an_executor() {
    let cluster = cluster_with_dumps();
    let query = "select snapshot, count(*), sum(n), min(to_string(name)), min(i.name.coder),
                        max(retained_size(this)), max(retained_size(dominator(this)))
                 from app.Item i group by 1 order by 1";
    // An item takes 24 bytes and a slot of 4 in the array, which has a header of 16 and retains 96 more.
    let expected = |n: i32| format!("d{n}|{}|{}|label {n}|0|24|{}", 10 * n, 5 * n * (10 * n - 1), 280 * n + 112);
    let expected: Vec<_> = (1..=DUMPS).map(expected).collect();
    assert_eq!(cluster.query(&["root"], query).assert_quiet().rows(), expected);

    let largest = "select retained_size from objects order by 1 desc limit 2";
    assert_eq!(cluster.query(&["root/d1"], largest).rows()[1], "392");

    assert_eq!(index_files(&cluster.sandbox, "cache", "dominators"), [] as [PathBuf; 0]);
    let written = || -> Vec<_> {
        let files = index_files(&cluster.sandbox, "root/.oopsql/cache", "dominators");
        files.iter().map(|file| file.metadata().unwrap().modified().unwrap()).collect()
    };
    let first = written();
    assert_eq!(first.len(), DUMPS as usize);
    assert_eq!(cluster.query(&["root"], query).rows(), expected);
    assert_eq!(written(), first);
}

#[test]
fn answers_are_the_local_ones() {
    let cluster = cluster_with_dumps();
    let queries = [
        "select snapshot, address, class_name, shallow_size, retained_size, dominator from objects order by 1, 2",
        "select class_name, count(*), sum(shallow_size) from objects group by 1 order by 1",
        "select count(*) from objects",
        "select count(*) from (select * from objects limit 5)",
        "select snapshot, count(*) from objects where retained_size(address) > 100 and snapshot > 'd3' group by 1 order by 1",
        "select count(*) from strings where snapshot = 'none'",
        "select n, read_object(this), path_to_root(this), owner(this) from app.Item where name = 'label 2' order by 1",
        "select snapshot, retained_set_size(this), cardinality(retained_set(this)) from instances('Item') group by 1 order by 1",
        "select s.value, count(*) from instanceof.\"java.lang.Object\" o join refs r on r.source = o.this
         join strings s on s.address = r.target group by 1 order by 1",
        "select d1.objects.class_name from d1.objects union all select value from d2.strings union all select 'x' order by 1",
        "select 'x' union all select class_name from objects where object_at(1, 'd1') is null order by 1",
        "select n from d3.\"app.Item\" where n not in (select n from d2.\"app.Item\") order by 1",
        "select snapshot, n, rank() over (partition by snapshot order by n desc) from app.Item where n < 3 order by 1, 2",
        "select snapshot, unnest(elements) e from object_arrays order by 1, 2",
        "select count(distinct snapshot), (select max(n) from app.Item) from classes",
        "select snapshot, static_field('app.App', 'count', snapshot) from snapshot_info order by 1",
        "create view v as select * from app.Item where n = 9; create table t as select * from v;
         select to_string(name) from t order by 1",
    ];
    for query in queries {
        let local = cluster.sandbox.query(&["root"], query).rows();
        assert!(!local.is_empty(), "{query}");
        assert_eq!(cluster.query(&["root"], query).assert_quiet().rows(), local, "{query}");
    }
    for flags in [&["root/d2", "--live"][..], &["root/d2", "--header-size", "16"], &["x=root/d2"]] {
        let query = "select count(*), sum(shallow_size), max(retained_size) from objects";
        assert_eq!(cluster.query(flags, query).rows(), cluster.sandbox.query(flags, query).rows(), "{flags:?}");
    }
}

#[test]
fn the_retention_rule_reaches_the_executors() {
    let mut heap = HeapBuilder::new();
    let parent = heap.class("java/lang/ref/Reference", &[("referent", NULL)]);
    let weak = heap.define("java/lang/ref/WeakReference", ClassSpec { parent, ..ClassSpec::default() });
    let bytes = heap.bytes(&[0; 1000]);
    let holders = [heap.array(&[Value::Ref(bytes)]), heap.instance(weak, &[Value::Ref(bytes)])];
    holders.into_iter().for_each(|holder| heap.root(holder));
    let cluster = Cluster::start(1);
    cluster.sandbox.write("root/watched", heap.finish());
    let query = "select class_name(dominator(address)), length from byte_arrays";
    assert_eq!(cluster.query(&["root/watched"], query).rows(), ["java.lang.Object[]|1000"]);
    assert_eq!(cluster.query(&["root/watched", "--retention", "mat"], query).rows(), ["|1000"]);
}

#[test]
fn described_collections_reach_the_executors() {
    let cluster = cluster_with_dumps();
    let description = "[[collection]]\nclasses = [\"app.Item\"]\nkind = \"list\"\nshape.array = { at = \"name.value\" }\nsize = \"n\"";
    let flags = ["root/d1", "--collections", cluster.sandbox.write("own.toml", description)];
    let query = "select size(this) from app.Item where n = 3";
    assert_eq!(cluster.query(&flags, query).rows(), ["3"]);
    assert_eq!(cluster.query(&flags[..1], query).rows(), [""]);
}

#[test]
fn the_application_s_packages_and_known_libraries_reach_the_executors() {
    let mut heap = HeapBuilder::new();
    let list = heap.class("java/util/ArrayList", &[("elementData", NULL), ("size", Value::Int(0))]);
    let (store, desk) = (heap.class("acme/Store", &[("rows", NULL)]), heap.class("app/Desk", &[("store", NULL)]));
    let rows = Vec::from_iter((0..500).map(|_| Value::Ref(heap.bytes(&[1; 8000]))));
    let array = heap.array(&rows);
    let list = heap.instance(list, &[Value::Ref(array), Value::Int(500)]);
    let store = heap.instance(store, &[Value::Ref(list)]);
    let desk = heap.instance(desk, &[Value::Ref(store)]);
    heap.root(desk);
    let cluster = Cluster::start(1);
    cluster.sandbox.write("root/desk", heap.finish());
    let known = cluster.sandbox.write("known.toml", "libraries = [\"acme.\"]");
    let culprit =
        |flags: &[&str]| cluster.query(&[&["root/desk"], flags].concat(), "select culprit from findings").rows();
    assert_eq!(culprit(&[]), ["acme.Store.rows"]);
    assert_eq!(culprit(&["--knowledge", known]), ["app.Desk.store"]);
    assert_eq!(culprit(&["--application", "app"]), ["app.Desk.store"]);
}

#[test]
fn what_cannot_be_shipped_is_refused_with_the_reason() {
    let cluster = cluster_with_dumps();
    let recursive =
        "with recursive up(r) as (select this from app.Item union select dominator(r) from up) select * from up";
    cluster.query(&["root"], recursive).assert_fails(1, "a recursive query cannot run on a cluster");
    cluster.query(&["root"], "copy classes to 'root/t.arrow'").assert_fails(1, "Arrow files");
    let deep = format!("select {}this{} from app.Item", "dominator(".repeat(55), ")".repeat(55));
    cluster.query(&["root"], &deep).assert_fails(1, "nested too deeply to run on a cluster");
    cluster.query(&["root"], "explain analyze select * from classes").assert_fails(1, "use EXPLAIN");
    cluster.query(&["root/d1", "--oql"], "select * from app.Item").assert_fails(1, "OQL does not run on a cluster");
    cluster.query(&["--demo"], "select 1").assert_fails(2, "files that its executors see");
    cluster.sandbox.query(&["root", "--cluster", "localhost"], "select 1").assert_fails(2, "df://HOST:PORT");
    let plan = cluster.query(&["root"], "explain select * from strings where snapshot < 'd4'").stdout;
    assert!(plan.contains("table=strings, snapshots=3"), "{plan}");
}
