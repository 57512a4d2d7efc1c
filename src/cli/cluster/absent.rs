//! What the cluster's commands do in a build without the feature.

use super::{ExecutorArguments, SchedulerArguments};
use crate::cli::arguments::QueryArguments;
use crate::cli::failure::Failure;
use crate::cli::open::Environment;
use crate::cli::options::OpenArguments;
use crate::engine::Session;

fn refuse<T>() -> Result<T, Failure> {
    Err(Failure::Usage("this oopsql was built without clusters: install it with --features cluster".into()))
}

pub(in crate::cli) fn connect(_: &str, _: &QueryArguments, _: &Environment) -> Result<Session, Failure> {
    refuse()
}

pub(in crate::cli) fn scheduler(_: &SchedulerArguments, _: &Environment) -> Result<(), Failure> {
    refuse()
}

pub(in crate::cli) fn executor(_: &ExecutorArguments, _: &OpenArguments) -> Result<(), Failure> {
    refuse()
}
