//! Several snapshots at once, their differences, and Parquet exports.

mod export;
#[cfg(feature = "jvm-tests")]
mod jvms;

use crate::support::Sandbox;
use crate::support::builder::Value::{Int, Ref};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL};

/// `App.items` holds `count` items, which all have the name `label`. Each heap has the same addresses.
/// Beside itself and the items, the array retains 96 bytes: the name, and three class objects.
pub fn heap(label: &str, count: i32) -> Vec<u8> {
    let mut heap = HeapBuilder::new();
    let name = heap.string(label);
    let class = heap.class("app/Item", &[("n", Int(0)), ("name", NULL)]);
    let items: Vec<_> = (0..count).map(|n| Ref(heap.instance(class, &[Int(n), Ref(name)]))).collect();
    let array = heap.array(&items);
    let lambda = heap.class(&format!("app/App$$Lambda${count}+0x00007f00{count:08x}"), &[]);
    let callback = heap.instance(lambda, &[]);
    let statics = [("items", Ref(array)), ("count", Int(count)), ("callback", Ref(callback))];
    let app = heap.define("app/App", ClassSpec { statics: &statics, ..ClassSpec::default() });
    heap.heap_record(0x05, &[Ref(app)]);
    heap.finish()
}

fn pair() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("a", heap("old", 2));
    sandbox.write("b", heap("new", 30));
    sandbox
}

#[test]
fn each_reference_is_read_in_its_own_heap() {
    let sandbox = pair();
    let rows = |query| sandbox.query(&["before=a", "After=b"], query).assert_quiet().rows();
    assert_eq!(
        rows(
            r#"select to_string(x.name), to_string(y.name), x.this = y.this, address_of(x.this) = address_of(y.this), y.name.coder
               from before."app.Item" x join after.instanceof."app.Item" y using (n) where x.n = 0"#
        ),
        ["old|new|false|true|0"]
    );
    assert_eq!(rows("select snapshot, count(*) from app.Item group by 1 order by 1"), ["After|30", "before|2"]);
    assert_eq!(
        rows("select to_string(name), retained_size(dominator(this)) from app.Item where n = 1 order by snapshot"),
        ["new|952", "old|168"]
    );
    assert_eq!(rows("select max(before.strings.value) from before.strings"), ["old"]);
    assert_eq!(
        rows("select static_field('app.App', 'count', 'After'), size(static_field('app.App', 'items', 'before'))"),
        ["30|2"]
    );
    assert_eq!(
        rows("select snapshot, static_field('app.App', 'count', snapshot) from snapshot_info order by 2"),
        ["before|2", "After|30"]
    );
    sandbox.query(&["a", "b"], "select object_at(0x10)").assert_fails(1, "several snapshots");
    sandbox.query(&["a", "b"], "select * from before.objects").assert_fails(1, "before=FILE");
    sandbox.query(&["x=a", "x=b"], "select 1").assert_fails(2, "two snapshots are named x");
    sandbox.query(&["a", "b", "--oql"], "select * from app.Item").assert_fails(1, "one snapshot");
}

#[test]
fn formats_mix() {
    let sandbox = pair();
    sandbox.write("text", "// Version: 1\n0x00001000 [24] OBJ app/Item\n\t\n// EOF: 1,0(0)\n");
    let counts =
        sandbox.query(&["a", "text"], "select snapshot, count(*) from instances('Item') group by 1 order by 1");
    assert_eq!(counts.assert_quiet().rows(), ["a|2", "text|1"]);
    sandbox.query(&["a", "text"], "select sum(n) from app.Item").assert_fails(1, "does not record field names");
}

