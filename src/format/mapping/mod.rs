//! Gives classes, fields and frames the names that they had before ProGuard or R8 shortened them.

mod fields;
mod file;
mod frames;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Result, SnapshotError};
use crate::heap::{Class, Facet, Heap, Model, is_of_jdk};
use fields::Order;
pub(crate) use file::Mapping;

/// The mappings of a session's snapshots.
#[derive(Clone, Debug, Default)]
pub(crate) struct Mappings {
    /// For the snapshots that have none of their own.
    pub common: Option<Arc<Mapping>>,
    /// Each with the path of its snapshot, or the end of that path.
    pub own: Vec<(PathBuf, Arc<Mapping>)>,
}

impl Mappings {
    pub fn is_empty(&self) -> bool {
        self.common.is_none() && self.own.is_empty()
    }

    /// Restores the names in a heap that has just been opened from `path`.
    pub fn apply(&self, path: &Path, heap: &mut Heap) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let own = self.own.iter().filter(|(end, _)| path.ends_with(end)).max_by_key(|(end, _)| end.as_os_str().len());
        // A slip in the snapshot's name must not leave its names obfuscated without a word.
        let mapping = own.map(|(_, mapping)| mapping).or(self.common.as_ref());
        let mapping =
            mapping.ok_or_else(|| SnapshotError::unsupported("none of the mappings is given for this file"))?;
        let warning = heap.rename(mapping.identity, |model| restore(mapping, model))?;
        warning.into_iter().for_each(|warning| heap.monitor().warn(warning));
        Ok(())
    }
}

/// Returns a warning, if there is cause for one.
fn restore(mapping: &Mapping, model: &mut Model) -> Result<Option<String>> {
    let misfit = |why: String| {
        SnapshotError::unsupported(format!("the mapping does not fit: {why}; use the one from the very build that ran"))
    };
    let (order, has_fields) = (Order::of(&model.classes), model.info.offers.contains(&Facet::FieldValues));
    let (mut is_used, mut unresolved) = (false, Vec::new());
    for class in model.classes.iter_mut().filter(|class| !(class.loader.is_none() && is_of_jdk(&class.name))) {
        if let Some(entry) = mapping.class(&class.name) {
            if has_fields && class.object_size.is_some() {
                let restored = fields::restore(mapping, &entry, class, order).map_err(misfit)?;
                is_used |= restored.has_renamed;
                unresolved.extend(restored.is_ambiguous.then_some(entry.original));
            }
            class.methods.iter_mut().for_each(|method| frames::restore_method(mapping, &entry, method));
        }
        restore_descriptors(mapping, class);
        let name = mapping.type_name(&class.name);
        is_used |= name != class.name;
        class.name = name;
    }
    if !is_used {
        return Err(misfit("the snapshot has none of the classes that it renames".into()));
    }
    frames::restore_stacks(mapping, model);
    Ok(unresolved.iter().min().map(|example| {
        format!(
            "in {} classes, such as {example}, several fields have one short name and the snapshot does not tell \
             which is which; they keep their short names",
            unresolved.len()
        )
    }))
}

fn restore_descriptors(mapping: &Mapping, class: &mut Class) {
    for member in class.methods.iter_mut().chain(&mut class.field_declarations) {
        member.descriptor = mapping.descriptor(&member.descriptor);
    }
}
