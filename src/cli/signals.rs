//! Ends the process in good order on a signal: work is cancelled, and no temporary file stays.

use std::ffi::c_int;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::time::Duration;

use signal_hook::consts::{SIGBUS, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};
use signal_hook::iterator::Signals;
use signal_hook::low_level::{emulate_default_handler, exit};

use super::failure::{INTERRUPTED, UNREADABLE, say};
use crate::files::remove_temporary_directories;
use crate::monitor::Monitor;

/// How long cancelled work gets to clean up after itself.
const GRACE: Duration = Duration::from_millis(700);

/// The signal that has asked the process to end, or 0.
static TERMINATION: AtomicI32 = AtomicI32::new(0);

/// Ctrl-C cancels the work. Unless `keep_running` is set, it ends the process too.
pub(super) fn install(monitor: &Monitor, keep_running: Arc<AtomicBool>) -> io::Result<()> {
    // With a handler, a write past `ulimit -f` fails like any other, and does not kill the process.
    signal_hook::flag::register(SIGXFSZ, Arc::default())?;
    // Rust's own handler would be called first, and would let the next fault kill the process.
    // SAFETY: the default action runs no code of ours.
    unsafe { libc::signal(SIGBUS, libc::SIG_DFL) };

    let terminations = [SIGTERM, SIGHUP, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = Signals::new(terminations.chain([SIGINT, SIGBUS]))?;
    let cancelled = monitor.cancel_flag().clone();
    std::thread::Builder::new().spawn(move || {
        for signal in signals.forever() {
            if signal == SIGBUS {
                // The thread that met the fault meets it again and again, until this ends it.
                remove_temporary_directories();
                say("error", "the snapshot or its index shrank, or its disk failed or filled up, while it was in use");
                exit(UNREADABLE.into());
            }
            if signal != SIGINT {
                TERMINATION.store(signal, Ordering::SeqCst);
            }
            cancelled.store(true, Ordering::SeqCst);
            if !keep_running.load(Ordering::Relaxed) {
                std::thread::sleep(GRACE);
            } else if signal == SIGINT {
                continue;
            }
            prepare_exit();
            exit(INTERRUPTED.into());
        }
    })?;
    Ok(())
}

/// Removes the temporary files. If a signal has asked the process to end, it then dies of that signal.
pub(super) fn prepare_exit() {
    remove_temporary_directories();
    match TERMINATION.load(Ordering::SeqCst) {
        0 => {}
        signal => _ = emulate_default_handler(signal),
    }
}

/// `nohup` starts a program so.
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}
