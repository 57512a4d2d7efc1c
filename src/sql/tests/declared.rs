//! Every column and function declares the parts that it uses. In a test, a getter warns if it has to wait for one.

use super::*;
use crate::diagnostic::Diagnostic;
use crate::sql::functions::graph::AGGREGATES;
use crate::sql::functions::{self, Function, Parameter};
use crate::sql::tables::FIXED_TABLES;

/// Runs the query on a snapshot that has no part yet.
#[track_caller]
fn check(demo: &Demo, only_live: bool, query: Query) -> Result<Vec<String>, Diagnostic> {
    let monitor = Monitor::default();
    let outcome = run(&demo.session(only_live), &monitor, query);
    let warnings = monitor.take_warnings();
    assert!(!warnings.iter().any(|warning| warning.contains("not declared")), "{query:?}: {warnings:?}");
    outcome
}

#[track_caller]
fn check_sql(demo: &Demo, only_live: bool, sql: &str) {
    check(demo, only_live, Query::Sql(sql)).unwrap_or_else(|error| panic!("{sql}: {error}"));
}

#[test]
fn a_missed_declaration_is_noticed_and_does_no_harm() {
    let snapshot = Demo::cold().open(false);
    let (objects, lookup) = (snapshot.heap().object_count(), snapshot.heap().lookup().unwrap());
    assert_eq!(lookup.index_end() as u64, objects);
    assert!(snapshot.heap().monitor().take_warnings().concat().contains("AddressIndex is used, but not declared"));
}

