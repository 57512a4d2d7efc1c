//! `.inspect`: an object as a tree, with its referrers.

use foldhash::HashSet;

use super::Console;
use super::commands::{first_word, unquoted};
use crate::cli::failure::Failure;
use crate::cli::runner::Runner;
use crate::diagnostic::Diagnostic;
use crate::heap::{Address, Heap, Lookup, Object, Shape, Slot, Value};
use crate::output::Row;
use crate::snapshot::Part;
use crate::sql::functions::format_bytes;
use crate::sql::{Parameter, Parameters, class_names};

const DEFAULT_DEPTH: usize = 2;
const MAX_DEPTH: usize = 16;
const MAX_LINES: usize = 2000;
const MAX_ELEMENTS: u32 = 10;
const MAX_LABEL: usize = 100;
const MAX_REFERRERS: usize = 20;

const HELD: &str = "select retained_size(object_at($address)) as bytes, path_to_root(object_at($address)) as path";
const REFERRERS: &str = "select source, kind, name, idx from refs where target = $address limit $limit";

pub(super) fn run(console: &mut Console, rest: &str) -> Result<(), Failure> {
    let usage = || Failure::Usage(format!("write .inspect 0x7ff0a8, and if you like a depth of up to {MAX_DEPTH}"));
    let (written, depth) = first_word(rest);
    let depth = if depth.is_empty() { Some(DEFAULT_DEPTH) } else { depth.parse().ok() };
    let depth = depth.filter(|&depth| depth <= MAX_DEPTH).ok_or_else(usage)?;

    let snapshot = console.session.snapshots().main().clone();
    let address = match written.trim_start_matches('@') {
        number if number.starts_with(|first: char| first.is_ascii_digit()) => {
            parse_address(number).ok_or_else(usage)?
        }
        name => class_address(snapshot.heap(), unquoted(name))?,
    };
    console.runner().with_run(|run| run.build(&[Part::Addresses]))?;
    let lookup = snapshot.heap().lookup().map_err(Diagnostic::from)?;
    let object =
        lookup.object(address).ok_or_else(|| Diagnostic::invalid(format!("there is no object at {address}")))?;
    let title = format!("{}, {}", describe(lookup, address), format_bytes(object.size as i64));
    let mut tree = Tree { lookup, lines: vec![title], seen: HashSet::from_iter([address]) };
    tree.add_members(&object, "", depth);
    // The graph may take a while, so the object comes first.
    console.print(tree.lines)?;
    let lines = holders(console.runner(), lookup, address)?;
    console.print(lines)
}

/// Hex, or decimal as `address_of` gives it. Logs and other tools pad either with zeros.
fn parse_address(text: &str) -> Option<Address> {
    let hex = text.strip_prefix("0x").or_else(|| text.strip_prefix("0X"));
    Address::new(hex.map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16)).ok()?)
}

fn class_address(heap: &Heap, written: &str) -> Result<Address, Diagnostic> {
    let name = class_names::resolve(heap, written)?;
    let addresses: Vec<Address> =
        heap.classes_named(name).iter().filter_map(|&class| heap.class(class).address).collect();
    match addresses[..] {
        [only] => Ok(only),
        [] => Err(Diagnostic::invalid(format!("the snapshot has no object for the class {name}"))),
        _ => Err(Diagnostic::invalid(format!("several loaders define {name}: .classes lists their addresses"))),
    }
}

fn describe(lookup: Lookup, address: Address) -> String {
    let mut label = lookup.label(address);
    if let Some((cut, _)) = label.char_indices().nth(MAX_LABEL) {
        label.replace_range(cut.., "…");
    }
    match lookup.object(address).and_then(|object| object.length()) {
        Some(length) => format!("{address} {label}, length {length}"),
        None => format!("{address} {label}"),
    }
}

struct Tree<'a> {
    lookup: Lookup<'a>,
    lines: Vec<String>,
    seen: HashSet<Address>,
}

