//! `oopsql export` to an HPROF file.

use crate::support::{DEMO, Sandbox};

const SHAPE: [&str; 5] = [
    "select address, class_name, length, shallow_size, retained_size, dominator from objects order by address_of(address)",
    "select source, target, kind, name, idx from refs order by address_of(source), address_of(target), 3, 4, 5",
    "select * from stack_frames order by address_of(thread), depth",
    "select * from gc_roots order by address_of(address), kind, address_of(thread), frame_depth",
    "select * from class_fields order by address_of(class_address), name",
];

fn export(sandbox: &Sandbox, flags: &[&str]) {
    assert_eq!(sandbox.run(&[&["export", DEMO, "out.hprof"], flags].concat()).assert_quiet().code, Some(0));
}

#[track_caller]
fn assert_same(sandbox: &Sandbox, queries: &[&str]) {
    for query in queries {
        assert!(sandbox.query(&["out.hprof"], query).assert_quiet().rows() == sandbox.rows(DEMO, query), "{query}");
    }
}

#[test]
fn an_export_holds_the_same_heap() {
    let sandbox = Sandbox::new();
    export(&sandbox, &[]);
    assert_same(&sandbox, &SHAPE);
    assert_same(
        &sandbox,
        &[
            "select * from fields order by address_of(address), declared_in, name",
            "select * from static_fields order by address_of(class_address), name",
            "select type, sum(long_value % 1000 * idx), max(double_value) from array_elements group by 1 order by 1",
            "select value from strings order by address_of(address)",
        ],
    );
}

#[test]
fn a_live_export_leaves_garbage_out() {
    let sandbox = Sandbox::new();
    export(&sandbox, &["--live"]);
    let count = "select count(*) from objects where kind <> 'class'";
    assert_eq!(sandbox.rows("out.hprof", count), sandbox.query(&[DEMO, "--live"], count).rows());
}

#[test]
fn an_export_never_replaces_a_snapshot() {
    let sandbox = Sandbox::new();
    export(&sandbox, &[]);
    let before = sandbox.read("out.hprof");
    sandbox.run(&["export", "out.hprof", "out.hprof", "--redact"]).assert_fails(1, "snapshot");
    assert!(sandbox.read("out.hprof") == before);
    sandbox.run(&["export", DEMO, "tables", "--redact"]).assert_fails(2, "--redact");
    sandbox.run(&["export", DEMO, "other.hprof", "--tables", "classes"]).assert_fails(2, "--tables");
}
