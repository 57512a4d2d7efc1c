//! Judgement about a heap. The graph's answers are exact, while these rest on thresholds and on knowing libraries.

mod holders;

pub(crate) use holders::{Holding, holdings};
