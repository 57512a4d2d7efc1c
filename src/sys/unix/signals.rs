//! Takes over the signals that would end the process.

use std::ffi::c_int;
use std::io;
use std::sync::Arc;

use signal_hook::consts::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;

use crate::sys::signals::{Signal, Termination};

/// Takes over the process's signals, and returns them as they come. It must be called before any map is watched.
pub(crate) fn listen() -> io::Result<impl Iterator<Item = Signal> + Send + 'static> {
    // With a handler, a write past `ulimit -f` fails like any other, and does not kill the process.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    // Rust's own handler would be called first, and would let the next fault kill the process.
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(SIGBUS, libc::SIG_DFL) };

    let terminations = [SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(terminations.chain([SIGINT, SIGBUS]))?;
    Ok(std::iter::from_fn(move || signals.forever().next()).map(|signal| match signal {
        SIGINT => Signal::Interrupt,
        SIGBUS => Signal::MapFault,
        _ => Signal::Terminate(Termination(signal)),
    }))
}

/// A signal that the parent has set to be ignored, as `nohup` does, stays ignored.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
