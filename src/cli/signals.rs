//! Ends the process in good order on a signal: work is cancelled, and no temporary file stays.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use super::failure::{INTERRUPTED, UNREADABLE, say};
use crate::files::remove_temporary_directories;
use crate::sys::signals::{Signal, Termination, exit_at_once, listen};

/// How long cancelled work gets to clean up after itself.
const GRACE: Duration = Duration::from_millis(700);

/// The signal that has asked the process to end.
static TERMINATION: OnceLock<Termination> = OnceLock::new();

/// Ctrl-C cancels the work. Unless `keep_running` is set, it ends the process too.
pub(super) fn install(cancel: impl Fn() + Send + 'static, keep_running: Arc<AtomicBool>) -> io::Result<()> {
    let signals = listen()?;
    std::thread::Builder::new().spawn(move || {
        for signal in signals {
            if signal == Signal::MapFault {
                remove_temporary_directories();
                say("error", "the snapshot or its index shrank, or its disk failed or filled up, while it was in use");
                exit_at_once(UNREADABLE);
            }
            if let Signal::Terminate(termination) = signal {
                TERMINATION.get_or_init(|| termination);
            }
            cancel();
            if !keep_running.load(Ordering::Relaxed) {
                std::thread::sleep(GRACE);
            } else if signal == Signal::Interrupt {
                continue;
            }
            prepare_exit();
            exit_at_once(INTERRUPTED);
        }
    })?;
    Ok(())
}

/// Removes the temporary files. If a signal has asked the process to end, it then dies of that signal.
pub(super) fn prepare_exit() {
    remove_temporary_directories();
    if let Some(termination) = TERMINATION.get() {
        termination.carry_out();
    }
}
