//! Infers the array header and the reference size, which no OpenJ9 dump states.

use super::transcript::{Kind, Notes};
use crate::heap::{Layout, LayoutOverrides, Packing, ValueType};

const MIN_OBJECT_SIZE: u64 = 16;
const ARRAY_HEADERS: [u8; 4] = [8, 16, 12, 24];

pub(super) fn instance_size(stated: u64, layout: &Layout) -> u64 {
    layout.align(stated).max(MIN_OBJECT_SIZE)
}

pub(super) fn array_size(element: ValueType, length: u32, layout: &Layout) -> u64 {
    layout.array_size(element, length).max(MIN_OBJECT_SIZE)
}

/// The layout under which most arrays fill the room that they were seen to have.
pub(super) fn infer_layout(notes: &Notes, overrides: LayoutOverrides) -> Layout {
    let object = notes.classes.iter().find(|class| class.name == "java.lang.Object");
    let stated_header = object.and_then(|object| u8::try_from(object.instance_size?).ok());
    let layout = |reference_size, array_header_size| Layout {
        header_size: overrides.header_size.or(stated_header).unwrap_or(reference_size),
        reference_size,
        alignment: overrides.alignment.unwrap_or(8),
        array_header_size,
        packing: Packing::FillHoles,
    };
    let votes = |layout: &Layout| -> usize {
        let of_kind = notes.kinds.iter().map(|kind| {
            let element = match kind.kind {
                Kind::ArrayOf(_) => ValueType::Object,
                Kind::PrimitiveArray(element) => element,
                Kind::InstanceOf(_) | Kind::Named(_) => return 0,
            };
            kind.samples.iter().filter(|&&(length, extent)| array_size(element, length, layout) == extent).count()
        });
        of_kind.sum()
    };
    let reference_sizes = overrides.reference_size.map_or([4, notes.id_size], |size| [size; 2]);
    let candidates = reference_sizes.into_iter().flat_map(|size| ARRAY_HEADERS.map(|header| layout(size, header)));
    candidates.rev().max_by_key(votes).unwrap_or(layout(4, 8))
}
