//! Ctrl-C, and the signals for a file that is too large, or mapped and no longer there.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGBUS, SIGINT, SIGXFSZ};
use signal_hook::iterator::Signals;

use super::failure::{INTERRUPTED, UNREADABLE};
use crate::monitor::Monitor;

/// How long cancelled work gets to clean up after itself.
const GRACE: Duration = Duration::from_millis(700);

/// Ctrl-C cancels the work. Unless `keep_running` is set, it ends the process too.
pub(super) fn install(monitor: &Monitor, keep_running: Arc<AtomicBool>) -> io::Result<()> {
    let mut interrupts = Signals::new([SIGINT])?;
    let cancelled = monitor.cancel_flag().clone();
    std::thread::Builder::new().spawn(move || {
        for _ in interrupts.forever() {
            cancelled.store(true, Ordering::Relaxed);
            if !keep_running.load(Ordering::Relaxed) {
                std::thread::sleep(GRACE);
                signal_hook::low_level::exit(INTERRUPTED.into());
            }
        }
    })?;

    // With a handler, a write past `ulimit -f` fails like any other, and does not kill the process.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;

    const MESSAGE: &[u8] =
        b"error: the snapshot or its index shrank, or its disk failed or filled up, while it was in use\n";
    // SAFETY: the handler calls only `write` and `_exit`, which are safe in a signal handler.
    unsafe {
        signal_hook::low_level::register(SIGBUS, || {
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            signal_hook::low_level::exit(UNREADABLE.into());
        })
    }?;
    Ok(())
}
