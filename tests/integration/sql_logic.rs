//! Runs each file in `tests/sql` against the demo, whose values `demo/Library.java` sets.
//!
//! Results are read as JSON, which has each cell's type and tells NULL from the empty string, shown as `(empty)`.

use std::fmt;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use sqllogictest::{ColumnType, DB, DBOutput, Runner};

use crate::support::{DEMO, Sandbox};

/// A letter after `query`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Type {
    Boolean,
    Integer,
    Real,
    /// Text, an address, a list, or values of several types.
    Text,
    /// A column of NULLs does not show its type.
    Unknown,
}

const LETTERS: [(char, Type); 5] =
    [('B', Type::Boolean), ('I', Type::Integer), ('R', Type::Real), ('T', Type::Text), ('?', Type::Unknown)];

impl ColumnType for Type {
    fn from_char(letter: char) -> Option<Self> {
        LETTERS.iter().find(|pair| pair.0 == letter).map(|pair| pair.1)
    }

    fn to_char(&self) -> char {
        LETTERS.iter().find(|pair| pair.1 == *self).unwrap().0
    }
}

impl Type {
    fn of_column<'a>(cells: impl Iterator<Item = &'a Value>) -> Self {
        let types = cells.filter(|cell| !cell.is_null()).map(|cell| match cell {
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_f64() => Self::Real,
            Value::Number(_) => Self::Integer,
            _ => Self::Text,
        });
        types.reduce(|one, other| if one == other { one } else { Self::Text }).unwrap_or(Self::Unknown)
    }
}

/// Reads a JSON object's values in their order.
struct Cells;

impl<'de> Visitor<'de> for Cells {
    type Value = Vec<Value>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a row")
    }

    fn visit_map<M: MapAccess<'de>>(self, mut row: M) -> Result<Vec<Value>, M::Error> {
        std::iter::from_fn(|| row.next_entry::<String, Value>().transpose()).map(|entry| Ok(entry?.1)).collect()
    }
}

fn shown(cell: &Value) -> String {
    match cell {
        Value::Null => "NULL".into(),
        Value::String(text) if text.is_empty() => "(empty)".into(),
        Value::String(text) => text.clone(),
        Value::Array(items) => format!("[{}]", items.iter().map(shown).collect::<Vec<_>>().join(", ")),
        other => other.to_string(),
    }
}

struct Demo(Sandbox);

impl DB for Demo {
    type Error = std::io::Error;
    type ColumnType = Type;

    fn run(&mut self, query: &str) -> Result<DBOutput<Type>, Self::Error> {
        let outcome = self.0.run(&[DEMO, "--format", "jsonl", "-c", query]);
        if outcome.code == Some(1) {
            return Err(std::io::Error::other(outcome.stderr));
        }
        assert_eq!(outcome.code, Some(0), "{query}: {}", outcome.stderr);
        let cells = |line| serde_json::Deserializer::from_str(line).deserialize_map(Cells).unwrap();
        let rows: Vec<_> = outcome.stdout.lines().map(cells).collect();
        let columns = 0..rows.first().map_or(0, Vec::len);
        Ok(DBOutput::Rows {
            types: columns.map(|column| Type::of_column(rows.iter().map(|row| &row[column]))).collect(),
            rows: rows.iter().map(|row| row.iter().map(shown).collect()).collect(),
        })
    }
}

/// A result without rows has no types to check.
#[allow(clippy::ptr_arg, reason = "the runner asks for this signature")]
fn types_agree(actual: &Vec<Type>, expected: &Vec<Type>) -> bool {
    let agree = |(actual, expected): (&Type, &Type)| actual == expected || *actual == Type::Unknown;
    actual.is_empty() || actual.len() == expected.len() && actual.iter().zip(expected).all(agree)
}

fn failure_of(script: &str, name: &str) -> Option<String> {
    let mut runner = Runner::new(|| async { Ok(Demo(Sandbox::new())) });
    runner.with_column_validator(types_agree);
    runner.run_script_with_name(script, name).err().map(|failure| failure.to_string())
}

#[test]
fn files() {
    let files: Vec<_> = glob::glob("tests/sql/*.slt").unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty());
    let run = |file: &std::path::PathBuf| failure_of(&std::fs::read_to_string(file).unwrap(), file.to_str().unwrap());
    let failures: Vec<String> = files.iter().filter_map(run).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_wrong_type_or_an_empty_string_for_null_is_noticed() {
    let passes = |script| failure_of(script, "script").is_none();
    assert!(passes("query ITT\nselect 1, '', null\n----\n1 (empty) NULL\n"));
    assert!(!passes("query I\nselect '1'\n----\n1\n"));
    assert!(!passes("query T\nselect ''\n----\nNULL\n"));
}
