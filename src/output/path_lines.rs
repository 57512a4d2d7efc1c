//! The text of a path, with a step on each line.

use crate::graph::ARROW;

/// Whether the text starts with the kind of a root, as in `[jni_global] ` or `[thread_object "main"] `.
pub(super) fn is_path(text: &str) -> bool {
    let is_of_kind = |character: char| character.is_ascii_lowercase() || character == '_';
    let after_kind = text.strip_prefix('[').map(|rest| rest.trim_start_matches(is_of_kind));
    after_kind.is_some_and(|rest| rest.starts_with("] ") || rest.starts_with(" \""))
}

/// A folded pattern of several steps stays on one line.
pub(super) fn path_lines(path: &str) -> Vec<String> {
    let (mut lines, mut is_folded) = (Vec::<String>::new(), false);
    for step in path.split(ARROW) {
        match lines.last_mut() {
            None => lines.push(step.into()),
            Some(line) if is_folded => line.extend([ARROW, step]),
            Some(_) => lines.push(format!("{}{step}", ARROW.trim_start())),
        }
        is_folded = (is_folded || step.starts_with('(') && !step.ends_with(" more steps)")) && !step.contains(") x ");
    }
    lines
}
