//! Values in each format.

use super::Values;
use crate::support::builder::{NULL, Value};
use crate::support::{DEMO, Sandbox};

fn mixed(sandbox: &Sandbox) -> (&'static str, String) {
    let mut values = Values::new();
    let array = values.heap.bytes(b"x");
    let items = [
        values.string("-1+1"),
        values.boxed(Value::Int(-5)),
        values.boxed(Value::Double(2.0)),
        values.boxed(Value::Boolean(true)),
        values.constant("Grade", "LOW"),
        Value::Ref(array),
        NULL,
    ];
    (values.into_cells(&items, sandbox), format!("{array:#x}"))
}

#[test]
fn json_has_each_cells_own_type() {
    let sandbox = Sandbox::new();
    let (heap, address) = mixed(&sandbox);
    let wanted = serde_json::json!(["-1+1", -5, 2.0, true, "LOW", address, null]);
    let json = |query| {
        serde_json::from_str::<serde_json::Value>(&sandbox.run(&[heap, "--format", "json", "-c", query]).stdout)
    };
    let rows = json("select item from Cell order by id").unwrap();
    assert_eq!(serde_json::Value::from_iter(rows.as_array().unwrap().iter().map(|row| row["item"].clone())), wanted);
    assert_eq!(json("select array_agg(item order by id) as items from Cell").unwrap()[0]["items"], wanted);
}

#[test]
fn csv_guards_text_but_not_numbers() {
    let sandbox = Sandbox::new();
    let (heap, address) = mixed(&sandbox);
    let (query, wanted) = ("select item from Cell order by id", ["'-1+1", "-5", "2.0", "true", "LOW", &address, ""]);
    assert_eq!(sandbox.run(&[heap, "--format", "csv", "-c", query]).rows(), wanted);
    sandbox.run(&[heap, "-c", &format!("copy ({query}) to 'out.csv'")]).assert_quiet();
    let copied = String::from_utf8(sandbox.read("out.csv")).unwrap();
    assert_eq!(copied.lines().skip(1).take(6).collect::<Vec<_>>(), wanted[..6]);
}

#[test]
fn a_table_says_what_other_objects_are() {
    let sandbox = Sandbox::new();
    let (heap, address) = mixed(&sandbox);
    let table = sandbox.run(&[heap, "-c", "select item from Cell order by id"]).stdout;
    let cells: Vec<&str> = table.lines().skip(2).take(7).map(str::trim).collect();
    assert_eq!(cells, ["-1+1", "-5", "2.0", "true", "LOW", &format!("{address} byte[]"), "NULL"]);
}

#[test]
fn parquet_has_plain_columns_where_the_values_allow() {
    let sandbox = Sandbox::new();
    let read = |file: &str, columns: &str| {
        sandbox.rows(
            DEMO,
            &format!("create external table t stored as parquet location '{file}'; select {columns} from t"),
        )
    };
    let query = "select name, age, sponsor, case when id = 1 then name else age end as mixed from Library.Member where id in (1, 2)";
    sandbox.run(&[DEMO, "-o", "o.parquet", "-c", query]).assert_quiet();
    sandbox.run(&[DEMO, "-c", &format!("copy ({query}) to 'copy.parquet'")]).assert_quiet();
    for file in ["o.parquet", "copy.parquet"] {
        let columns = "min(name), sum(age), arrow_typeof(min(sponsor)), arrow_typeof(min(mixed))";
        assert_eq!(read(file, columns), ["member-1|43|UInt64|UInt64"]);
    }
    sandbox.run(&[DEMO, "-o", "none.parquet", "-c", "select age from Library.Member where id < 0"]).assert_quiet();
    assert_eq!(read("none.parquet", "arrow_typeof(min(age))"), ["Int64"]);
}

#[test]
fn many_batches_keep_their_order() {
    let (sandbox, mut values) = (Sandbox::new(), Values::new());
    let items: Vec<Value> = (0..70_000).map(|number| values.boxed(Value::Int(number))).collect();
    let heap = values.into_cells(&items, &sandbox);
    let wanted: Vec<String> = (0..70_000).rev().map(|number: i32| number.to_string()).collect();
    let run = |query: &str| sandbox.query(&[heap, "--threads", "4"], query);
    assert!(run("select item from Cell order by item desc").rows() == wanted);
    assert!(run("select to_string(item) from Cell order by -id limit 60000 offset 5").rows() == wanted[5..60_005]);
    run("copy (select item from Cell order by -id) to 'out.csv'").assert_quiet();
    assert!(String::from_utf8(sandbox.read("out.csv")).unwrap().lines().skip(1).eq(&wanted));
    // Threads that share the last step may happen to finish in order.
    assert!(
        !run("explain select item from Cell order by -id")
            .stdout
            .contains("RoundRobinBatch(4), input_partitions=1, maintains_sort_order")
    );
}
