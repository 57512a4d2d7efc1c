//! Class names on the way in, from a query, and on the way out, as a column.

use std::collections::BTreeSet;

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, plan_err};
use foldhash::HashMap;

use super::error::suggestion;
use super::types::{shared_text_array, split_nulls};
use crate::heap::{ClassId, Facet, Heap};

/// So many of the classes that share a short name are listed.
const MAX_CANDIDATES: usize = 5;

/// The class name that the user means. A dot may stand for a `$`, and the package or outer class may be left out
/// where only one class fits.
pub(crate) fn resolve<'a>(heap: &'a Heap, written: &str) -> Result<&'a str> {
    if let Some(&class) = heap.classes_named(written).first() {
        return Ok(&heap.class(class).name);
    }
    let names = || heap.classes().map(|(_, class)| class.name.as_str());
    let fitting: BTreeSet<&str> = names().filter(|name| ends_as(name, written)).collect();
    let whole: Vec<&str> = fitting.iter().copied().filter(|name| name.len() == written.len()).collect();
    let candidates = if whole.is_empty() { Vec::from_iter(fitting) } else { whole };
    match candidates[..] {
        [] => plan_err!("there is no class {written}{}", suggestion(written, names())),
        [only] => Ok(only),
        _ => plan_err!(
            "{} classes are named {written}: write one in full, such as {}",
            candidates.len(),
            candidates[..candidates.len().min(MAX_CANDIDATES)].join(" or ")
        ),
    }
}

/// Whether `written` spells the last parts of the name, or all of it.
fn ends_as(name: &str, written: &str) -> bool {
    let Some(start) = name.len().checked_sub(written.len()).filter(|_| !written.is_empty()) else { return false };
    let (before, tail) = name.as_bytes().split_at(start);
    matches!(before.last(), None | Some(b'.' | b'$'))
        && tail.iter().copied().zip(written.bytes()).all(|pair| pair.0 == pair.1 || pair == (b'$', b'.'))
}

/// Like `resolve`, for a class whose subtypes are asked for.
pub(crate) fn resolve_supertype<'a>(heap: &'a Heap, written: &str) -> Result<&'a str> {
    heap.require(Facet::Superclasses)?;
    let name = resolve(heap, written)?;
    if heap.classes_named(name.trim_end_matches("[]")).iter().map(|&class| heap.may_be_interface(class)).min()
        == Some(true)
    {
        return plan_err!(
            "{name} may be an interface, and this snapshot does not record which classes implement one: \
             name a superclass, or use instances('regex')"
        );
    }
    Ok(name)
}

/// Each distinct name is copied once, however many rows have it.
pub(crate) fn name_array(heap: &Heap, classes: impl Iterator<Item = Option<ClassId>>) -> Result<ArrayRef> {
    let mut positions: HashMap<ClassId, u32> = HashMap::default();
    let mut names = Vec::new();
    let mut position = |class: ClassId| {
        *positions.entry(class).or_insert_with(|| {
            names.push(heap.class(class).name.as_str());
            names.len() as u32 - 1
        })
    };
    let rows = split_nulls(classes.map(|class| class.map(&mut position)), 0);
    shared_text_array(&names, rows)
}