#[test]
fn directories_and_globs() {
    let sandbox = Sandbox::new();
    for pod in 1..=20 {
        sandbox.write(&format!("pods/{pod:02}.hprof"), heap(&format!("pod-{pod}"), pod));
    }
    sandbox.write("pods/javacore.1.txt", "beside a dump");
    let total = "select count(distinct snapshot), sum(instance_count) from classes where name = 'app.Item'";
    assert_eq!(sandbox.query(&["pods"], total).assert_quiet().rows(), ["20|210"]);
    assert_eq!(sandbox.rows("pods/0*.hprof", total), ["9|45"]);
    assert_eq!(sandbox.rows("pods/01*", total), ["1|1"]);
    // Most of these have been closed again by the time their text is asked for.
    let late = "select count(distinct to_string(name)) from (select max(name) as name from app.Item group by snapshot)";
    assert_eq!(sandbox.rows("pods", late), ["20"]);
    sandbox.write("other/01.hprof", heap("x", 1));
    let names = sandbox.query(&["pods/01.hprof", "other"], "select snapshot from snapshot_info order by 1");
    assert_eq!(names.rows(), ["other/01.hprof", "pods/01.hprof"]);
    sandbox.query(&["none/*"], total).assert_fails(2, "no file");
}

#[test]
fn an_unreadable_file_is_named_skipped_or_never_opened() {
    let sandbox = pair();
    sandbox.write("bad", "<html>");
    let whole = heap("cut", 3);
    sandbox.write("cut", &whole[..whole.len() - 9]);
    let count = "select count(*) from objects where class_name = 'app.Item'";
    for files in [["a", "bad", "b"], ["bad", "a", "b"]] {
        sandbox.query(&files, count).assert_fails(3, "bad: not a heap snapshot");
        assert_eq!(
            sandbox.query(&[&files[..], &["--skip-unreadable"]].concat(), count).assert_warns("skipped bad").rows(),
            ["32"]
        );
    }
    assert_eq!(
        sandbox.query(&["a", "bad", "b"], &format!("{count} and snapshot <> 'bad'")).assert_quiet().rows(),
        ["32"]
    );
    assert_eq!(sandbox.query(&["a", "cut"], count).assert_warns("cut: the dump is unfinished").rows(), ["5"]);
}

#[test]
fn growth_ignores_generated_names() {
    let sandbox = pair();
    let diff = |flags: &[&str]| sandbox.run(&[&["diff", "--format", "csv"], flags].concat());
    // 28 more items of 24 bytes, and an array that went from 24 bytes to 136.
    assert_eq!(diff(&["a", "b"]).rows(), ["app.App.items|app.Item|28|784|952"]);
    assert_eq!(diff(&["a", "b", "--by", "class"]).rows(), ["app.Item|28|672|720", "java.lang.Object[]|0|112|136"]);
    assert_eq!(diff(&["a", "b", "--fail-on-rows"]).code, Some(4));
    for by in ["holder", "class", "collection"] {
        assert_eq!(diff(&["b", "b", "--by", by]).rows(), [""; 0]);
    }
    let report = sandbox.run(&["report", "b", "--baseline", "a", "--format", "markdown"]).stdout;
    assert!(report.split("Growth by class").next().unwrap().contains("app.App.items"), "{report}");
}

#[test]
fn the_trend_over_a_series() {
    let sandbox = Sandbox::new();
    for (step, count) in [(1, 2), (2, 3), (3, 3), (4, 4)] {
        sandbox.write(&format!("series/{step}"), heap("x", count));
    }
    let trend = sandbox.run(&["series", "--run", "trend", "--format", "csv"]);
    assert_eq!(trend.rows(), ["app.Item|2|3|48|96", "java.lang.Object[]|1|3|8|32"]);
}

#[test]
#[cfg(not(feature = "cluster"))]
fn a_build_without_clusters_says_so() {
    let sandbox = pair();
    sandbox.query(&["a", "--cluster", "df://127.0.0.1:1"], "select 1").assert_fails(2, "--features cluster");
    sandbox.run(&["scheduler", "--port", "0"]).assert_fails(2, "--features cluster");
}
