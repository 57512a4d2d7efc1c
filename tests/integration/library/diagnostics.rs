//! Errors have a kind, a place and hints, and only the command words those as flags.

use futures::executor::block_on;
use oopsql::{ErrorKind, Hint, Query, QueryError};

use super::{chain, demo, open, session_on};
use crate::support::{DEMO, Sandbox};

#[test]
fn mistakes_have_a_kind_and_a_place_in_both_languages() {
    let session = demo();
    for (query, kind, place) in [
        (Query::sql("select 1,\n  (2 from classes"), ErrorKind::Syntax, (2, 6)),
        (Query::sql("select 1,\n  'open"), ErrorKind::Syntax, (2, 3)),
        (Query::sql("select 1,\n  nmae from classes"), ErrorKind::Invalid, (2, 3)),
        (Query::oql("SELECT *\nFROM java.lang.String WHERE )"), ErrorKind::Syntax, (2, 29)),
        (Query::oql("SELECT *\nFROM java.lang.Strnig"), ErrorKind::Invalid, (2, 6)),
    ] {
        let error = session.fetch(&query).unwrap_err();
        assert_eq!(error.kind(), kind, "{error}");
        assert_eq!(error.span().map(|span| (span.start.line, span.start.column)), Some(place), "{error}");
    }
}

#[test]
fn the_library_gives_hints_and_the_command_names_flags() {
    let (session, sandbox) = (demo(), Sandbox::new());
    let parameter = || Hint::GiveParameter("n".into());
    for (language, text, hint, words) in [
        ("--sql", "select $n", parameter(), "$n has no value: give it one with -v n=VALUE"),
        ("--oql", "SELECT $n FROM java.lang.String", parameter(), "| hint: give it one with -v n=VALUE"),
        ("--sql", "SELECT s.@objectId FROM INSTANCEOF java.util.Map s", Hint::ReadAsOql, "run it with --oql"),
        ("--sql", "select * from old.objects", Hint::NameSnapshot("old".into()), "command line, as old=FILE"),
    ] {
        let query = if language == "--sql" { Query::sql(text) } else { Query::oql(text) };
        let error = session.fetch(&query).unwrap_err();
        assert_eq!(error.hints(), [hint], "{error}");
        assert!(!["--", "-v", "command"].iter().any(|flag| error.to_string().contains(flag)), "{error}");
        sandbox.query(&[DEMO, language], text).assert_fails(1, words);
    }
}

#[test]
fn the_short_form_has_the_text() {
    let session = demo();
    let error = |text| block_on(session.sql(text)).unwrap_err();
    assert!(
        matches!(error("select 1; select 2"), QueryError::Syntax(text) if text == "expected exactly one statement")
    );
    assert!(matches!(error("select nmae from classes"), QueryError::Failed(text) if text.contains("did you mean")));
}

#[test]
fn a_file_that_shrinks_fails_the_query() {
    let sandbox = Sandbox::new();
    let session = session_on(&open(&sandbox, "dump", chain(5000)));
    std::fs::File::options().write(true).open(sandbox.path("dump")).unwrap().set_len(100).unwrap();
    let error = session.fetch(&Query::sql(r#"select sum(n) from "Node""#)).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Changed, "{error}");
}
