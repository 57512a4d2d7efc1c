//! Shows output on the terminal, through the user's pager if it is longer than the screen.

use std::env;
use std::io::{self, Write};
use std::process::{Child, Command, Stdio};

#[derive(Default)]
pub(super) struct Pager {
    /// What is held back until it is known to fit.
    held: Vec<u8>,
    held_lines: usize,
    route: Route,
}

#[derive(Default)]
enum Route {
    #[default]
    Undecided,
    Direct,
    Through(Child),
}

/// `None` if `PAGER` is empty, or names no program.
fn start_pager() -> Option<Child> {
    let setting = env::var("PAGER").unwrap_or_else(|_| "less".into());
    let mut words = setting.split_whitespace();
    let mut command = Command::new(words.next()?);
    if env::var_os("LESS").is_none() {
        command.env("LESS", "-FSX");
    }
    command.args(words).stdin(Stdio::piped()).spawn().ok()
}

impl Write for Pager {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        match &mut self.route {
            Route::Direct => return io::stdout().write(bytes),
            Route::Through(pager) => return pager.stdin.as_mut().ok_or(io::ErrorKind::BrokenPipe)?.write(bytes),
            Route::Undecided => {}
        }
        self.held.extend_from_slice(bytes);
        self.held_lines += memchr::memchr_iter(b'\n', bytes).count();
        let height = terminal_size::terminal_size().map(|(_, height)| usize::from(height.0));
        if height.is_none_or(|height| self.held_lines >= height) {
            self.route = height.and_then(|_| start_pager()).map_or(Route::Direct, Route::Through);
            let held = std::mem::take(&mut self.held);
            self.write_all(&held)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.held_lines = 0;
        let mut terminal = io::stdout();
        terminal.write_all(&std::mem::take(&mut self.held))?;
        terminal.flush()
    }
}

impl Drop for Pager {
    /// Waits for the user to leave the pager.
    fn drop(&mut self) {
        self.flush().ok();
        if let Route::Through(pager) = &mut self.route {
            pager.wait().ok();
        }
    }
}
