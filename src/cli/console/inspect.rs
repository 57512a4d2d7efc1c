//! `.inspect`: an object as a tree, with its path from a root and its referrers.

use foldhash::HashSet;

use super::commands::first_word;
use super::objects::{describe, parse_address};
use super::{Console, path};
use crate::cli::failure::Failure;
use crate::diagnostic::Diagnostic;
use crate::graph::Retention;
use crate::heap::{Address, Collection, Lookup, Object, Shape, Slot, Value};
use crate::output::Row;
use crate::snapshot::Part;
use crate::sql::Parameter;
use crate::sql::functions::format_bytes;

const DEFAULT_DEPTH: usize = 2;
const MAX_DEPTH: usize = 16;
const MAX_LINES: usize = 2000;
const MAX_ELEMENTS: usize = 10;
const MAX_REFERRERS: usize = 20;

const REFERRERS: &str = "select source, kind, field, idx from referrers(object_at($address, $snapshot), $limit)";

pub(super) fn run(console: &mut Console, rest: &str) -> Result<(), Failure> {
    let usage = || Failure::Usage(format!("write .inspect 0x7ff0a8, and if you like a depth of up to {MAX_DEPTH}"));
    let (written, depth) = first_word(rest);
    let depth = if depth.is_empty() { Some(DEFAULT_DEPTH) } else { depth.parse().ok() };
    let depth = depth.filter(|&depth| depth <= MAX_DEPTH).ok_or_else(usage)?;

    let address = console.object_named(written)?;
    // Without a graph, as after Ctrl-C, the fields are still worth showing.
    let built = console.runner().with_run(|run| run.build(&[Part::Retention]));
    let snapshot = console.session.snapshots().main().clone();
    let retention = built.as_ref().ok().and_then(|()| snapshot.graph().ok()?.retention().ok());
    let lookup = snapshot.heap().lookup().map_err(Diagnostic::from)?;
    let mut tree = Tree { lookup, retention, lines: Vec::new(), seen: HashSet::from_iter([address]) };
    if let Some(object) = lookup.object(address) {
        let size = format_bytes(object.size as i64);
        tree.lines.push(format!("{}, {size}{}", describe(lookup, address), tree.retained(address)));
        tree.add_members(&object, "", depth);
    }
    console.print(tree.lines)?;
    built?;
    let (path, mut lines) = (path::lines(console, address, &[])?, vec![String::new()]);
    lines.push(if path.is_empty() { "No GC root reaches it." } else { "Path from a GC root:" }.into());
    lines.extend(path);
    lines.extend(referrers(console, address)?);
    console.print(lines)
}

struct Tree<'a> {
    lookup: Lookup<'a>,
    retention: Option<&'a Retention>,
    lines: Vec<String>,
    seen: HashSet<Address>,
}

impl<'a> Tree<'a> {
    /// Recurses no deeper than `MAX_DEPTH`.
    fn add_members(&mut self, object: &Object<'a>, indent: &str, depth: usize) {
        if depth == 0 {
            return;
        }
        let (members, left_out) = self.members(object, indent.is_empty());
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

    /// With the number of elements or entries that are left out. Of collections, only the inspected one has its fields.
    fn members(&self, object: &Object<'a>, is_inspected: bool) -> (Vec<(String, Value)>, u64) {
        let (heap, collection) = (self.lookup.heap(), self.lookup.collection(object));
        let content: Vec<_> = match &collection {
            Some(collection) => self.entries(collection),
            None => (0..).map(|at| format!("[{at}]")).zip(heap.elements(object, 0..MAX_ELEMENTS as u32)).collect(),
        };
        let left_out = self.lookup.size(object).unwrap_or(0).saturating_sub(content.len() as u64);
        let mut members = Vec::new();
        if !matches!(object.shape, Shape::Array { .. }) && (is_inspected || collection.is_none()) {
            heap.visit(object, |slot, value| match slot {
                Slot::Field(field) => members.push((heap.field(field).name.clone(), value)),
                Slot::Static(field) if !field.is_internal() => members.push((format!("static {}", field.name), value)),
                _ => {}
            });
        }
        members.extend(content);
        (members, left_out)
    }

    fn entries(&self, collection: &Collection) -> Vec<(String, Value)> {
        let key = |key: Value| key.address().map_or_else(|| self.show(key), |key| describe(self.lookup, key));
        let entries = collection.first(MAX_ELEMENTS).into_values().enumerate();
        let entries = entries.map(|(at, [first, value])| match collection.is_map() {
            true => (format!("[{}]", key(first)), value),
            false => (format!("[{at}]"), first),
        });
        entries.collect()
    }

    fn show(&self, value: Value) -> String {
        match value {
            Value::Object(None) => "null".into(),
            Value::Object(Some(address)) => describe(self.lookup, address) + &self.retained(address),
            Value::Boolean(boolean) => boolean.to_string(),
            Value::Char(unit) => format!("'{}'", String::from_utf16_lossy(&[unit])),
            Value::Float(fraction) => format!("{fraction:?}"),
            Value::Double(fraction) => format!("{fraction:?}"),
            _ => value.integer().unwrap_or_default().to_string(),
        }
    }

    fn retained(&self, address: Address) -> String {
        let bytes = self.retention.and_then(|retention| retention.size(self.lookup.index_of(address)?));
        bytes.map_or(String::new(), |bytes| format!(", retains {}", format_bytes(bytes as i64)))
    }
}

fn referrers(console: &Console, address: Address) -> Result<Vec<String>, Failure> {
    let mut values = console.naming(Some(address))?;
    values.insert("limit".into(), Parameter::Integer(MAX_REFERRERS as i64 + 1));
    let (referrers, lookup) = (console.runner().fetch(REFERRERS, &values)?, console.lookup()?);
    let referrer = |row: Row| {
        let via = match (row.text("field"), row.integer("idx")) {
            ("", Some(index)) => format!("[{index}]"),
            ("", None) => format!("<{}>", row.text("kind")),
            (field, _) => field.to_owned(),
        };
        Some(format!("  {via} of {}", describe(lookup, parse_address(row.text("source"))?)))
    };
    let mut lines = vec![if referrers.is_empty() { "No referrers." } else { "Referrers:" }.to_owned()];
    lines.extend(referrers.rows().take(MAX_REFERRERS).filter_map(referrer));
    if referrers.rows().count() > MAX_REFERRERS {
        lines.push(format!("  … and more: select * from referrer_groups({address});"));
    }
    Ok(lines)
}