#[test]
fn every_column_declares_its_parts() {
    let demo = Demo::indexed();
    let snapshots = Snapshots::single(demo.open(false));
    for table in FIXED_TABLES.iter().map(|fixed| fixed.open(&snapshots)).filter(|table| table.is_offered()) {
        let select = |column: &str| format!(r#"select "{column}" from {} limit 1"#, table.name);
        table.columns.iter().for_each(|column| check_sql(&demo, false, &select(&column.name)));
        check_sql(&demo, true, &select(&table.columns[0].name));
    }
    let book = address_of_one(&demo.session(false), "Library$Book");
    for sql in [
        r#"select * from "Library$Book""#,
        "select * from instances('Library.*')",
        "select class_name, count(*) from objects group by 1",
        "select address from objects order by retained_size desc limit 3",
        &format!("select class_name from objects where address_of(address) = {book}"),
    ] {
        check_sql(&demo, false, sql);
        check_sql(&demo, true, sql);
    }
}

/// `r` is a string, `b` an array of bytes, `a` one of objects, and `m` a map.
fn sample_arguments(function: &Function) -> Vec<String> {
    let special: &[&str] = match function.name {
        "field" => &["r, 'hash'"],
        "bytes" => &["b"],
        "find_bytes" => &["b, 'x'"],
        "map_get" => &["m, 1"],
        "freed_by" => &["'Library.receipts'"],
        "items" => &["a"],
        "instance_of" => &["r, 'java.lang.String'"],
        "static_field" => &["'Library', 'BOOKS'"],
        "require" => &["r, 'live'", "r, 'contents'"],
        "owner" | "root_path" | "path_to_root" | "path_signature" => &["r", "r, 'books'", "r, ''", "r, null"],
        _ => &[],
    };
    let usual = function.parameters[..function.parameters.len() - function.optional].iter().map(|of| match of {
        Parameter::Reference => "r",
        Parameter::Integer | Parameter::Any => "1",
        Parameter::Text | Parameter::Bytes | Parameter::Snapshot => "'Library'",
    });
    match special {
        [] => vec![usual.collect::<Vec<_>>().join(", ")],
        _ => special.iter().map(|&arguments| arguments.into()).collect(),
    }
}

#[test]
fn every_function_declares_its_parts() {
    let demo = Demo::indexed();
    let classes = ["java.lang.String", "byte[]", "java.lang.Object[]", "java.util.HashMap", "Library$Book"];
    let [string, bytes, array, map, book] = classes.map(|class| address_of_one(&demo.session(false), class));
    // No table is read, as its own parts could stand in for the function's.
    let objects = format!(
        "select object_at(r) r, object_at(b) b, object_at(a) a, object_at(m) m \
         from (values ({string}, {bytes}, {array}, {map})) t(r, b, a, m)"
    );
    let calls = functions::all().flat_map(|function| {
        sample_arguments(function).into_iter().map(|arguments| format!("{}({arguments})", function.name))
    });
    let mut failures = Vec::new();
    for call in calls {
        let sql = format!("select {call} from ({objects})");
        let failure = |only_live| Some(format!("{call}: {}", check(&demo, only_live, Query::Sql(&sql)).err()?));
        failures.extend([false, true].into_iter().filter_map(failure));
    }
    assert_eq!(failures, [""; 0]);
    for aggregate in AGGREGATES {
        let sql = format!("select {}(object_at(n)) from (values ({string}), ({book})) t(n)", aggregate.name);
        check_sql(&demo, false, &sql);
    }
    // The planner puts in functions that no query can name.
    for sql in [
        r#"select city, count(distinct name), min(name), max(length(name)) from "Library$Member" group by 1 order by 1"#,
        r#"select m.age + 1, m.sponsor.name, m.visits[1] from "Library$Member" m where m.age > 5"#,
        &format!("select retained_size({book:#x})"),
    ] {
        check_sql(&demo, false, sql);
    }
}

#[test]
fn every_attribute_and_function_of_oql_declares_its_parts() {
    let demo = Demo::indexed();
    let session = demo.session(false);
    let classes = ["Library$Book", "byte[]", "java.lang.Object[]"];
    let loader = "jdk.internal.loader.ClassLoaders$AppClassLoader";
    let class = rows(&session, "select address_of(address) from classes where name = 'Library$Book'");
    let mut subjects: Vec<u64> =
        classes.into_iter().chain([loader]).map(|class| address_of_one(&session, class)).collect();
    subjects.push(class[0].parse().unwrap());
    // MAT's numbers for objects are always refused.
    let attributes = oql::ATTRIBUTE_NAMES.iter().filter(|name| !name.ends_with("Id")).map(|name| format!("x.@{name}"));
    let functions =
        oql::FUNCTION_NAMES.iter().map(|&name| format!("{name}({})", if name == "toHex" { "1" } else { "x" }));
    let mut unanswered = Vec::new();
    for expression in attributes.chain(functions) {
        for population in [Population::All, Population::Live] {
            let is_answered = |subject: &u64| {
                let oql = format!("SELECT {expression} FROM OBJECTS {subject:#x} x");
                check(&demo, false, Query::Oql(&oql, population)).is_ok()
            };
            unanswered.extend((!subjects.iter().any(is_answered)).then(|| expression.clone()));
        }
    }
    assert_eq!(unanswered, [""; 0]);
    for oql in ["SELECT toString(s) FROM java.lang.String s", "SELECT b.@retainedHeapSize FROM Library$Book b"] {
        check(&demo, false, Query::Oql(oql, Population::All)).unwrap();
    }
}

#[test]
fn the_first_tier_answers_what_it_can() {
    let session = Demo::cold().session(false);
    for sql in [
        "select 1",
        "select count(*) from strings",
        "select retained_size, path_to_root(address) from objects where class_name = 'no.such.Class'",
        "select stable_name(name), format_bytes(total_shallow_size), address_of(address) from classes",
        "select class_name, sum(shallow_size) from objects where class_name = class_named('String') group by 1",
    ] {
        rows(&session, sql);
        assert!(!session.snapshots().main().heap().has_lookup(), "{sql}");
    }
}

#[test]
fn explain_leaves_the_cache_without_a_graph() {
    let book = address_of_one(&Demo::cold().session(false), "Library$Book");
    let demo = Demo::cold();
    let graph_files = || ["roots", "links", "liveness", "dominators"].map(|part| demo.files(part)).concat();
    for session in [demo.session(false), demo.session(true)] {
        rows(&session, &format!("create view held as select dominator({book:#x}) d"));
        for sql in [
            "select address from objects order by retained_size desc limit 3",
            "select count(*) from objects",
            "select * from held",
            "select address from objects where reachable(class_address)",
            &format!("select retained_size({book:#x}), path_to_root({book:#x})"),
            &format!("select retained_set_size(address) from objects where address = dominator({book:#x})"),
        ] {
            assert!(rows(&session, &format!("explain {sql}")).concat().contains("Exec"), "{sql}");
        }
        for oql in ["EXPLAIN SELECT * FROM java.lang.String", &format!("EXPLAIN SELECT * FROM OBJECTS {book:#x}")] {
            run(&session, &Monitor::default(), Query::Oql(oql, Population::Live)).unwrap();
        }
    }
    assert_eq!(graph_files(), [] as [PathBuf; 0]);
    rows(&demo.session(false), "explain analyze select max(retained_size) from objects");
    assert!(!graph_files().is_empty());
}
