//! What OQL has here beyond MAT's language.

use super::{expect, expect_of_member, expect_refusals, run};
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
fn jhat_counts_for_each_row() {
    expect(&[
        ("select count(*) from Library$Receipt r where r.page.length == 4096", "1000"),
        ("select a.length from int[] a where a.length == 12 && a[11] == 11", "12"),
        ("select count(referrers(r.page)) from Library$Receipt r limit 3", "1 1 1"),
        ("select sum(count(m.loans[0:-1])), count(m.sponsor) from Library$Member m", "150|99"),
        ("select count(m.loans[0:-1]) as n, count(*) from Library$Member m group by n order by n", "1|50 2|50"),
        ("select m.id from Library$Member m where count(m.visits[m.id:-1]) == 11", "1"),
        ("select count(b) from byte[] b where b.length == 100000", "1"),
    ]);
    expect_of_member(&[
        ("classof(m).name", "Library$Member"),
        ("length(m.visits) + length(referrers(m.visits)) + size(m.visits[0:1])", "15"),
        ("count(m.visits[3:2])", "0"),
        ("m.name.toString().length", "8"),
    ]);
    expect_refusals(&[
        ("select count(r.page) from Library$Receipt r", "r.page is an array"),
        ("select max(m.visits[0:-1]) from Library$Member m", "is a list"),
        ("select count(referrers(m), 'it.id > 3') from Library$Member m", "is a list"),
        ("select contains(referrers(m), 'it.id > 3') from Library$Member m", "JavaScript"),
        ("select m.name.length from Library$Member m", "java.lang.String has no field length"),
    ]);
}

#[test]
fn a_pasted_address_is_its_object() {
    let [member, visits] = ["m", "m.visits"]
        .map(|item| run(&format!("SELECT {item} FROM Library$Member m WHERE m.id = 7")).rows().remove(0));
    let cases = [
        (format!("toString({member}.name)"), "member-7"),
        (format!("classof({member}).@name"), "Library$Member"),
        (format!("{visits}[7] + {visits}.@length + {visits}.getValueAt(7)"), "26"),
        (format!("retained_size({visits}) + sizeof({visits})"), "128"),
        (format!("dominatorof({visits}) = m AND {member} = m"), "true"),
        (format!("{member} IN inbounds({visits}) AND m IN ({visits}, {member})"), "true"),
        (format!("{member} IN (SELECT * FROM Library$Member)"), "true"),
    ];
    expect_of_member(&cases.each_ref().map(|(item, value)| (item.as_str(), *value)));
    expect(&[(&format!("SELECT retained_set_size({visits}) FROM OBJECTS Library"), "64")]);
    expect_refusals(&[("SELECT sizeof(0x18) FROM OBJECTS Library", "there is no object at 0x18")]);
}

#[test]
fn a_short_class_name_will_do_if_it_is_unique() {
    expect(&[
        ("SELECT count(*) FROM Receipt", "1000"),
        ("SELECT count(*) FROM INSTANCEOF Library.Item", "400"),
        (r#"SELECT count(*) FROM Library.Member m WHERE classof(m.loans).doesExtend("AbstractList")"#, "100"),
    ]);
    expect_refusals(&[("SELECT * FROM Node", "classes are named Node")]);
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
fn a_parameter_takes_the_type_of_what_it_is_compared_with() {
    let count = |value: &str, test: &str| {
        let query = format!("SELECT count(*) FROM Library$Member m WHERE {test}");
        Sandbox::new().query(&[DEMO, "--oql", "-v", &format!("x={value}")], &query).rows().remove(0)
    };
    assert_eq!(count("007", r#"m.id = $x AND "00" + m.id = $x AND m.id IN ($x)"#), "1");
    assert_eq!(count("7", "toString(m.id) = $x AND toString(m.id) LIKE $x AND toString(m.name).endsWith($x)"), "1");
    assert_eq!(count("27", "toString(m.age) = $x"), "2");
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
    let largest = "SELECT * FROM INSTANCEOF java.lang.Object ORDER BY @retainedHeapSize DESC LIMIT 3";
    let plan = run(&format!("EXPLAIN ANALYZE {largest}")).stdout;
    assert!(plan.contains("lookups=3"), "{plan}");
}

#[test]
fn oql_given_as_sql_gets_a_hint() {
    let sandbox = Sandbox::new();
    sandbox.query(&[DEMO], "SELECT s.@usedHeapSize FROM java.lang.String s").assert_fails(1, "--oql");
    assert!(!sandbox.query(&[DEMO], "select 'a@b', nope from java.lang.String").stderr.contains("--oql"));
}
