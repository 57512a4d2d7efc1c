//! Each result format, and text that must stay text.

use std::fs::File;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::UInt64Type;
use datafusion::arrow::ipc::reader::FileReader;
use datafusion::parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use crate::support::{DEMO, Sandbox};

const ROW: &str =
    "select object_at(0x10) as r, [object_at(0x20), object_at(null)] as rs, -1 as n, 'a,\"b\"|' as t, null as z";

fn output(flags: &[&str], query: &str) -> String {
    let outcome = Sandbox::new().run(&[&[DEMO, "-c", query, "--format"], flags].concat());
    outcome.assert_quiet();
    outcome.stdout
}

#[test]
fn text_formats() {
    assert_eq!(output(&["csv"], ROW), "r,rs,n,t,z\n0x10,\"[0x20, NULL]\",-1,\"a,\"\"b\"\"|\",\n");
    assert_eq!(output(&["tsv"], ROW), "r\trs\tn\tt\tz\n0x10\t[0x20, NULL]\t-1\t\"a,\"\"b\"\"|\"\t\n");
    let object = r#"{"r":"0x10","rs":["0x20",null],"n":-1,"t":"a,\"b\"|","z":null}"#;
    assert_eq!(output(&["jsonl"], ROW), format!("{object}\n"));
    assert_eq!(output(&["json"], ROW), format!("[\n{object}\n]\n"));
    assert_eq!(output(&["json"], "select 1 where false"), "[]\n");
    assert_eq!(output(&["jsonl"], "select cast('NaN' as double) as a, 0.5 as b"), "{\"a\":\"NaN\",\"b\":0.5}\n");
    assert_eq!(output(&["markdown"], "select 1 as n, '<b>|' as t"), "| n | t |\n| --: | --- |\n| 1 | \\<b\\>\\| |\n\n");
}

#[test]
fn a_table_says_what_references_point_to() {
    let table = output(
        &["table"],
        r#"select b.title, b.genre, b.borrower.age, b.borrower, repeat('x', 500) from "Library$Book" b where id = 1"#,
    );
    for part in ["\nVolume 1 ", " HISTORY ", " 21 ", " Library$Member ", &"x".repeat(500), "(1 row)"] {
        assert!(table.contains(part), "{part} in {table}");
    }
}

#[test]
fn text_stays_text_unless_raw() {
    const FORMULAS: &str = "select '=1+1' as \"@a\", ' -x' as b, -1 as c";
    assert_eq!(output(&["csv"], FORMULAS), "'@a,b,c\n'=1+1,' -x,-1\n");
    assert_eq!(output(&["csv", "--raw"], FORMULAS), "@a,b,c\n=1+1, -x,-1\n");
    const CONTROLS: &str = "select chr(27) || '[2J' || chr(10) || chr(155) as t";
    assert!(output(&["table"], CONTROLS).contains(r"\u{1b}[2J\n\u{9b}"));
    assert!(output(&["table", "--raw"], CONTROLS).contains("\x1b[2J\n"));
}

#[test]
fn columnar_files_hold_addresses() {
    let sandbox = Sandbox::new();
    for file in ["out.parquet", "out.arrow"] {
        sandbox.run(&[DEMO, "-c", ROW, "-o", file]).assert_quiet();
        sandbox.run(&[DEMO, "-c", &format!("copy ({ROW}) to 'copy-{file}'")]).assert_quiet();
        for file in [file, &format!("copy-{file}")] {
            let opened = File::open(sandbox.path(file)).unwrap();
            let batch: RecordBatch = match file.ends_with("parquet") {
                true => ParquetRecordBatchReader::try_new(opened, 10).unwrap().next().unwrap().unwrap(),
                false => FileReader::try_new(opened, None).unwrap().next().unwrap().unwrap(),
            };
            assert_eq!(batch.column(0).as_primitive::<UInt64Type>().value(0), 0x10);
            assert_eq!(batch.column(1).as_list::<i32>().values().as_primitive::<UInt64Type>().value(0), 0x20);
        }
    }
}

#[test]
fn binary_is_one_value() {
    assert_eq!(output(&["binary"], "select x'410a42'"), "A\nB");
    for query in ["select 1", "select 'a', 'b'", "select value from strings", "select 'a' where false"] {
        Sandbox::new().run(&[DEMO, "--format", "binary", "-c", query]).assert_fails(1, "one row of one column");
    }
}
