//! What OQL has here beyond MAT's language.

use super::{expect, expect_of_member, run};
use crate::support::{DEMO, Sandbox};

#[test]
fn grouping_ordering_and_limits() {
    expect(&[
        (
            "SELECT toString(b.genre) AS genre, COUNT(*), max(b.id) AS last FROM Library$Book b \
             GROUP BY b.genre HAVING last > 396 ORDER BY last DESC LIMIT 2 OFFSET 1",
            "POETRY|100|398 HISTORY|100|397",
        ),
        (
            "SELECT count(DISTINCT toString(m.city)), avg(m.id), sum(m.id) / count(*) FROM Library$Member m",
            "4|49.5|49.5",
        ),
        ("SELECT m.id FROM Library$Member m ORDER BY m.age.value DESC, -m.id LIMIT 3", "99 49 98"),
        (
            "SELECT m.id IN (SELECT b.id + 90 FROM Library$Book b) AS x, count(*) FROM Library$Member m GROUP BY x ORDER BY x",
            "false|90 true|10",
        ),
    ]);
}

#[test]
fn sql_functions() {
    expect_of_member(&[
        ("size(m.loans)", "2"),
        ("read_object(m.visits)", "[0,0,0,0,0,0,0,7,0,0,0,0]"),
        (r#"split_part(to_string(m.name), "-", 2).length()"#, "1"),
        (r#"instance_of(m.loans, "java.util.AbstractList")"#, "true"),
        ("size(m) > 0", "false"),
    ]);
}

#[test]
fn the_plain_forms_of_jhat() {
    expect(&[
        ("select count(*) from Library$Member m where !(m.id == 3) && (m.id < 5 || m.id == 50)", "5"),
        ("select count(*) from [I a where a.@length == 12 && a[11] == 11", "1"),
        ("select count(*) from [Ljava.lang.String; a where toString(a[0]) == 'Lagos';", "1"),
    ]);
    expect_of_member(&[
        ("sizeof(m.visits) + rsizeof(m.visits)", "128"),
        ("objectid(m) == toHex(m.@objectAddress)", "true"),
        ("referrers(m.visits)[0] == m && m.visits IN referees(m)", "true"),
    ]);
}

#[test]
fn parameters_are_values() {
    let query = "SELECT m.id FROM $class m WHERE m.id >= $least AND toString(m.city) LIKE $city ORDER BY 1 LIMIT $n";
    let with_city = |city: &str| {
        let arguments = [DEMO, "--oql", "-v", "class=Library$Member", "-v", "least=90", "-v", "n=2", "-v", city];
        Sandbox::new().query(&arguments, query).rows()
    };
    assert_eq!(with_city("city=Li.*"), ["93", "97"]);
    assert!(with_city(r#"city=x" OR "a" = "a"#).is_empty());
}

#[test]
fn a_file_may_have_a_bom_crlf_comments_and_several_queries() {
    let sandbox = Sandbox::new();
    let script = "\u{feff}-- it's one\r\n--\r\nsElEcT /* ; */ c.BOOKS AS n\r\n\r\nFROM OBJECTS Library c;;\r\n\
                  SELECT c.MEMBERS AS \"a;b\" FROM OBJECTS Library c // the end";
    let outcome = sandbox.run(&[DEMO, "--format", "csv", "-f", sandbox.write("two.oql", script)]);
    assert_eq!(outcome.stdout.split_whitespace().collect::<Vec<_>>(), ["n", "400", "a;b", "100"], "{outcome:?}");
}

#[test]
fn explain_shows_that_filters_reach_the_scan() {
    let plan = run("EXPLAIN SELECT * FROM byte[] b WHERE b.@length > 4 * 1024").stdout;
    assert!(plan.contains("HeapScanExec") && !plan.contains("FilterExec"), "{plan}");
    let plan = run("explain SELECT classof(o).@name, count(*) FROM INSTANCEOF java.lang.Object o GROUP BY 1").stdout;
    assert!(plan.contains("class_totals"), "{plan}");
    let plan = run("EXPLAIN SELECT * FROM INSTANCEOF java.lang.Object ORDER BY @retainedHeapSize DESC LIMIT 3").stdout;
    assert!(plan.contains("lookups=3"), "{plan}");
}

#[test]
fn oql_given_as_sql_gets_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.query(&[DEMO], "SELECT s.@usedHeapSize FROM java.lang.String s").assert_fails(1, "--oql");
    assert!(!sandbox.query(&[DEMO], r#"select 'a@b', nope from "java.lang.String""#).stderr.contains("--oql"));
}
