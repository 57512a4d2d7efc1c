//! Runs each file in `tests/sql` against the demo, whose values `demo/Library.java` sets.

use sqllogictest::{DB, DBOutput, DefaultColumnType, Runner};

use crate::support::{DEMO, Sandbox};

struct Demo(Sandbox);

impl DB for Demo {
    type Error = std::io::Error;
    type ColumnType = DefaultColumnType;

    fn run(&mut self, query: &str) -> Result<DBOutput<DefaultColumnType>, Self::Error> {
        let outcome = self.0.query(&[DEMO], query);
        if outcome.code == Some(1) {
            return Err(std::io::Error::other(outcome.stderr));
        }
        let named = |cell: String| if cell.is_empty() { "NULL".to_owned() } else { cell };
        let rows = outcome.cells().into_iter().map(|row| row.into_iter().map(named).collect()).collect();
        Ok(DBOutput::Rows { types: Vec::new(), rows })
    }
}

#[test]
fn files() {
    let files: Vec<_> = glob::glob("tests/sql/*.slt").unwrap().map(Result::unwrap).collect();
    assert!(!files.is_empty());
    let run = |file| Runner::new(|| async { Ok(Demo(Sandbox::new())) }).run_file(file).err();
    let failures: Vec<String> = files.iter().filter_map(run).map(|failure| failure.to_string()).collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
