//! Random SQL over a random heap gives the rows that SQLite gives over the same values.

use fastrand::Rng;
use rusqlite::Connection;
use rusqlite::types::Value as Cell;

use super::Values;
use super::generator::Generator;
use crate::support::Sandbox;
use crate::support::builder::{NULL, Value};

const ROWS: i32 = 120;
const QUERIES: usize = 120;
const END: &str = "select 'end of result' as marker";

/// The heap, and a database with the same values.
fn twins(random: &mut Rng) -> (Vec<u8>, Connection) {
    let names = ["label", "target", "count", "serial", "price", "sold", "grade"];
    let database = Connection::open_in_memory().unwrap();
    let create = format!("pragma case_sensitive_like = 1; create table Part (id, weight, {})", names.join(", "));
    database.execute_batch(&create).unwrap();
    let mut values = Values::new();
    let fields = [[("id", Value::Int(0)), ("weight", Value::Short(0))].as_slice(), &names.map(|name| (name, NULL))];
    let class = values.heap.class("Part", &fields.concat());
    for id in 0..ROWS {
        let mut text = || format!("{}{}", random.choice(["a", "b", "B", "é", "京", "😀"]).unwrap(), random.u8(..3));
        let (label, target) = (text(), text());
        let (count, serial, price) =
            (random.i32(-4..9), (1 << 53) + random.i64(..4).rem_euclid(4), f64::from(random.i8(-8..20)) / 2.0);
        let (sold, grade, weight) = (random.bool(), random.choice(["LOW", "MID", "HIGH"]).unwrap(), random.i16(-2..9));
        let pairs = [
            (values.string(&label), Cell::Text(label)),
            (values.string(&target), Cell::Text(target)),
            (values.boxed(Value::Int(count)), Cell::Integer(count.into())),
            (values.boxed(Value::Long(serial)), Cell::Integer(serial)),
            (values.boxed(Value::Double(price)), Cell::Real(price)),
            (values.boxed(Value::Boolean(sold)), Cell::Integer(sold.into())),
            (values.constant("Grade", grade), Cell::Text(grade.into())),
        ];
        let pairs = pairs.map(|pair| if random.u8(..6) == 0 { (NULL, Cell::Null) } else { pair });
        let plain = [(Value::Int(id), Cell::Integer(id.into())), (Value::Short(weight), Cell::Integer(weight.into()))];
        let (fields, cells): (Vec<_>, Vec<_>) = plain.into_iter().chain(pairs).unzip();
        values.heap.instance(class, &fields);
        database
            .execute("insert into Part values (?, ?, ?, ?, ?, ?, ?, ?, ?)", rusqlite::params_from_iter(cells))
            .unwrap();
    }
    (values.heap.finish(), database)
}

fn in_sqlite(database: &Connection, query: &str) -> Vec<String> {
    let mut statement = database.prepare(query).unwrap();
    let width = statement.column_count();
    let text = |cell| match cell {
        Cell::Integer(number) => number.to_string(),
        Cell::Real(number) => format!("{:?}", number + 0.0),
        Cell::Text(text) => text,
        Cell::Null | Cell::Blob(_) => String::new(),
    };
    let rows =
        statement.query_map([], |row| Ok((0..width).map(|at| text(row.get_unwrap(at))).collect::<Vec<_>>().join("|")));
    rows.unwrap().map(Result::unwrap).collect()
}

/// The rows of each result, up to the first error.
fn results(csv: &str) -> Vec<Vec<String>> {
    let as_in_sqlite = |cell| match cell {
        "true" => "1",
        "false" => "0",
        "-0.0" => "0.0",
        other => other,
    };
    let mut reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(csv.as_bytes());
    let records: Vec<_> = reader.records().map(Result::unwrap).collect();
    let rows: Vec<String> =
        records.iter().map(|row| row.iter().map(as_in_sqlite).collect::<Vec<_>>().join("|")).collect();
    let complete =
        rows.split_inclusive(|row| row == "end of result").filter(|rows| rows.last().unwrap() == "end of result");
    complete.map(|rows| rows[1..rows.len() - 2].to_vec()).collect()
}

fn agree(seed: u64, flags: &[&str]) {
    let (sandbox, mut generator) = (Sandbox::new(), Generator(Rng::with_seed(seed)));
    let (heap, database) = twins(&mut generator.0);
    let snapshot = sandbox.write("parts.hprof", heap);
    let queries: Vec<String> = (0..QUERIES).map(|_| generator.query()).collect();
    let (mut rest, mut faults, mut with_rows) = (&queries[..], Vec::new(), 0);
    while !rest.is_empty() {
        let script: Vec<String> = rest.iter().map(|query| format!("{query}; {END}")).collect();
        let outcome = sandbox.query(&[&[snapshot], flags].concat(), &script.join("; "));
        let answered = results(&outcome.stdout);
        for (query, mut rows) in rest.iter().zip(answered.clone()) {
            let mut wanted = in_sqlite(&database, query);
            [&mut rows, &mut wanted].into_iter().for_each(|rows| rows.sort());
            with_rows += usize::from(!wanted.is_empty());
            if rows != wanted {
                let first = rows.iter().zip(&wanted).find(|(one, other)| one != other);
                faults.push(format!("{query}\n  {} rows for {}, first {first:?}", rows.len(), wanted.len()));
            }
        }
        faults.extend(rest.get(answered.len()).map(|query| format!("{query}\n  {}", outcome.stderr)));
        rest = rest.get(answered.len() + 1..).unwrap_or_default();
    }
    assert!(faults.is_empty(), "seed {seed}:\n{}", faults.join("\n"));
    assert!(with_rows > QUERIES / 2);
}

#[test]
fn queries_agree_with_sqlite() {
    let seeds = std::env::var("OOPSQL_TEST_SEEDS").map_or(2, |count| count.parse().unwrap());
    (1..=seeds).for_each(|seed| agree(seed, &[]));
}

/// Joins are then merge joins.
#[test]
fn queries_agree_with_sqlite_under_a_memory_limit() {
    agree(0, &["--memory-limit", "256M"]);
}
