//! Words a diagnostic for the command, with the flag that each hint stands for.

use crate::diagnostic::{Diagnostic, Hint};

pub(super) fn with_flags(diagnostic: &Diagnostic) -> String {
    let add = |text: String, hint: &Hint| match hint {
        Hint::Advice(advice) => format!("{text}\nhint: {advice}"),
        Hint::GiveParameter(name) => {
            let joint = if diagnostic.has_excerpt() { "\nhint" } else { "" };
            format!("{text}{joint}: give it one with -v {name}=VALUE")
        }
        Hint::ReadAsOql => format!("{text}\nhint: this looks like OQL: run it with --oql, or in the shell with .oql"),
        Hint::AllObjects => format!("{text}\nhint: OQL sees live objects only, unless --all-objects is given"),
        Hint::RaiseMemoryLimit => {
            format!("the query needs more memory than --memory-limit allows, at a step that cannot use disk: {hint}")
        }
        Hint::SkipUnreadable => format!("{text}; --skip-unreadable leaves such a file out"),
        Hint::NameSnapshot(name) => format!("{text}: name one on the command line, as {name}=FILE"),
        Hint::RenameSnapshot => format!("{text}: write NAME=FILE"),
        Hint::RunLocally => format!("{text}: leave out --cluster"),
        Hint::SplitOrRunLocally => format!("{text}: split it, or leave out --cluster"),
        Hint::WriteLocally => format!("{text}: use -o, or Parquet"),
    };
    diagnostic.hints().iter().fold(format!("{}{}", diagnostic.label(), diagnostic.placed_message()), add)
}
