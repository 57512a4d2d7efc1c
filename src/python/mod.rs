//! The extension module `oopsql._native`. The package in `python/` builds its API on it.
//!
//! It keeps the system's allocator, which is the one that is safe across a fork.

mod batch;
mod control;
mod errors;
mod process;
mod session;
mod values;

use std::ffi::OsString;
use std::process::ExitCode;

use pyo3::prelude::*;

/// Runs the `oopsql` command, which takes over the process: its signals, its umask and its end.
#[pyfunction]
fn run_command_line(py: Python<'_>, arguments: Vec<OsString>) {
    let outcome = py.detach(|| crate::cli::main_with(arguments));
    let code = (0..u8::MAX).find(|&code| ExitCode::from(code) == outcome).unwrap_or(u8::MAX);
    std::process::exit(code.into())
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    process::clean_up_at_exit();
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<batch::Batch>()?;
    module.add_class::<control::Control>()?;
    module.add_class::<session::Cursor>()?;
    module.add_class::<session::Session>()?;
    module.add_function(wrap_pyfunction!(batch::arrow_stream, module)?)?;
    module.add_function(wrap_pyfunction!(run_command_line, module)?)
}
