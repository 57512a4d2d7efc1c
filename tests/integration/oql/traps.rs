//! Where MAT's answer misleads, ours is the one that Java would give, or an error.

use super::{expect, expect_of_member, expect_refusals};

#[test]
fn whole_numbers_do_not_wrap() {
    expect(&[("SELECT count(*) FROM byte[] b WHERE b.@length > 4 * 1024 * 1024 * 1024", "0")]);
    expect_of_member(&[("-2147483647 - 2", "-2147483649"), ("-9223372036854775808L", "-9223372036854775808")]);
    expect_refusals(&[
        ("SELECT m.id * 9223372036854775807L FROM Library$Member m", "does not fit in a long"),
        ("SELECT 9223372036854775807L + 1 FROM Library$Member m", "does not fit in a long"),
        ("SELECT 9223372036854775808L FROM Library$Member m", "no Java type holds"),
    ]);
}

#[test]
fn beside_text_an_object_is_its_text() {
    expect(&[
        (r#"SELECT count(*) FROM java.lang.String s WHERE s = "member-7""#, "1"),
        (r#"SELECT count(*) FROM Library$Member m WHERE "Lima" != m.city"#, "75"),
        (r#"SELECT count(*) FROM Library$Member m WHERE m.city IN ("Lima", "Lagos")"#, "50"),
        (r#"SELECT count(*) FROM Library$Member m WHERE m.name LIKE "member-.""#, "10"),
        (r#"SELECT count(*) FROM Library$Member m WHERE m.city.equals("Lima")"#, "25"),
        (r#"SELECT count(*) FROM Library$Book b WHERE b.genre = "POETRY""#, "100"),
        (r#"SELECT count(*) FROM Library$Book b WHERE b.shelf = "Z""#, "15"),
        (r#"SELECT n.value.id FROM java.util.HashMap$Node n WHERE n.key = "member-7""#, "7"),
    ]);
}

#[test]
fn beside_an_object_it_is_itself() {
    expect(&[
        ("SELECT count(*) FROM Library$Member m WHERE m.city = m.sponsor.city", "0"),
        ("SELECT count(DISTINCT m.city) FROM Library$Member m", "100"),
    ]);
}

#[test]
fn the_text_of_null_is_tested_for_null() {
    expect(&[
        ("SELECT count(*) FROM Library$Member m WHERE toString(m.age) = null", "10"),
        ("SELECT count(*) FROM Library$Member m WHERE toString(m.age) IS NOT NULL", "90"),
    ]);
}

#[test]
fn more_objects_have_text_than_in_mat() {
    expect(&[
        ("SELECT min(toString(r.printed)) FROM Library$Receipt r", "2023-11-14T22:13:20Z"),
        ("SELECT toString(c), toString(c.POETRY) FROM OBJECTS Library$Genre c", "Library$Genre|POETRY"),
    ]);
}

#[test]
fn statics_are_inherited_and_arrays_are_covariant() {
    expect(&[
        ("SELECT c.DEFAULT_INITIAL_CAPACITY FROM OBJECTS java.util.LinkedHashMap c", "16"),
        (
            r#"SELECT classof(a).@name FROM INSTANCEOF java.lang.Object[] a WHERE a.length = 4 AND a[0] = "Lagos""#,
            "java.lang.String[]",
        ),
    ]);
}

#[test]
fn an_unknown_name_is_an_error() {
    expect_refusals(&[
        ("SELECT * FROM Library$Bok", "did you mean Library$Book?"),
        (r#"SELECT * FROM "Library$Boo""#, "no class matches"),
        ("SELECT m.citty FROM Library$Member m", "did you mean city?"),
        ("SELECT x.id FROM Library$Member m", "Library$Member has no field x"),
        ("SELECT m.sponsor.citty FROM Library$Member m", "no class has a field citty"),
        ("SELECT * FROM Library$Member m WHERE m.sponsor.title = null", "Library$Member has no field title"),
        ("SELECT t.MAX_PRIORITY FROM java.lang.Thread t", "classof(x).MAX_PRIORITY"),
        ("SELECT c.MAX_PRIORITY FROM OBJECTS Library c", "no static field MAX_PRIORITY"),
        (r#"SELECT classof(m).doesExtend("Nothing") FROM Library$Member m"#, "there is no class Nothing"),
    ]);
}

#[test]
fn a_field_that_only_some_objects_have_is_null_for_the_others() {
    expect(&[
        ("SELECT count(*) FROM java.util.HashMap$Node n WHERE n.value.sponsor != null", "99"),
        (r#"SELECT count(*) FROM Library$Member m WHERE m.id < 0 AND m.sponsor.title != null"#, "0"),
    ]);
}

#[test]
fn a_heap_dump_cannot_tell_what_implements_an_interface() {
    let queries = [
        "SELECT * FROM INSTANCEOF java.util.Map",
        r#"SELECT * FROM INSTANCEOF "java\.util\.(Map|List)""#,
        "SELECT * FROM INSTANCEOF (SELECT * FROM OBJECTS java.util.Map)",
        "SELECT * FROM Library$Member m WHERE m.loans IMPLEMENTS java.util.List",
        r#"SELECT * FROM Library$Member m WHERE classof(m.loans).doesExtend("java.util.List")"#,
    ];
    expect_refusals(&queries.map(|query| (query, "may be an interface")));
}

#[test]
fn a_test_that_could_never_hold_is_an_error() {
    expect_refusals(&[
        ("SELECT * FROM Library$Member m WHERE m.age = 30", "x.value"),
        (r#"SELECT * FROM Library$Member m WHERE m.id = "7""#, "is text, and the other side a number"),
        (r#"SELECT * FROM Library$Member m WHERE toString(m.loans) LIKE ".*Volume.*""#, "ArrayList, which has no text"),
        (r#"SELECT * FROM Library$Member m WHERE m.sponsor = "member-3""#, "which has no text"),
        (r#"SELECT * FROM Library$Member m WHERE toString(m.name) LIKE "member%""#, "% is no wildcard"),
        ("SELECT * FROM Library$Book b WHERE b IN b.borrower.loans", "[0:-1]"),
        ("SELECT * FROM Library$Member m WHERE m.city.equals(m.sponsor.city)", "would go by its address"),
        ("SELECT m.id FROM Library$Member m ORDER BY m.name", "would go by its address"),
        (r#"SELECT * FROM Library$Member m WHERE m.age > "100""#, "x.value"),
        ("SELECT max(m.age) FROM Library$Member m", "would go by its address"),
    ]);
}
