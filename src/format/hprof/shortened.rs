//! Arrays that the dumper shortened to fit a record of 4 GiB. Nothing says so but their length.

use rayon::prelude::*;

use crate::error::Result;
use crate::heap::{Address, Chunk, ClassId, ClassSet, Loss, Model, Object, Source, ValueType};
use crate::monitor::Monitor;

/// A full record has so many bytes of elements, whatever its header and their width.
const FULL_RECORD: u64 = u32::MAX as u64 - 40;
/// No shortened array has fewer elements.
pub(super) const MIN_LENGTH: u32 = (FULL_RECORD / 8) as u32;

/// Returns the sizes of such arrays, which reach to the next object, and corrects the totals.
pub(super) fn resize(model: &mut Model, source: &dyn Source, monitor: &Monitor) -> Result<Vec<(Address, u64)>> {
    let all: ClassSet = (0..model.classes.len() as u32).map(ClassId).collect();
    let mut arrays: Vec<Object> = Vec::new();
    for chunk in model.chunks.iter().filter(|chunk| chunk.span.end - chunk.span.start >= FULL_RECORD) {
        source.scan(chunk, &all, &mut arrays);
        arrays.retain(|array| (FULL_RECORD..=u32::MAX.into()).contains(&(array.data.len() as u64)));
    }
    let mut sizes = Vec::new();
    for array in arrays {
        let next_in = |chunk: &Chunk| {
            let mut places = Vec::new();
            monitor.check().map(|()| source.locate(chunk, &all, &mut places)).ok()?;
            places.into_iter().map(|(address, _)| address).filter(|&address| address > array.address).min()
        };
        let classes = model.classes.iter().filter_map(|class| class.address).filter(|&address| address > array.address);
        let next = classes.chain(model.chunks.par_iter().filter_map(next_in).min()).min();
        monitor.check()?;
        let class = &mut model.classes[array.class.index()];
        let Some(element) = class.element else { continue };
        let possible = array.size..=model.info.layout.array_size(element, i32::MAX as u32);
        let gap = next.map(|next| next.get() - array.address.get()).filter(|gap| possible.contains(gap));
        model.warnings.push(format!(
            "the JVM shortened the {} at {} to fit 4 GiB, so its last elements are missing, and its size is {}",
            class.name,
            array.address,
            if gap.is_some() { "the distance to the next object" } else { "too small" }
        ));
        if element == ValueType::Object {
            model.info.loss = Some(Loss::ShortenedArray);
        }
        if let Some(size) = gap {
            class.instances.bytes = class.instances.bytes.saturating_add(size - array.size);
            sizes.push((array.address, size));
        }
    }
    Ok(sizes)
}
