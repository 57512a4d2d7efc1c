//! Ctrl-C, the one signal that a console program gets in time to act on.

use std::io;
use std::sync::mpsc;

use signal_hook::consts::SIGINT;

use crate::sys::signals::Signal;

pub(crate) fn listen() -> io::Result<impl Iterator<Item = Signal> + Send + 'static> {
    let (sender, receiver) = mpsc::channel();
    // SAFETY: the handler runs on a thread of its own here, so it interrupts nothing that it could wait for.
    unsafe { signal_hook::low_level::register(SIGINT, move || _ = sender.send(Signal::Interrupt)) }?;
    Ok(receiver.into_iter())
}
