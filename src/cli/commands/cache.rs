//! `oopsql cache`

use crate::cli::failure::Failure;
use crate::cli::open::Environment;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub(in crate::cli) struct Arguments {}

pub(super) fn run(_: &Arguments, _: &Environment) -> Result<(), Failure> {
    Err(Failure::Usage("cache is not available".into()))
}
