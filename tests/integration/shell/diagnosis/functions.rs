//! `all_paths`, `freed_by` and `native_size`

use super::{PANEL, Program, list_bytes, two_holders};
use crate::support::Sandbox;
use crate::support::builder::NULL;
use crate::support::builder::Value::{Int, Long, Ref};

#[test]
fn only_both_fields_free_the_panels() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", two_holders(20));
    let (list, lambdas) = (list_bytes(20), 20 * 16);
    assert_eq!(
        sandbox.rows(file, "select freed_by('Feed.targets'), freed_by('app.Theme.hooks'), freed_by('Feed.targets', 'Theme.hooks'), freed_by('Panel.points')"),
        [format!("{list}|{}|{}|{}", list + lambdas, 2 * list + lambdas + 20 * PANEL, 20 * 8016)]
    );
    sandbox.query(&[file], "select freed_by('Feed.target')").assert_fails(1, "app.Feed has no field target");
    sandbox.query(&[file], "select freed_by('Feed')").assert_fails(1, "must be literal text");
    sandbox.query(&[file, "b=a.hprof"], "select freed_by('Feed.targets')").assert_fails(1, "one snapshot");
}

#[test]
fn each_holder_has_a_path() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", two_holders(20));
    let paths = |object: &str| {
        let all = format!("select unnest(all_paths({object})) as p from \"app.Panel\"");
        sandbox.rows(file, &format!("select p['holder'], count(*), bool_and(p['path'] like 'class app.%app.Panel%') from ({all}) group by 1 order by 1"))
    };
    assert_eq!(paths("this"), ["app.Feed.targets|20|true", "app.Theme.hooks|20|true"]);
    assert_eq!(paths("points"), ["app.Panel.points|20|true"]);
}

#[test]
fn views_count_once_and_mapped_files_and_garbage_not_at_all() {
    let mut program = Program::new();
    let fields = [("address", Long(0)), ("capacity", Int(0)), ("att", NULL), ("fd", NULL)];
    let class = program.heap.class("java/nio/DirectByteBuffer", &fields);
    let descriptor = program.object("java/io/FileDescriptor", &[]);
    let mut buffer =
        |start, bytes, viewed, file| Ref(program.heap.instance(class, &[Long(start), Int(bytes), viewed, file]));
    let whole = buffer(0x10_0000, 5000, NULL, NULL);
    let buffers = [
        buffer(0x10_0000, 100, whole, NULL),
        buffer(0x10_0100, 100, whole, NULL),
        buffer(0x20_0000, 700, NULL, NULL),
        buffer(0x30_0000, 9000, NULL, descriptor),
    ];
    buffer(0x40_0000, 1, NULL, NULL);
    let list = program.list(&buffers);
    program.statics("app/Camera", &[("frames", list)]);
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", program.heap.finish());
    assert_eq!(sandbox.rows(file, "select native_size(static_field('Camera', 'frames'))"), ["5700"]);
    assert_eq!(
        sandbox
            .rows(file, "select capacity, native_size(this), all_paths(this) is null from DirectByteBuffer order by 1"),
        ["1||true", "100|0|false", "100|0|false", "700|700|false", "5000|5000|false", "9000|0|false"]
    );
}
