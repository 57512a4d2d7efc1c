//! Writes the first inputs of the targets. Its arguments are real heap dumps.

// Under `cargo fuzz build` this is instrumented too, and needs the runtime.
use libfuzzer_sys as _;

fn main() {
    oopsql_fuzz::write_seeds(&std::env::args_os().skip(1).collect::<Vec<_>>());
}
