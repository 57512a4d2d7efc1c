//! Joins and filters that look rows up, and pages. The measure is what `EXPLAIN ANALYZE` says that a scan has read.

use regex::Regex;

use super::random::{ABSENT, Model};
use super::{Dump, Pattern, links};
use crate::support::{DEMO, Sandbox};

/// The objects that the scans of a table have read, and the rows that they have made.
#[track_caller]
fn work(sandbox: &Sandbox, arguments: &[&str], table: &str, query: &str) -> (usize, usize) {
    let plan = sandbox.query(arguments, &format!("explain analyze {query}")).rows().concat();
    let scan =
        Regex::new(&format!(r"HeapScanExec: table={table},.*objects=([\d.]+)( K)?.*rows=([\d.]+)( K)?")).unwrap();
    let counts = scan.captures(&plan).unwrap_or_else(|| panic!("{plan}"));
    let count = |at: usize| (counts[at].parse::<f64>().unwrap() * counts.get(at + 1).map_or(1.0, |_| 1000.0)) as usize;
    (count(1), count(3))
}

const BOOK: &str = r#"(select * from "Library$Book" where id = 7)"#;
const MEMBER: &str = r#"(select * from "Library$Member" where id = 7)"#;

#[test]
fn a_join_from_a_few_rows_reads_only_their_objects() {
    let sandbox = Sandbox::new();
    // A book has seven fields, four references with that to its class, and two referrers. A member has twelve visits.
    let cases = [
        ("fields", format!("select f.* from {BOOK} b join fields f on f.address = b.this"), (1, 7)),
        ("fields", format!("select f.* from fields f join {BOOK} b on f.address = b.this"), (1, 7)),
        ("fields", format!("select f.* from {BOOK} b left join fields f on f.address = b.this"), (1, 7)),
        ("fields", format!("select * from fields where address in (select this from {BOOK})"), (1, 7)),
        ("fields", format!("select * from fields where address = (select this from {BOOK})"), (1, 7)),
        ("fields", format!("select (select count(*) from fields where address = b.this) from {BOOK} b"), (1, 7)),
        (
            "array_elements",
            format!("select e.* from {MEMBER} m join array_elements e on e.address = m.visits"),
            (1, 12),
        ),
        ("strings", format!("select s.value from {BOOK} b join strings s on s.address = b.title"), (1, 1)),
        ("refs", format!("select r.* from {BOOK} b join refs r on r.source = b.this"), (1, 4)),
        ("refs", format!("select r.* from {BOOK} b join refs r on r.target = b.this"), (2, 2)),
        (
            "refs",
            format!("select * from refs where target = {}", sandbox.rows(DEMO, &format!("select this from {BOOK}"))[0]),
            (2, 2),
        ),
        (
            "objects",
            format!("select o.* from {BOOK} b join refs r on r.target = b.this join objects o on o.address = r.source"),
            (2, 2),
        ),
        (
            "objects",
            format!(
                "select o.* from refs r join objects o on o.address = r.source where target = (select this from {BOOK})"
            ),
            (2, 2),
        ),
    ];
    for (table, query, expected) in &cases {
        assert_eq!(work(&sandbox, &[DEMO], table, query), *expected, "{query}");
    }
    let (table, query, expected) = &cases[0];
    assert_eq!(work(&sandbox, &[DEMO, "--memory-limit", "256M"], table, query), *expected, "a merge join");
}

