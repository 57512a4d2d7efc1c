//! Random queries, each written in OQL and in SQL, must give the same rows.

use fastrand::Rng;

use crate::support::{DEMO, Sandbox};

const QUERIES: u64 = 60;

/// The same thing in OQL and in SQL.
type Twin = [String; 2];

fn pick(random: &mut Rng, choices: &[[&str; 2]]) -> Twin {
    choices[random.usize(..choices.len())].map(String::from)
}

fn both(write: impl Fn(usize) -> String) -> Twin {
    [0, 1].map(write)
}

fn number(random: &mut Rng, depth: u8) -> Twin {
    if depth == 0 || random.bool() {
        let constant = random.u8(..120).to_string();
        return pick(
            random,
            &[
                [&constant, &constant],
                ["b.id", "b.id"],
                ["pageCount", "b.pageCount"],
                ["b.genre.ordinal", "b.genre.ordinal"],
                ["b.title.@usedHeapSize", "shallow_size(b.title)"],
                ["b.@retainedHeapSize", "retained_size(b.this)"],
                ["toString(b.title).length()", "length(to_string(b.title))"],
            ],
        );
    }
    let (left, operator, right) = (number(random, depth - 1), ["+", "-", "*"][random.usize(..3)], number(random, 0));
    both(|side| format!("({} {operator} {})", left[side], right[side]))
}

fn condition(random: &mut Rng, depth: u8) -> Twin {
    let (digit, bound) = (random.u8(..10), random.u8(..100));
    match random.u8(..if depth == 0 { 6 } else { 12 }) {
        0 => [format!(r#"toString(b.title) LIKE ".*{digit}""#), format!("b.title like '%{digit}'")],
        1 => [format!("b.borrower.id != {bound}"), format!("(b.borrower.id is distinct from {bound})")],
        2 => [
            format!("(b.borrower != null AND b.borrower.id < {bound})"),
            format!("coalesce(b.borrower.id < {bound}, false)"),
        ],
        3 => pick(
            random,
            &[
                ["b.borrower = null", "b.borrower is null"],
                [r#"toString(b.genre) = "POETRY""#, "b.genre = 'POETRY'"],
                ["b.shelf > 'M'", "b.shelf > 'M'"],
                ["b.rating <= 1.5", "b.rating <= 1.5"],
                ["b.borrower.active", "coalesce(b.borrower.active, false)"],
            ],
        ),
        4 | 5 => {
            let (left, right) = (number(random, 2), number(random, 1));
            let operator = ["<", ">=", "=", "!="][random.usize(..4)];
            both(|side| format!("{} {operator} {}", left[side], right[side]))
        }
        6 => condition(random, depth - 1).map(|inner| format!("NOT ({inner})")),
        choice => {
            let (left, right) = (condition(random, depth - 1), condition(random, depth - 1));
            both(|side| format!("({} {} {})", left[side], if choice % 2 == 0 { "AND" } else { "OR" }, right[side]))
        }
    }
}

fn query(random: &mut Rng) -> Twin {
    let (value, test) = (number(random, 2), condition(random, 3));
    let other =
        pick(random, &[["b", "b.this"], ["b.borrower", "b.borrower"], ["toString(b.genre)", "to_string(b.genre)"]]);
    let from = ["Library$Book b", r#""Library$Book" b"#];
    let (start, end) = [("", ""), ("DISTINCT", ""), ("count(*) AS n,", "GROUP BY 2, 3")][random.usize(..3)];
    both(|side| {
        format!(
            "SELECT {start} {} AS v, {} AS w FROM {} WHERE {} {end}",
            value[side], other[side], from[side], test[side]
        )
    })
}

#[test]
fn equal_queries_give_equal_rows() {
    let sandbox = Sandbox::new();
    let mut with_rows = 0;
    for seed in 0..QUERIES {
        let [oql, sql] = query(&mut Rng::with_seed(seed));
        let [of_oql, of_sql] = [("--oql", &oql), ("--sql", &sql)].map(|(language, text)| {
            let mut rows = sandbox.query(&[DEMO, language], text).rows();
            rows.sort();
            rows
        });
        assert_eq!(of_oql, of_sql, "seed {seed}:\n{oql}\n{sql}");
        with_rows += u64::from(!of_oql.is_empty());
    }
    assert!(with_rows > QUERIES / 2);
}
