//! `.path`: the way from a GC root to an object, a step on each line.

use super::Console;
use super::commands::{first_word, unquoted};
use super::objects::parse_address;
use crate::cli::failure::Failure;
use crate::heap::{Address, Lookup, Shape};
use crate::output::Row;
use crate::sql::Parameter;
use crate::sql::functions::format_bytes;

/// Of more steps than this that are alike, only the first and the last are shown.
const MAX_ALIKE: usize = 3;

pub(super) fn run(console: &mut Console, rest: &str) -> Result<(), Failure> {
    let (written, ignored) = first_word(rest);
    let ignored: Vec<&str> = ignored.split_whitespace().map(unquoted).collect();
    let lines = lines(console, console.object_named(written)?, &ignored)?;
    let none = if ignored.is_empty() { "No GC root reaches it." } else { "No path is left." };
    if lines.is_empty() { console.print([none]) } else { console.print(lines) }
}

/// There are none if there is no path.
pub(super) fn lines(console: &Console, end: Address, ignored: &[&str]) -> Result<Vec<String>, Failure> {
    let mut values = console.naming(Some(end))?;
    let names: Vec<String> = (0..ignored.len()).map(|nth| format!("$ignored{nth}")).collect();
    values.extend(names.iter().zip(ignored).map(|(name, &item)| (name[1..].into(), Parameter::Text(item.into()))));
    let query = format!(
        "select *, retained_size(address) as bytes from path_steps(object_at($address, $snapshot), [{}]) order by depth",
        names.join(", ")
    );
    let (steps, lookup) = (console.runner().fetch(&query, &values)?, console.lookup()?);
    let steps: Vec<Row> = steps.rows().collect();
    let is_alike = |one: &Row, other: &Row| {
        ["class_name", "kind", "field", "root_kind"].iter().all(|column| one.text(column) == other.text(column))
    };
    let (mut lines, mut expected) = (Vec::new(), 0);
    for run in steps.chunk_by(is_alike) {
        let shown = if run.len() > MAX_ALIKE { &[run[0], run[run.len() - 1]][..] } else { run };
        for &step in shown {
            let depth = step.integer("depth").unwrap_or(expected);
            if depth > expected {
                lines.push(format!("{:>10}  … {} more steps", "", depth - expected));
            }
            let bytes = step.integer("bytes").map(format_bytes).unwrap_or_default();
            lines.push(format!("{bytes:>10}  {} {}", step.text("address"), step_text(lookup, step)));
            expected = depth + 1;
        }
    }
    Ok(lines)
}

/// As `path_to_root` words it.
fn step_text(lookup: Lookup, step: Row) -> String {
    let object = parse_address(step.text("address")).and_then(|address| lookup.object(address));
    let thread = object.filter(|object| lookup.heap().descends_from(object.class, "java.lang.Thread"));
    let mut text = match (step.text("root_kind"), thread.and_then(|thread| lookup.thread_facts(&thread).name)) {
        ("", _) => String::new(),
        (kind, None) => format!("[{kind}] "),
        (kind, Some(name)) => format!("[{kind} \"{name}\"] "),
    };
    text += if object.is_some_and(|object| matches!(object.shape, Shape::Class(_))) { "class " } else { "" };
    let class = step.text("class_name");
    text += &match (step.text("field"), step.integer("idx")) {
        ("", Some(index)) => format!("{}[{index}]", class.strip_suffix("[]").unwrap_or(class)),
        ("", None) => class.to_owned(),
        (field, _) => format!("{class}.{field}"),
    };
    if !matches!(step.text("strength"), "" | "strong") {
        text.extend([" (", step.text("strength"), ")"]);
    }
    if !step.text("frame").is_empty() {
        text.extend([" in ", step.text("frame")]);
    }
    text
}
