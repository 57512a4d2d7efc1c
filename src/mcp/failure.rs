//! Words a failure for an assistant, with the argument that would put it right.

use super::table::shortened;
use crate::diagnostic::{Diagnostic, ErrorKind, Hint};
use crate::error::SnapshotError;
use crate::format::Remedy;
use crate::sql::Unreadable;

pub(super) const WITHHELD: &str = "This server withholds the heap's text, numbers and array contents, so work with \
    classes, sizes and references. `diagnose` sees the whole heap. Only the user can lift the limit, by starting the \
    server with --values.";

const MAX_BYTES: usize = 4096;

pub(super) fn worded(error: &Diagnostic, shows_values: bool) -> String {
    let hint = |hint: &Hint| match hint {
        Hint::GiveParameter(name) => format!("give `parameters` a value for {name}"),
        Hint::ReadAsOql => "this looks like OQL: pass it as `oql`".into(),
        Hint::AllObjects => "OQL sees live objects only, while SQL sees garbage too".into(),
        Hint::RaiseMemoryLimit => "select fewer rows or columns".into(),
        Hint::NameSnapshot(_) => "pass the earlier snapshot as `baseline`; the two are then before and after".into(),
        other => other.to_string(),
    };
    let of_kind = match error.kind() {
        ErrorKind::Lacking if !shows_values => Some(WITHHELD),
        ErrorKind::Changed => Some("the next call reads the file anew, and addresses from the old one no longer hold"),
        _ => None,
    };
    let hints = error.hints().iter().map(hint).chain(of_kind.map(str::to_owned));
    let message = shortened(error.placed_message(), MAX_BYTES);
    hints.fold(format!("{}{message}", error.label()), |text, hint| {
        format!("{text}\nhint: {}", shortened(hint, MAX_BYTES))
    })
}

/// A call can name any file below the roots, so the error does not quote one that is no snapshot.
pub(super) fn unreadable(file: Unreadable) -> Diagnostic {
    let message = match file.cause {
        SnapshotError::Cancelled => return Diagnostic::cancelled(),
        SnapshotError::Foreign { .. } => format!("{}: not a heap snapshot", file.path.display()),
        _ => file.to_string(),
    };
    Diagnostic::new(ErrorKind::Unreadable, message)
}

pub(super) fn in_arguments(remedy: Remedy) -> &'static str {
    match remedy {
        Remedy::RaiseUnpackedLimit => "the user can raise the server's --max-unpacked",
        Remedy::ChooseFromArchive | Remedy::ChooseDump => "choose one by calling `open` with its number as `dump`",
        Remedy::LocateJvm | Remedy::MatchJvm => {
            "the user can start the server with --java-home or --sysroot, naming the very JDK that the process ran on"
        }
    }
}
