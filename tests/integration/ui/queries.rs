//! What a query gives, and when it stops.

use std::io::Write;
use std::net::TcpStream;

use serde_json::json;

use super::{Server, eventually};
use crate::support::builder::{HeapBuilder, NULL, Value};
use crate::support::{DEMO, Sandbox};

/// The dump, and the address of the last of so many notes. Each has the text `0x10`, which looks like an address.
fn notes(count: usize) -> (Vec<u8>, String) {
    let mut heap = HeapBuilder::new();
    let class = heap.class("Note", &[("text", NULL), ("id", Value::Long(0))]);
    let text = heap.string("0x10");
    let notes = Vec::from_iter((0..count).map(|_| heap.instance(class, &[Value::Ref(text), Value::Long(i64::MAX)])));
    notes.iter().for_each(|&note| heap.root(note));
    (heap.finish(), format!("{:#x}", notes[count - 1]))
}

#[test]
fn a_result_has_columns_rows_and_warnings() {
    let (sandbox, (dump, note)) = (Sandbox::new(), notes(1));
    let server = Server::start(&sandbox, &[sandbox.write("dump", dump)]);
    let sql = r#"select this, n.text, id, null as nothing, [1.5] as items from "Note" n"#;
    let result = server.query(sql).json(200);
    assert_eq!(result["columns"], json!(["this", "text", "id", "nothing", "items"]));
    assert_eq!(result["rows"], json!([[note, "0x10", i64::MAX, null, [1.5]]]));
    assert!(result["warnings"].is_array());

    let link = json!({ "$address": note, "class": "Note" });
    let rows = &server.post("/api/rows", json!({ "sql": sql })).json(200)["rows"];
    assert_eq!(*rows, json!([[link, "0x10", { "$integer": i64::MAX.to_string() }, null, [1.5]]]));

    let oql = json!({ "sql": "select toString(n.text) from Note n where n.id > $least", "oql": true, "parameters": { "least": 7 } });
    assert_eq!(server.post("/api/query", oql).json(200)["rows"], json!([["0x10"]]));
    let csv = server.post("/api/download", json!({ "sql": "select '=1' as formula", "format": "csv" }));
    assert_eq!(csv.text(), "formula\n'=1\n");
}

#[test]
fn a_failed_query_is_400_with_its_diagnostic() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[DEMO]);
    let error = &server.query("select name,\n  nome from classes").json(400)["error"];
    assert!(error["message"].as_str().unwrap().contains("nome"), "{error}");
    assert_eq!(error["span"]["start"], json!({ "line": 2, "column": 3 }));
    assert_eq!(server.query("").json(400)["error"]["kind"], "Syntax");
    assert!(server.post("/api/query", json!({})).json(400)["error"]["message"].as_str().unwrap().contains("sql"));
}

#[test]
fn a_request_chooses_among_several_snapshots() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[sandbox.write("two", notes(2).0), sandbox.write("five", notes(5).0)]);
    let rows = |request| server.post("/api/query", request).json(200)["rows"].clone();
    let count = r#"select count(*) from "Note""#;
    assert_eq!(rows(json!({ "sql": count })), json!([[7]]));
    assert_eq!(rows(json!({ "sql": count, "snapshot": "five" })), json!([[5]]));
    let before = r#"select count(*) from before."Note""#;
    assert_eq!(rows(json!({ "sql": before, "snapshot": "five", "baseline": "two", "compare": true })), json!([[2]]));
    let link = server.post("/api/rows", json!({ "sql": r#"select max(this) from five."Note""# })).json(200);
    assert_eq!(link["rows"], json!([[{ "$address": notes(5).1, "class": "Note", "snapshot": "five" }]]));
}

#[test]
fn closing_the_connection_cancels_the_query() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[DEMO]);
    let running = || server.post("/api/status", json!({})).json(200)["queries"].clone();
    let body = json!({ "sql": "select max(value % 7) from range(1000000000000000)" }).to_string();
    let head = format!("Host: {}\r\nAuthorization: {}\r\nContent-Length: {}", server.host, server.bearer(), body.len());
    let mut connection = TcpStream::connect(&server.host).unwrap();
    write!(connection, "POST /api/query HTTP/1.1\r\n{head}\r\n\r\n{body}").unwrap();
    eventually("the query runs", || running() == 1);
    drop(connection);
    eventually("the query stops", || running() == 0);
    assert_eq!(server.query("select count(*) from Book").json(200)["rows"], json!([[400]]));
}
