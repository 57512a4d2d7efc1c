//! Judgement about a heap. The graph's answers are exact, while these rest on thresholds and on knowing libraries.

mod case;
mod code;
mod diagnosis;
mod holders;
mod knowledge;
mod locks;
mod native;
mod survey;
mod variables;
mod words;

pub(crate) use case::{Case, Settings};
pub(crate) use diagnosis::{Diagnosis, Finding, Stock, Verdict, diagnose, inventory};
pub(crate) use holders::{Holding, holdings};
pub(crate) use knowledge::Knowledge;
pub(crate) use locks::{LockWait, lock_waits};
pub(crate) use native::Native;
pub(crate) use survey::Survey;
pub(crate) use words::{format_bytes, stable_name, start_of_name};
