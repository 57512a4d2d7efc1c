//! The interactive shell: reads statements from a terminal until the user leaves.

mod completion;
mod editing;
mod greeting;

use std::io;
use std::path::PathBuf;
use std::sync::atomic::Ordering;

use etcetera::BaseStrategy;
use rustyline::error::ReadlineError;
use rustyline::history::{FileHistory, History};
use rustyline::{ColorMode, CompletionType, Config, Editor};

pub(super) use greeting::greet;

use super::console::{Console, Script};
use super::failure::{Failure, say};
use completion::Vocabulary;
use editing::Assistant;

const HISTORY_ENTRIES: usize = 2000;

pub(super) fn run(console: &mut Console) -> Result<(), Failure> {
    console.is_shell = true;
    console.runner().environment.is_interactive.store(true, Ordering::Relaxed);
    let (mut history, mut file) = (FileHistory::with_config(&config()), history_file());
    if let Some(file) = &file {
        // There is none on the first run.
        history.load(file).ok();
    }
    attempt(console, greet);
    while !console.has_quit {
        let input = match read_input(console, &mut history) {
            Ok(input) => input,
            Err(ReadlineError::Interrupted) => continue,
            Err(ReadlineError::Eof) => break,
            Err(ReadlineError::Io(error)) if error.kind() == io::ErrorKind::InvalidData => {
                say("error", "the input is not UTF-8");
                continue;
            }
            Err(error) => return Err(Failure::System(io::Error::other(format!("cannot use the terminal: {error}")))),
        };
        let kept =
            history.add(input.trim_end()).and_then(|_| file.as_ref().map_or(Ok(()), |file| history.append(file)));
        if let Err(error) = kept {
            say("warning", &format!("the history is not kept: {error}"));
            file = None;
        }
        let text = editing::bare_command(&input).map_or(input, String::from);
        attempt(console, |console| console.run_script(&Script { text, language: None }));
    }
    Ok(())
}

/// Neither an error nor Ctrl-C ends the shell.
fn attempt(console: &mut Console, work: impl FnOnce(&mut Console) -> Result<(), Failure>) {
    console.runner().environment.begin_input();
    if let Err(failure) = work(console) {
        failure.report();
    }
    console.runner().environment.show_warnings();
}

/// An editor takes over the signal of Ctrl-C while it exists, so none may outlive its input.
fn read_input(console: &Console, history: &mut FileHistory) -> rustyline::Result<String> {
    let mut editor = Editor::with_history(config(), std::mem::take(history))?;
    editor.set_helper(Some(Assistant(Vocabulary::of(console))));
    let input = editor.readline(&console.language.map_or("oopsql> ".into(), |language| format!("{language}> ")));
    std::mem::swap(history, editor.history_mut());
    input
}

fn config() -> Config {
    let has_color = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
    let config = Config::builder().max_history_size(HISTORY_ENTRIES).unwrap_or_default();
    config
        .history_ignore_space(true)
        .completion_type(CompletionType::List)
        .color_mode(if has_color { ColorMode::Enabled } else { ColorMode::Disabled })
        .build()
}

/// The editor makes the file itself readable by its owner alone.
fn history_file() -> Option<PathBuf> {
    let directories = etcetera::choose_base_strategy().ok()?;
    let directory = directories.state_dir().unwrap_or_else(|| directories.data_dir()).join("oopsql");
    // If this fails, so does the first write, with a warning.
    crate::sys::create_private_directory(&directory).ok();
    Some(directory.join("history"))
}
