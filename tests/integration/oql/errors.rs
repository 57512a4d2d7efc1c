//! Refusals: their wording, and the limits on a query's size.

use super::run;

#[test]
fn errors_show_the_place_and_a_hint() {
    let queries = [
        "SELEKT * FROM Library$Book",
        "SELECT * FROM",
        "SELECT *\nFROM Library$Book b\nWHERE",
        "SELECT toString(b FROM Library$Book b",
        "SELECT * FROM Library$Book b WHERE toString(b.title) = \"京都\" OR \"abc",
        "SELECT * FROM Library$Book UNION SELECT * FROM Library$Member",
        "SELECT id, title FROM Library$Book UNION (SELECT id FROM Library$Member)",
        "SELECT * FROM \"Library[A-Z\"",
        "SELECT * FROM Library$Book b WHERE toString(id) LIKE \"(?!a).*\"",
        "SELECT * FROM 42",
        "SELECT tostring(b) FROM Library$Book b",
        "SELECT b.@usedHeapsize FROM Library$Book b",
        "SELECT b.@objectId FROM Library$Book b",
        "SELECT m.loans.size() FROM Library$Member m",
        "SELECT * FROM Library$Member m WHERE m.age > 30",
        "SELECT m.id, count(*) FROM Library$Member m GROUP BY m.level",
        "SELECT * FROM Library$Member m WHERE m.id > $least",
        "SELECT * FROM Library$Member m WHERE m IN (SELECT OBJECTS m.sponsor FROM Library$Book b)",
        "SELECT * FROM OBJECTS ${snapshot}.getClasses()",
        "select { title: b.title } from Library$Book b",
        "select heap.findClass(\"Library\") from Library$Book",
    ];
    let complaints = queries.map(|query| {
        let outcome = run(query);
        assert_eq!(outcome.code, Some(1), "{query}");
        outcome.stderr
    });
    insta::assert_snapshot!(complaints.join("\n"));
}

#[test]
fn depth_is_limited() {
    let filtered = |test: String| run(&format!("SELECT count(*) FROM Library$Member m WHERE {test}"));
    let nested = |depth| format!("{}m.id = 1{}", "(".repeat(depth), ")".repeat(depth));
    let chained = |length| (0..length).map(|id| format!("m.id = {id}")).collect::<Vec<_>>().join(" OR ");
    assert_eq!(filtered(nested(32)).rows(), ["1"]);
    assert_eq!(filtered(chained(120)).rows(), ["100"]);
    assert_eq!(filtered(vec!["m.age != null AND m.age.value > 0"; 60].join(" AND ")).rows(), ["90"]);
    filtered(nested(33)).assert_fails(1, "nested more than 32 deep");
    filtered("m[".repeat(40_000)).assert_fails(1, "nested more than 32 deep");
    filtered("(".repeat(32)).assert_fails(1, "expected a value");
    filtered("m IN (".repeat(32)).assert_fails(1, "expected");
    for long in [chained(2000), "!".repeat(40_000) + "m", format!("m{}", ".a".repeat(40_000))] {
        filtered(long).assert_fails(1, "chained more than 128 deep");
    }
}
