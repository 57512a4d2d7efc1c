//! What differs in the dumps of Android's runtimes, Dalvik and ART: sizes, and named heaps.

use serde::{Deserialize, Serialize};

use super::classes::Classes;
use super::outline::{Outline, Stretch};
use crate::heap::{Address, CLASS_CLASS, Class, Layout, Locator, Packing, Region, STRING_CLASS, ValueType};

const ALIGNMENT: u16 = 8;
const DALVIK_ARRAY_HEADER: u8 = 16;
const ART_ARRAY_HEADER: u8 = 12;

/// Android states true instance sizes. It also lists arrays that are really the tail of another
/// object, and so have no header of their own.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Android {
    /// ART's `String`, whose characters are inside it, with the size of an empty one.
    pub inline_string: Option<(Address, u64)>,
}

impl Android {
    pub fn of(classes: &[Class]) -> Self {
        let string = classes.iter().find(|class| class.name == STRING_CLASS && class.instances.count > 0);
        let inline = string.filter(|string| string.fields.iter().all(|field| field.name != "offset"));
        Self { inline_string: inline.and_then(|string| string.address.zip(string.instance_size)) }
    }

    /// `string_before` is the address of the string whose record ends where the array's starts.
    pub fn tail_size(&self, array: Address, bytes: u64, string_before: Option<Address>) -> Option<u64> {
        if !array.get().is_multiple_of(ALIGNMENT.into()) {
            return Some(bytes);
        }
        let (_, empty_size) = self.inline_string?;
        (array.get().checked_sub(string_before?.get())? <= empty_size).then(|| bytes.next_multiple_of(ALIGNMENT.into()))
    }
}

/// `hprof-conv` and `export` write HotSpot's version of the format, so only the classes tell. Tests on a JVM may load
/// Android's classes too, but not with the boot loader.
pub(super) fn is_android(classes: &[Class]) -> bool {
    let is_of_runtime = |class: &Class| {
        class.name.starts_with("dalvik.system.")
            || class.fields.iter().any(|field| field.name == "shadow$_klass_")
            || class.static_value("$staticOverhead").is_some()
    };
    classes.iter().any(|class| class.stated_size.is_some() && class.loader.is_none() && is_of_runtime(class))
}

/// Fills in the sizes of instances and class objects. Totals take a scan.
pub(super) fn assign_sizes(classes: &mut Classes) -> Layout {
    let is_art = classes.list.iter().any(|class| class.name == "java.lang.Object" && !class.fields.is_empty());
    let array_header_size = if is_art { ART_ARRAY_HEADER } else { DALVIK_ARRAY_HEADER };
    let layout = Layout {
        header_size: 8,
        reference_size: 4,
        alignment: ALIGNMENT,
        array_header_size,
        packing: Packing::FillHoles,
    };
    // A writer that states sizes as HotSpot does leaves Dalvik's header out, and so says 0 for an `Object`.
    let lacks_headers =
        classes.list.iter().any(|class| class.name == "java.lang.Object" && class.stated_size == Some(0));
    let unstated = if lacks_headers { layout.header_size.into() } else { 0 };
    let stated = |class: &Class| class.stated_size.map_or(0, |size| u64::from(size) + unstated);
    let class_size = classes.list.iter().find(|class| class.name == CLASS_CLASS).map_or(0, stated);
    for class in &mut classes.list {
        // Dalvik charges the statics to an array of that name.
        let has_own_statics = class.static_value("$staticOverhead").is_none();
        let statics = class.statics.iter().filter(|_| has_own_statics).map(|field| field.value.value_type());
        let static_bytes: u64 = statics.map(|of: ValueType| layout.width(of)).sum();
        class.object_size = class.object_size.and(Some(layout.align(class_size + static_bytes)));
        class.instance_size =
            class.element.is_none().then(|| layout.align(stated(class).max(layout.header_size.into())));
    }
    layout
}

/// A heap's name holds until the next one, or the end of its segment.
pub(super) fn regions(marks: &[(usize, u64)], stretches: &[Stretch], outline: &Outline) -> Vec<Region> {
    let named =
        marks.iter().map(|&(offset, name)| (offset, outline.name(name).map(|name| name.chars().take(64).collect())));
    let ends = stretches.iter().filter(|_| !marks.is_empty()).map(|stretch| (stretch.range.end, None));
    let mut regions: Vec<_> =
        named.chain(ends).map(|(offset, name)| Region { start: Locator(offset as u64), name }).collect();
    regions.sort_by_key(|region| region.start);
    regions
}