/// `{key}` marks a key, which the second run of each query hides from the planner.
#[test]
fn a_lookup_gives_the_rows_of_a_scan() {
    let (_, dump) = Model::random(80);
    dump.0.write("other", dump.0.read("dump"));
    let few = "(select address, ref_value as value from fields where name = 'a' and address_of(address) % 56 = 0)";
    let mut queries: Vec<String> =
        ["join", "left join", "right join", "full join", "left anti join", "right semi join"]
            .iter()
            .flat_map(|join| {
                [
                    ("{r.source}", "f.address"),
                    ("{r.target}", "f.address"),
                    ("{r.source}", "f.value"),
                    ("{r.target}", "f.value"),
                ]
                .map(|(key, other)| format!("select * from {few} f {join} refs r on {key} = {other}"))
            })
            .collect();
    queries.extend([
        format!("select * from refs where {{target}} in (select address from {few})"),
        format!("select * from objects where {{address}} not in (select value from {few} where value is not null)"),
        format!("select * from {few} where value not in (select {{source}} from refs where name = 'b')"),
        format!("select * from {few} f where not exists (select 1 from refs where {{target}} = f.address)"),
        format!("select * from refs where {{target}} = {ABSENT:#x} or {{target}} = (select min(address) from {few})"),
        format!("select * from {few} f join refs r on address_of({{r.source}}) = address_of(f.address)"),
        format!("select * from {few} f join (select target, count(*) from refs group by 1) r on {{r.target}} = f.address"),
        format!("select * from {few} f join (select distinct source from refs order by 1 limit 99) r on {{r.source}} = f.address"),
        format!("select * from {few} f join (objects o left join refs r on r.source = o.dominator) on {{r.target}} = f.address"),
        format!(
            "with recursive held as (select address from {few} union \
             select r.target from held h join refs r on {{r.source}} = h.address) select * from held"
        ),
    ]);
    let key = Regex::new(r"\{(.*?)\}").unwrap();
    for (arguments, step) in [(&["dump"][..], 1), (&["dump", "--live"], 3), (&["dump", "other"], 5)] {
        for query in queries.iter().step_by(step).filter(|query| step == 1 || !query.contains("0x")) {
            let [looked_up, scanned] = ["$1", "(case when random() < 2 then $1 end)"].map(|written| {
                let mut rows = dump.0.query(arguments, &key.replace_all(query, written)).rows();
                rows.sort();
                rows
            });
            assert_eq!(looked_up, scanned, "{arguments:?} {query}");
            assert!(!scanned.is_empty() || query.contains("anti join") || query.contains("not exists"), "{query}");
        }
    }
}

#[test]
fn a_side_that_turns_out_large_loses_no_row() {
    let dump = Dump::new(links(150_000, Pattern::Chain));
    assert_eq!(dump.rows(r#"select count(*) from "Link" l join fields f on f.address = l.previous"#), ["149999"]);
}

#[test]
fn a_page_makes_only_its_own_rows() {
    let dump = Dump::new(links(100_000, Pattern::Star));
    let array = "from array_elements where address = 0x1186a00";
    for (rest, first, made) in [
        ("and idx >= 70000 and idx < 70003", 70_000, 3),
        ("and idx between 65535 and 65537", 65_535, 3),
        ("and idx > 99996", 99_997, 3),
        ("limit 3 offset 5", 5, 8),
    ] {
        let query = format!("select idx, address_of(ref_value) {array} {rest}");
        let rows: Vec<String> = (first..first + 3).map(|at| format!("{at}|{}", (1 << 24) + 16 * at)).collect();
        assert_eq!(
            (dump.rows(&query), work(&dump.0, &["dump"], "array_elements", &query)),
            (rows, (1, made)),
            "{rest}"
        );
    }
    assert_eq!(dump.rows(&format!("select count(*) {array} and idx < -1")), ["0"]);
    for source in ["object_arrays", "(select elements from (select length, elements from object_arrays) a limit 1)"] {
        let element = format!("select address_of(elements[70001]) from {source}");
        assert_eq!(dump.rows(&element), [((1 << 24) + 16 * 70_000).to_string()]);
        let plan = dump.rows(&format!("explain {element}")).concat();
        assert!(plan.contains("table=object_arrays, columns=[address],"), "{plan}");
    }
}

#[test]
fn a_page_of_a_collection_ends_its_walk() {
    let sandbox = Sandbox::new();
    let entries = "select key from map_entries where map = static_field('Library', 'receipts') limit 2 offset 20";
    assert_eq!(sandbox.rows(DEMO, entries), ["20", "21"]);
    assert_eq!(work(&sandbox, &[DEMO], "map_entries", entries), (1, 22));
    let books = "select idx, element.id from collection_elements \
                 where collection = static_field('Library', 'books') and idx between 30 and 31";
    assert_eq!(sandbox.rows(DEMO, books), ["30|30", "31|31"]);
    assert_eq!(work(&sandbox, &[DEMO], "collection_elements", books), (1, 2));
}
