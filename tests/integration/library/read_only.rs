//! A read-only session touches no file that a query names.

use oopsql::{ErrorKind, Query, Session, SessionOptions};

use super::{chain, open, rows, session_on};
use crate::support::Sandbox;

#[test]
fn it_refuses_what_another_session_does() {
    let sandbox = Sandbox::new();
    let snapshot = open(&sandbox, "dump", chain(3));
    let (input, output) = (sandbox.path(sandbox.write("in.csv", "word\nsecret\n")), sandbox.path("new/out.csv"));
    let (input, output) = (input.display(), output.display());
    let statements = [
        format!("copy (select 1) to '{output}'"),
        format!("copy classes to '{output}' stored as parquet"),
        format!("explain analyze copy (select 1) to '{output}'"),
        format!("create external table t stored as csv location '{input}'"),
        format!("explain create external table u stored as csv location '{input}'"),
        "set datafusion.execution.batch_size = 7".into(),
        "reset datafusion.execution.batch_size".into(),
    ];
    let read_only = Session::with_options(&snapshot, SessionOptions::default().read_only()).unwrap();
    for statement in &statements {
        assert_eq!(read_only.fetch(&Query::sql(statement)).unwrap_err().kind(), ErrorKind::ReadOnly, "{statement}");
    }
    for statement in [
        format!("select * from '{input}'"),
        format!("describe '{input}'"),
        format!("select * from \"file://{input}\""),
        format!("prepare p as copy (select 1) to '{output}'"),
        format!("create table c as select * from '{input}'"),
        "prepare s as set datafusion.execution.batch_size = 7".into(),
    ] {
        let error = read_only.fetch(&Query::sql(&statement)).unwrap_err();
        assert!(!error.to_string().contains("secret"), "{statement}: {error}");
    }
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 2);

    read_only.fetch(&Query::sql(r#"create view v as select max(n) from "Node""#)).unwrap();
    assert_eq!(rows(&read_only, Query::sql("select * from v")), ["2"]);

    let full = session_on(&snapshot);
    statements.iter().for_each(|statement| drop(full.fetch(&Query::sql(statement)).unwrap()));
    assert_eq!(rows(&full, Query::sql("select * from t")), ["secret"]);
    assert!(sandbox.path("new/out.csv").exists());
}
