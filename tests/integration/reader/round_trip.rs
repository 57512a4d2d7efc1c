//! What `tests/java/Kinds.java` sees in its own objects, against what is read from its heap.

use std::collections::HashMap;

use regex::Regex;
use serde_json::Value;

use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm, jar};

pub(super) const HEAP: &str = "kinds.hprof";

/// Java cannot tell addresses, and `serde_json` refuses lone surrogates, so those stay as they are written.
fn parse_lines(lines: &str) -> Vec<Value> {
    let lines = Regex::new(r#""0x[0-9a-f]+""#).unwrap().replace_all(lines, "0");
    let lines = Regex::new(r"\\u(d[89a-f]..)").unwrap().replace_all(&lines, "<$1>");
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The members in order, since `==` on JSON objects ignores it.
fn members(json: &Value, is_ordered: bool) -> Vec<(Option<&String>, &Value)> {
    let mut members: Vec<_> = match json {
        Value::Array(elements) => elements.iter().map(|element| (None, element)).collect(),
        Value::Object(object) => object.iter().map(|(name, value)| (Some(name), value)).collect(),
        _ => vec![(None, json)],
    };
    if !is_ordered {
        members.sort_by_cached_key(|member| format!("{member:?}"));
    }
    members
}

fn agrees(expected: &Value, json: &Value, row: &[String]) -> bool {
    let [name, _, size, text, utf8, rows] = row else { panic!("{row:?}") };
    let is_ordered = !name.ends_with("in any order");
    expected.as_object().unwrap().iter().all(|(aspect, wanted)| match aspect.as_str() {
        "name" => true,
        "json" => wanted.is_array() == json.is_array() && members(wanted, is_ordered) == members(json, is_ordered),
        "class" => *wanted == json["$class"] && rows == "0",
        "size" => {
            wanted.as_u64() == size.parse().ok()
                && (name.contains(" [") || *rows == wanted.as_u64().unwrap_or(0).to_string())
        }
        "text" => wanted == text,
        "utf8" => wanted == utf8,
        _ => panic!("{aspect}"),
    })
}

pub(super) fn check_cases(sandbox: &Sandbox) {
    let query = r#"
        with items as (select map holder from map_entries union all select collection from collection_elements),
             counts as (select holder, count(*) n from items group by 1)
        select to_string(c.name), read_object(c.value), size(c.value), to_string(c.value) as text,
               to_string(c.value, 'utf-8'), coalesce(n, 0)
        from "Kinds$Case" c left join counts on address_of(holder) = address_of(c.value)"#;
    let rows = sandbox.query(&[HEAP], query).assert_quiet().cells();
    let jsons = parse_lines(&rows.iter().map(|row| row[1].as_str()).collect::<Vec<_>>().join("\n"));
    let found: HashMap<&str, _> = rows.iter().zip(&jsons).map(|(row, json)| (row[0].as_str(), (json, row))).collect();
    let expected = parse_lines(&String::from_utf8(sandbox.read("expected.jsonl")).unwrap());
    assert!(expected.len() > 500 && expected.len() == found.len());
    let difference = |expected: &Value| {
        let (json, row) = found[expected["name"].as_str().unwrap()];
        (!agrees(expected, json, row)).then(|| format!("{:.500}\n{:.500}", expected.to_string(), row.join(" | ")))
    };
    let differences: Vec<String> = expected.iter().filter_map(difference).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n\n"));
}

fn round_trip(jdk: Jdk) {
    let sandbox = Sandbox::new();
    Jvm::start(jdk, jdk.java(&sandbox, &[], "Kinds").arg(jar("guava"))).dump(&sandbox.path(HEAP));
    check_cases(&sandbox);

    let one = |query: &str| sandbox.rows(HEAP, query).concat();
    assert_eq!(one("select static_field('Kinds', 'resizing').nextTable is not null"), "true");
    assert_eq!(one("select read_object(static_field('Kinds', 'weak'))"), r#"[{"key":null,"value":"orphan"}]"#);
    let local = "to_string(map_get(t.address.threadLocals, static_field('Kinds', 'local')))";
    assert_eq!(one(&format!("select {local} from threads t where name = 'main'")), "mine");
    let inherited = "select to_string(map_get(value, 'inherited')), to_string(map_get(value, 'overridden'))";
    assert_eq!(one(&format!("{inherited} from \"Kinds$Case\" where name like '%defaults%'")), "old|new");
    let version = one("select java_version from snapshot_info");
    assert!(version.trim_start_matches("1.").starts_with(&jdk.0.to_string()), "{version}");
}

#[test]
fn java_8() {
    round_trip(Jdk(8));
}

#[test]
fn java_11() {
    round_trip(Jdk(11));
}

#[test]
fn java_17() {
    round_trip(Jdk(17));
}

#[test]
fn java_21() {
    round_trip(Jdk(21));
}

#[test]
fn java_25() {
    round_trip(Jdk(25));
}
