//! Languages, parameters, saved queries, values and streams.

use futures::executor::{block_on, block_on_stream};
use oopsql::arrow::datatypes::DataType;
use oopsql::{Address, ErrorKind, Query, SavedQueries, Values};

use super::{chain, demo, lines, open, rows, session_on};
use crate::support::Sandbox;

#[test]
fn parameters_are_values_and_never_text_to_parse() {
    let session = demo();
    let members = r#"select count(*) from "Library$Member" where "#;
    let count = |test: &str, query: fn(Query) -> Query| rows(&session, query(Query::sql(format!("{members}{test}"))));
    assert_eq!(count("id < $n", |query| query.parameter("n", 7)), ["7"]);
    assert_eq!(count("balance < $x", |query| query.parameter("$x", 0.6)), ["3"]);
    assert_eq!(count("active = $b", |query| query.parameter("b", false)), ["20"]);
    assert_eq!(count("city = $c", |query| query.parameter("c", "Lima")), ["25"]);
    assert_eq!(count("city = $c", |query| query.parameter("c", "' or ''='")), ["0"]);

    let address = rows(&session, Query::sql(r#"select address_of(this) from "Library$Book" where id = 12"#));
    let book = Address::new(address[0].parse().unwrap()).unwrap();
    let query = Query::sql(r#"select pageCount from "Library$Book" where this = $book"#).parameter("book", book);
    assert_eq!(rows(&session, query), ["112"]);
}

#[test]
fn oql_sees_garbage_only_when_asked() {
    let sandbox = Sandbox::new();
    let session = session_on(&open(&sandbox, "dump", chain(3)));
    let query = Query::oql("SELECT x.n FROM Node x WHERE x.n < $most").parameter("most", 0);
    assert_eq!(rows(&session, query.clone()), [""; 0]);
    assert_eq!(rows(&session, query.all_objects()), ["-1"]);
}

#[test]
fn values_come_in_the_form_that_was_chosen() {
    let session = demo();
    let query = Query::sql(r#"select name, age, sponsor, address_of(sponsor) from "Library$Member" where id = 3"#);
    let fetch = |query: Query| {
        let answer = session.fetch(&query).unwrap();
        assert!(answer.batches.iter().all(|batch| batch.schema() == answer.schema));
        let types = Vec::from_iter(answer.schema.fields().iter().map(|field| field.data_type().clone()));
        (types, Vec::from_iter(lines(&answer)[0].split('|').map(String::from)))
    };
    let (types, cells) = fetch(query.clone());
    let address: u64 = cells[3].parse().unwrap();
    assert_eq!(types[..3], [const { DataType::FixedSizeBinary(10) }; 3]);
    assert_eq!(cells[2], format!("0000{address:016x}"));

    let (types, cells) = fetch(query.clone().values(Values::Columns));
    assert!(types[1].is_signed_integer() && types[2] == DataType::UInt64, "{types:?}");
    assert_eq!(cells[..3], ["member-3", "23", &address.to_string()]);
    assert_eq!(fetch(query.values(Values::Text)).1[..3], ["member-3", "23", &format!("{address:#x}")]);
}

#[test]
fn saved_queries_take_defaults_and_refuse_unknown_parameters() {
    let (session, sandbox) = (demo(), Sandbox::new());
    let histogram = Query::saved("histogram").unwrap();
    assert!(rows(&session, histogram.clone().parameter("pattern", "Receipt"))[0].starts_with("Library$Receipt|1000|"));
    assert!(session.fetch(&histogram.parameter("limt", 1)).unwrap_err().message().contains("no parameter limt"));
    assert!(Query::saved("histgram").unwrap_err().message().contains("did you mean histogram"));

    let own = "-- Thin books.\n-- @param most=103\ncreate or replace view b as select * from \"Library$Book\";\n\
               select count(*) from b where pageCount < $most";
    sandbox.write("own/thin.sql", own);
    sandbox.write("own/two.sql", "select 1; select 2");
    sandbox.write("own/binary.sql", b"\xff");
    let mut saved = SavedQueries::built_in();
    assert_eq!(saved.add_directory(sandbox.path("own")).unwrap().len(), 1);
    assert!(saved.list().any(|entry| entry == ("thin", "Thin books.")));
    assert_eq!(rows(&session, saved.get("thin").unwrap()), ["3"]);
    assert_eq!(rows(&session, saved.get("thin").unwrap().parameter("most", 110)), ["10"]);
    assert_eq!(session.fetch(&saved.get("two").unwrap()).unwrap_err().kind(), ErrorKind::Invalid);
}

#[test]
fn a_stream_needs_no_runtime_and_outlives_its_session() {
    let rows = block_on(demo().stream(&Query::sql("select * from range(100000)"))).unwrap();
    let sizes = Vec::from_iter(block_on_stream(rows).map(|batch| batch.unwrap().num_rows()));
    assert!(sizes.len() > 1 && sizes.iter().sum::<usize>() == 100_000, "{sizes:?}");
}

#[test]
fn a_stream_gives_the_rows_before_an_error_and_then_ends() {
    let session = demo();
    session.fetch(&Query::sql("set datafusion.execution.target_partitions = 1")).unwrap();
    let rows = block_on(session.stream(&Query::sql("select 1 / (value - 50000) from range(100000)"))).unwrap();
    let items = Vec::from_iter(block_on_stream(rows));
    let (last, before) = items.split_last().unwrap();
    assert!(!before.is_empty() && before.iter().all(Result::is_ok));
    assert_eq!(last.as_ref().unwrap_err().kind(), ErrorKind::Failed);
}
