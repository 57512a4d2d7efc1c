//! The limit on a script's size, which holds for both languages.

/// Also keeps a dump that is given in place of a script from being read whole.
pub(crate) const MAX_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
#[error("the script is longer than {MAX_BYTES} bytes")]
pub(crate) struct TooLong;

pub(crate) fn check(script: &[u8]) -> Result<(), TooLong> {
    if script.len() > MAX_BYTES { Err(TooLong) } else { Ok(()) }
}