impl<'a> Tree<'a> {
    /// Recurses no deeper than `MAX_DEPTH`.
    fn add_members(&mut self, object: &Object<'a>, indent: &str, depth: usize) {
        if depth == 0 {
            return;
        }
        let members = self.members(object);
        let left_out = object.length().map_or(0, |length| length as usize - members.len());
        for (position, (name, value)) in members.iter().enumerate() {
            if self.lines.len() >= MAX_LINES {
                return self.lines.push(format!("{indent}└─ …"));
            }
            let is_last = position + 1 == members.len() && left_out == 0;
            let (branch, below) = if is_last { ("└─", "   ") } else { ("├─", "│  ") };
            self.lines.push(format!("{indent}{branch} {name} = {}", self.show(*value)));
            let target = value.address().and_then(|address| self.lookup.object(address));
            if let Some(target) = target.filter(|target| depth > 1 && self.has_more_than_label(target))
                && self.seen.insert(target.address)
            {
                self.add_members(&target, &format!("{indent}{below}"), depth - 1);
            }
        }
        if left_out > 0 {
            self.lines.push(format!("{indent}└─ … {left_out} more"));
        }
    }

    fn has_more_than_label(&self, object: &Object<'a>) -> bool {
        object.length().is_some()
            || (object.shape == Shape::Instance
                && self.lookup.label(object.address) == self.lookup.heap().class(object.class).name)
    }

    fn members(&self, object: &Object<'a>) -> Vec<(String, Value)> {
        let heap = self.lookup.heap();
        if object.length().is_some() {
            return heap
                .elements(object, 0..MAX_ELEMENTS)
                .enumerate()
                .map(|(at, value)| (format!("[{at}]"), value))
                .collect();
        }
        let mut members = Vec::new();
        heap.visit(object, |slot, value| match slot {
            Slot::Field(field) => members.push((heap.field(field).name.clone(), value)),
            Slot::Static(field) if !field.is_internal() => members.push((format!("static {}", field.name), value)),
            _ => {}
        });
        members
    }

    fn show(&self, value: Value) -> String {
        match value {
            Value::Object(None) => "null".into(),
            Value::Object(Some(address)) => describe(self.lookup, address),
            Value::Boolean(boolean) => boolean.to_string(),
            Value::Char(unit) => format!("'{}'", String::from_utf16_lossy(&[unit])),
            Value::Float(fraction) => format!("{fraction:?}"),
            Value::Double(fraction) => format!("{fraction:?}"),
            _ => value.integer().unwrap_or_default().to_string(),
        }
    }
}

fn holders(runner: Runner, lookup: Lookup, address: Address) -> Result<Vec<String>, Failure> {
    let values = Parameters::from([
        ("address".into(), Parameter::Address(address.get())),
        ("limit".into(), Parameter::Integer(MAX_REFERRERS as i64 + 1)),
    ]);
    let held = runner.fetch(HELD, &values)?;
    let mut lines = vec![String::new()];
    lines.extend(held.rows().map(|row| match row.integer("bytes") {
        Some(bytes) => format!("Retains {}, and is held by {}", format_bytes(bytes), row.text("path")),
        None => "No GC root reaches it.".into(),
    }));
    let referrers = runner.fetch(REFERRERS, &values)?;
    let referrer = |row: Row| {
        let via = match (row.text("name"), row.integer("idx")) {
            (_, Some(index)) => format!("[{index}]"),
            ("", None) => format!("<{}>", row.text("kind")),
            (name, None) => name.to_owned(),
        };
        Some(format!("  {via} of {}", describe(lookup, parse_address(row.text("source"))?)))
    };
    lines.push(if referrers.is_empty() { "No referrers." } else { "Referrers:" }.into());
    lines.extend(referrers.rows().take(MAX_REFERRERS).filter_map(referrer));
    if referrers.rows().count() > MAX_REFERRERS {
        lines.push(format!("  … and more: select * from refs where target = {address};"));
    }
    Ok(lines)
}
