//! The signals that ask the command to stop, and the ways in which it then ends.

use std::ffi::c_int;

pub(crate) use super::os::signals::listen;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(windows, allow(dead_code, reason = "it has only Ctrl-C"))]
pub(crate) enum Signal {
    /// The user pressed Ctrl-C.
    Interrupt,
    Terminate(Termination),
    /// A mapped file that nobody watches could not be read or written. The thread that met the fault meets it again
    /// and again, until the process ends.
    MapFault,
}

/// A signal that asks the process to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Termination(pub(super) c_int);

impl Termination {
    /// Ends the process as the signal would have, so that its parent learns the cause.
    pub fn carry_out(self) {
        signal_hook::low_level::emulate_default_handler(self.0).ok();
    }
}

/// Ends the process without running any cleanup, which could wait for a thread that is stuck.
pub(crate) fn exit_at_once(code: u8) -> ! {
    signal_hook::low_level::exit(code.into())
}
