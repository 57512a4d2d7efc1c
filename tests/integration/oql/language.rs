//! MAT's own language.

use super::{MODEL, expect, expect_of_member, run};

#[test]
fn from_takes_names_patterns_addresses_and_subqueries() {
    let class = run("SELECT * FROM OBJECTS Library$Item").rows().remove(0);
    let member = run("SELECT * FROM Library$Member WHERE id = 7").rows().remove(0);
    expect(&[
        ("SELECT count(*) FROM Library$Item", "0"),
        ("select count(*) from instanceof Library$Item", "400"),
        (r#"SELECT count(*) FROM "Library$(Book|Member)""#, "500"),
        (r#"SELECT count(*) FROM INSTANCEOF "Library$(Item|Book)""#, "400"),
        (&format!("SELECT count(*) FROM INSTANCEOF {class}"), "400"),
        (&format!("SELECT toString(name) FROM OBJECTS {member}"), "member-7"),
        ("SELECT @name FROM OBJECTS INSTANCEOF Library$Item ORDER BY 1", "Library$Book Library$Item"),
        ("SELECT count(*) FROM (SELECT * FROM OBJECTS Library$Member)", "100"),
        ("SELECT count(*) FROM INSTANCEOF (SELECT * FROM OBJECTS INSTANCEOF Library$Item)", "800"),
        ("SELECT r.n FROM OBJECTS (SELECT m.id * 2 AS n FROM Library$Member m) r WHERE r.n > 196", "198"),
    ]);
    run(&format!("SELECT * FROM {member}")).assert_fails(1, "is not a class");
}

#[test]
fn literals_and_arithmetic() {
    expect_of_member(&[
        ("7 / 2", "3.5"),
        ("010", "10"),
        ("0.1 + 0", "0.1"),
        ("0.1d + 0", "0.1"),
        ("2147483647 + 1", "2147483648"),
        ("2147483647 + 1L", "2147483648"),
        ("m.age.value * 100000000", "2700000000"),
        ("m.id * 1000000000", "7000000000"),
        ("0.0 / 0 < 1 OR 0.0 / 0 >= 1", "false"),
        ("-0.0 = 0", "true"),
        (r#""a\n".length()"#, "3"),
        (r#""" + 1 / 0 + null + 'c' + 1e7 + m.balance + m.active"#, "Infinitynullc1.0E71.75true"),
    ]);
}

#[test]
fn logic_has_two_values() {
    expect_of_member(&[
        ("null = null", "true"),
        ("null != 5", "true"),
        ("m.loans[5] = m.loans[6]", "true"),
        (r#"m.loans[5].title LIKE ".*" OR m.loans[5].title NOT LIKE "x""#, "false"),
        ("m.id = 7.0", "true"),
    ]);
    expect(&[
        ("SELECT count(*) FROM Library$Member m WHERE m.age.value != 21", "98"),
        ("SELECT count(*) FROM Library$Member m WHERE m.age", "90"),
        ("SELECT count(*) FROM Library$Member m WHERE m.age.value NOT IN (21, 22)", "86"),
    ]);
}

#[test]
fn an_ordering_fails_on_null_unless_it_is_guarded() {
    run("SELECT * FROM Library$Member m WHERE m.age.value > 60").assert_fails(1, "m.age.value is null in some row");
    run("SELECT classof(m.age) FROM Library$Member m").assert_fails(1, "classof cannot take null");
    let with_age = "FROM Library$Member m WHERE m.id % 10 != 0";
    expect(&[
        (&format!("SELECT count(*) {with_age} AND m.age.value > 60"), "18"),
        ("SELECT count(*) FROM Library$Member m WHERE m.age = null OR m.age.value > 60", "28"),
        (&format!("SELECT count(*) FROM OBJECTS (SELECT * {with_age}) x WHERE x.age.value > 60"), "18"),
        (&format!("SELECT count(*) {with_age} AND m.age.value - 60 IN (SELECT b.id FROM Library$Book b)"), "18"),
        (&format!("SELECT count(*) {with_age} GROUP BY m.age HAVING m.age.value > 68"), "2"),
    ]);
}

#[test]
fn paths_follow_fields_statics_arrays_and_collections() {
    expect_of_member(&[
        ("m.sponsor.sponsor.id", "1"),
        ("sponsor.sponsor.sponsor.sponsor.id", ""),
        ("m.visits[7]", "7"),
        ("m.visits.getValueAt(m.id)", "7"),
        ("m.visits[12]", ""),
        ("m.visits[-1]", ""),
        ("m.visits[6:8]", "[0, 7, 0]"),
        ("m.visits[-5:99]", "[7, 0, 0, 0, 0]"),
        ("m.visits[3:2]", "[]"),
        ("m.loans[1].shelf", "D"),
        ("m.loans[0:-1].size()", "2"),
        ("m.loans[0:-1][1].id", "107"),
        (r#"m.resolveValue("sponsor.id")"#, "3"),
    ]);
    let entries = "FROM OBJECTS (SELECT c.members[0:-1] AS e FROM OBJECTS Library c) r";
    expect(&[
        ("SELECT c.BOOKS, toString(c.CITIES[3]), c.receipts[2].getKey().value FROM OBJECTS Library c", "400|京都|2"),
        (&format!(r#"SELECT r.e.@value.id {entries} WHERE toString(r.e.getKey()) = "member-9""#), "9"),
        ("SELECT sum(e.value.id) FROM OBJECTS (SELECT OBJECTS c.members[0:-1] FROM OBJECTS Library c) e", "4950"),
        ("SELECT count(*) FROM OBJECTS (SELECT m.visits[3:2] AS v FROM Library$Member m) r WHERE r.v = null", "100"),
    ]);
}

#[test]
fn attributes_and_methods_work_on_the_model_and_on_text() {
    let address = run("SELECT m.name FROM Library$Member m WHERE m.id = 7").rows().remove(0);
    expect_of_member(&[
        ("toHex(m.name.@objectAddress)", &address),
        ("m.name.@displayName", &format!("java.lang.String @ {address}  member-7")),
        ("m.visits.@usedHeapSize", "64"),
        ("m.visits.@length", "12"),
        (r#"m.visits.toString().startsWith("int[12] @ 0x")"#, "true"),
        ("m.loans[0].getClazz().@superClass.getName()", "Library$Item"),
        ("classof(m).@numberOfObjects", "100"),
        (r#"classof(m.loans).doesExtend("java.util.AbstractList")"#, "true"),
        ("classof(m.loans[0]).@superClass.@subclasses[0].@name", "Library$Book"),
        (&format!("m.visits IMPLEMENTS {MODEL}.IArray AND classof(m) IMPLEMENTS {MODEL}.IClass"), "true"),
        ("m.loans IMPLEMENTS java.util.AbstractList", "true"),
        ("toString(m)", ""),
        ("toString(m.loans[5])", "null"),
        ("toString(m.age) + toString(m.loans[0].genre) + toString(m.id)", "27SCIENCE7"),
        ("toString(m.city).length()", "2"),
        (r#"toString(m.name).substring(1, 3).toUpperCase().concat("!")"#, "EM!"),
        (r#""a😀b".indexOf("b")"#, "3"),
        (r#"toString(m.name).matches("\w+-\d")"#, "true"),
        (r#""Aa".hashCode()"#, "2112"),
    ]);
}

#[test]
fn the_alias_may_be_left_out_or_written_as_a_variable() {
    expect(&[
        (r#"SELECT count(*) FROM java.lang.String WHERE toString().startsWith("member-1")"#, "11"),
        ("SELECT getUsedHeapSize(), getValueAt(11) FROM int[] WHERE getLength() = 12 AND getValueAt(11) = 11", "64|11"),
        ("SELECT getObjectAddress() = @objectAddress, getName() FROM OBJECTS Library", "true|Library"),
        ("SELECT ${m}.id, toString(${m}.name) FROM Library$Member m WHERE ${m}.id = 7", "7|member-7"),
    ]);
    run("SELECT ${snapshot}.getClasses() FROM Library$Member").assert_fails(1, "FROM OBJECTS");
}

#[test]
fn graph_functions_and_retained_sets() {
    expect_of_member(&[
        ("dominatorof(m.visits) = m", "true"),
        ("m.visits IN dominators(m)", "true"),
        ("inbounds(m.visits).@length", "1"),
        ("classof(m) IN outbounds(m)", "true"),
        ("m.visits.@retainedHeapSize", "64"),
    ]);
    expect(&[(
        "SELECT AS RETAINED SET classof(r).@name, count(*) FROM Library$Receipt r WHERE r.member.id = 0 GROUP BY 1 ORDER BY 1",
        "Library$Receipt|10 byte[]|10 java.time.Instant|10",
    )]);
}

#[test]
fn objects_distinct_in_and_union() {
    let count = |query: &str| run(query).rows().len();
    assert_eq!(count("SELECT OBJECTS b.borrower FROM Library$Book b"), 150);
    assert_eq!(count("SELECT DISTINCT OBJECTS b.borrower FROM Library$Book b"), 100);
    assert_eq!(count("SELECT OBJECTS m.loans[0:-1], m.@objectAddress FROM Library$Member m"), 250);
    assert_eq!(count("SELECT * FROM Library$Member m WHERE m IN (SELECT OBJECTS s.sponsor FROM Library$Member s)"), 50);
    assert_eq!(count("SELECT * FROM Library$Book b WHERE b.borrower NOT IN (SELECT * FROM Library$Receipt)"), 150);
    assert_eq!(count("SELECT DISTINCT level FROM Library$Member UNION (SELECT level FROM Library$Member)"), 103);
    expect(&[(r#"SELECT 1 FROM OBJECTS Library UNION (SELECT "x" FROM OBJECTS Library) ORDER BY 1"#, "1 x")]);
}
