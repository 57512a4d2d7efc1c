//! Class names on the way in, from a query, and on the way out, as a column.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, StringViewArray, UInt32Array};
use datafusion::arrow::compute::take;
use datafusion::common::{Result, plan_err};
use foldhash::HashMap;

use super::error::suggestion;
use crate::heap::{ClassId, Facet, Heap};

/// The class name that the user means. A dot may stand for a `$`.
pub(crate) fn resolve<'a>(heap: &'a Heap, written: &str) -> Result<&'a str> {
    if let Some(&class) = heap.classes_named(written).first() {
        return Ok(&heap.class(class).name);
    }
    let names = || heap.classes().map(|(_, class)| class.name.as_str());
    let stands_for = |name: &str| {
        name.len() == written.len()
            && name.bytes().zip(written.bytes()).all(|pair| pair.0 == pair.1 || pair == (b'$', b'.'))
    };
    match names().find(|name| stands_for(name)) {
        Some(name) => Ok(name),
        None => plan_err!("there is no class {written}{}", suggestion(written, names())),
    }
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
    let rows: UInt32Array = classes.map(|class| class.map(&mut position)).collect();
    // Taking from an empty array fails, even for rows that are all NULL.
    names.push("");
    Ok(Arc::new(take(&StringViewArray::from(names), &rows, None)?))
}
