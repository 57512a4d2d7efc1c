//! Where statements come from, what they are given, and how a run ends.

use std::io::{BufRead, BufReader};
use std::process::Stdio;

use crate::support::{DEMO, Sandbox};

#[test]
fn from_flags_files_and_standard_input() {
    let sandbox = Sandbox::new();
    let script = "\u{feff}-- first\r\n\r\nSELECT 'a;b' AS x;\r\n;\r\nselect 2 as y";
    let csv = [DEMO, "--format", "csv"];
    assert_eq!(sandbox.query(&[DEMO], script).stdout, "x\na;b\ny\n2\n");
    assert_eq!(sandbox.run(&[&csv[..], &["-f", sandbox.write("q.sql", script)]].concat()).stdout, "x\na;b\ny\n2\n");
    assert_eq!(sandbox.run_with_input(&csv, script.as_bytes()).stdout, "x\na;b\ny\n2\n");
    let old_mac = script.replace("\r\n", "\r");
    assert_eq!(sandbox.run_with_input(&csv, old_mac.as_bytes()).stdout, "x\na;b\ny\n2\n");
    sandbox.run(&[DEMO, "-f", sandbox.write("wide.sql", b"\xff\xfes\0")]).assert_fails(2, "UTF-8");
}

#[test]
fn a_script_stops_at_its_first_error() {
    let outcome = Sandbox::new().query(&[DEMO], "select 1 as x; selec 2; select 3");
    outcome.assert_fails(1, "selec");
    assert_eq!(outcome.stdout, "x\n1\n");
}

#[test]
fn parameters_are_values() {
    let sandbox = Sandbox::new();
    let with = |value: &str, query| sandbox.query(&[DEMO, "-v", &format!("Given={value}")], query).rows();
    assert_eq!(with("2", r#"select id + $Given from "Library$Book" order by 1 limit $Given"#), ["2", "3"]);
    assert_eq!(with("-1.5", "select 1 - $Given"), ["2.5"]);
    assert_eq!(with("true", "select not $Given"), ["false"]);
    assert_eq!(with("'007'", "select $Given"), ["007"]);
    assert_eq!(with("x' or '1' = '1", "select count(*) from strings where value = $Given"), ["0"]);
    let address = &sandbox.rows(DEMO, r#"select this from "Library$Book" where id = 9"#)[0];
    assert_eq!(with(address, r#"select id from "Library$Book" where this = $Given"#), ["9"]);
    sandbox.query(&[DEMO], "select $absent").assert_fails(1, "-v absent=");
}

#[test]
fn exit_codes() {
    let sandbox = Sandbox::new();
    sandbox.run(&["-c", "select 1"]).assert_fails(2, "name a snapshot");
    sandbox.run(&[DEMO, "--format", "xml"]).assert_fails(2, "xml");
    sandbox.run(&[DEMO, "--threads", "0"]).assert_fails(2, "--threads");
    sandbox.run(&["-"]).assert_fails(2, "-c");
    let gate = |query| sandbox.query(&[DEMO, "--fail-on-rows", "--threads", "1"], query);
    assert_eq!(gate("select 1 where false").code, Some(0));
    let met = gate("select 1 as x; select 2 as y where false");
    assert_eq!((met.code, met.stdout.as_str()), (Some(4), "x\n1\ny\n"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    for format in ["table", "csv", "json", "markdown", "arrow"] {
        let sandbox = Sandbox::new();
        let mut command = sandbox.command(&[DEMO, "--format", format, "-c", "select idx from array_elements"]);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).fill_buf().unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), &output.stderr[..]), (Some(0), &b""[..]), "{format}");
    }
}

#[test]
fn filters_and_limits_reach_the_scan() {
    let plan = |query: &str| Sandbox::new().query(&[DEMO], &format!("explain {query}")).stdout;
    assert!(
        plan("select class_name from objects where address in (0x10, 0x20)")
            .contains("columns=[class_name], lookups=2")
    );
    assert!(
        plan("select address from objects where class_name like 'Library$B%k' limit 3")
            .contains("classes=1, chunks=1, limit=3")
    );
    assert!(!plan("select address from int_arrays where length > 5").contains("FilterExec"));
    assert!(!plan("select count(*) from int_arrays").contains("HeapScanExec"));
    assert!(
        plan("select class_name, count(*), sum(shallow_size) from objects group by 1").contains("table=class_totals")
    );
}
