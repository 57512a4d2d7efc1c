//! What differs in the dumps of GraalVM's native images: the layout, and the ids of classes.

use super::classes::Classes;
use super::records::ClassRecord;
use super::sizes;
use crate::heap::{AddressSpace, Layout, LayoutOverrides, Packing};

const ALIGNMENT: u16 = 8;

/// The id of a class is one more than the address of its `Class` object, which is dumped as an instance.
pub(super) fn is_native_image(records: &[ClassRecord], addresses: &AddressSpace) -> bool {
    let is_made_up = |record: &ClassRecord| record.address.get() % u64::from(ALIGNMENT) == 1;
    records.len() > 1 && records.iter().all(is_made_up) && addresses.alignment() >= ALIGNMENT
}

/// Fills in every size of the classes. The dump states those of instances, and the gaps tell those of arrays.
pub(super) fn assign_sizes(classes: &mut Classes, overrides: LayoutOverrides) -> Layout {
    let choices = |usual: [u8; 2], chosen: Option<u8>| chosen.map_or(usual.to_vec(), |chosen| vec![chosen]);
    let alignment = overrides.alignment.unwrap_or(ALIGNMENT);
    let mut candidates = Vec::new();
    for header_size in choices([8, 4], overrides.header_size) {
        for reference_size in choices([8, 4], overrides.reference_size) {
            // The length follows the header, and the identity hash may follow that.
            candidates.extend([header_size + 8, header_size + 4].map(|array_header_size| Layout {
                header_size,
                reference_size,
                alignment,
                array_header_size,
                packing: Packing::FillHoles,
            }));
        }
    }
    let layout = sizes::elect(classes, &candidates);
    let mut sizes = sizes::sizes_by_fields(classes, &layout);
    for (size, class) in sizes.iter_mut().zip(&classes.list) {
        *size = class.stated_size.filter(|&stated| stated > 0).map_or(*size, |stated| layout.align(stated.into()));
    }
    // The `Class` object and the arrays that hold the statics are objects of their own, so a class's record adds nothing.
    sizes::total(classes, &layout, &sizes);
    layout
}
