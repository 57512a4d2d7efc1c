//! All integration tests, in one binary because each would link DataFusion.

#[cfg(feature = "jvm-tests")]
mod cores;
mod graph;
mod oql;
mod reader;
mod shell;
mod sql_logic;
mod support;
