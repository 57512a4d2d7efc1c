//! All integration tests, in one binary because each would link DataFusion.

mod bad_input;
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod cores;
mod fleet;
mod graph;
mod hprof;
#[cfg(feature = "jvm-tests")]
mod leaks;
mod library;
mod openj9;
mod oql;
mod reader;
mod shell;
mod sql_logic;
mod support;
mod ui;
mod values;
