//! Tables as Parquet files.

use crate::support::{DEMO, Sandbox};

fn read_back(sandbox: &Sandbox, file: &str, query: &str) -> Vec<String> {
    sandbox.rows(DEMO, &format!("create external table t stored as parquet location '{file}'; {query}"))
}

#[test]
fn chosen_tables() {
    let sandbox = Sandbox::new();
    let dump = sandbox.write("dump", super::heap("x", 150_000));
    sandbox.run(&["export", dump, "out", "--tables", "objects,object_arrays"]).assert_quiet();
    assert_eq!(std::fs::read_dir(sandbox.path("out")).unwrap().count(), 2);
    let items = "select count(distinct address), sum(retained_size), arrow_typeof(max(dominator)) from t where class_name = 'app.Item'";
    assert_eq!(read_back(&sandbox, "out/objects.parquet", items), ["150000|3600000|UInt64"]);
    assert_eq!(read_back(&sandbox, "out/object_arrays.parquet", "select cardinality(elements) from t"), ["150000"]);
    sandbox.run(&["export", dump, "out", "--tables", "object"]).assert_fails(2, "object");
}

#[test]
fn all_that_a_snapshot_has() {
    let sandbox = Sandbox::new();
    sandbox.run(&["export", sandbox.write("dump", super::heap("x", 2)), "all"]).assert_quiet();
    assert_eq!(read_back(&sandbox, "all/strings.parquet", "select value from t"), ["x"]);
    assert!(sandbox.path("all/map_entries.parquet").exists() && !sandbox.path("all/methods.parquet").exists());

    sandbox.write("text", "// Version: 1\n0x00001000 [24] OBJ [I\n\t\n// EOF: 1,0(0)\n");
    assert_eq!(sandbox.run(&["export", "text", "some"]).code, Some(0));
    assert_eq!(read_back(&sandbox, "some/int_arrays.parquet", "select * from t"), ["4096|int[]||24"]);
    sandbox.run(&["export", "text", "some", "--tables", "fields"]).assert_fails(1, "does not record");
}
