//! Infers the JVM's object layout, which HPROF does not record, and sizes the classes by it.

use foldhash::HashMap;

use super::classes::Classes;
use super::tally::Tally;
use crate::heap::{
    AddressSpace, CLASS_CLASS, ClassId, Footprint, Layout, LayoutOverrides, Packing, STACK_CHUNK_CLASS, ValueType,
};

/// The JVM's own fields in a `StackChunk`. The stack follows them, so no gap shows them.
const STACK_CHUNK_HIDDEN: [ValueType; 5] =
    [ValueType::Object, ValueType::Long, ValueType::Int, ValueType::Byte, ValueType::Byte];

/// What `@Contended` adds on each side of a field or class.
const CONTENDED_PADDING: u64 = 128;
const MAX_HIDDEN: u64 = 64;
const MAX_PADDING: u64 = 4 * CONTENDED_PADDING + MAX_HIDDEN;

/// Classes that some JDK extends with hidden fields or padding, with the most that it may add.
const EXTENDED: &[(&str, u64)] = &[
    (CLASS_CLASS, MAX_HIDDEN),
    ("java.lang.ClassLoader", MAX_HIDDEN),
    ("java.lang.Module", MAX_HIDDEN),
    ("java.lang.StackFrameInfo", MAX_HIDDEN),
    ("java.lang.Thread", MAX_PADDING),
    ("java.lang.VirtualThread", MAX_HIDDEN),
    ("java.lang.invoke.CallSite", MAX_HIDDEN),
    ("java.lang.invoke.MemberName", MAX_HIDDEN),
    ("java.lang.invoke.MethodHandleNatives$CallSiteContext", MAX_HIDDEN),
    ("java.lang.invoke.ResolvedMethodName", MAX_HIDDEN),
    ("java.util.concurrent.ConcurrentHashMap$CounterCell", MAX_PADDING),
    ("java.util.concurrent.Exchanger$Node", MAX_PADDING),
    ("java.util.concurrent.Exchanger$Slot", MAX_PADDING),
    ("java.util.concurrent.ForkJoinPool", MAX_PADDING),
    ("java.util.concurrent.ForkJoinPool$WorkQueue", MAX_PADDING),
    ("java.util.concurrent.SubmissionPublisher$BufferedSubscription", MAX_PADDING),
    ("java.util.concurrent.atomic.Striped64$Cell", MAX_PADDING),
];

/// Fills in every size of the classes.
pub(super) fn assign(
    classes: &mut Classes,
    addresses: &AddressSpace,
    id_size: usize,
    overrides: LayoutOverrides,
) -> Layout {
    // Ids that the JVM could not have as addresses say nothing about sizes.
    let has_gaps = addresses.alignment() >= 8;
    let candidates = candidates(classes, addresses, id_size, overrides);
    let layout = if has_gaps { elect(classes, &candidates) } else { candidates[0] };

    let mut sizes = sizes_by_fields(classes, &layout);
    if has_gaps && overrides == LayoutOverrides::default() {
        correct_by_gaps(classes, &layout, &mut sizes);
    }
    let class_size = classes.list.iter().position(|class| class.name == CLASS_CLASS).map_or(0, |class| sizes[class]);
    for class in &mut classes.list {
        let statics = class.statics.iter().filter(|field| !field.is_internal());
        let static_bytes: u64 = statics.map(|field| layout.width(field.value.value_type())).sum();
        class.object_size = class.object_size.and(Some(layout.align(class_size + static_bytes)));
    }
    total(classes, &layout, &sizes);
    layout
}

/// Fills in the size of each class's instances, and their total.
pub(super) fn total(classes: &mut Classes, layout: &Layout, sizes: &[u64]) {
    for ((class, tally), &size) in classes.list.iter_mut().zip(&classes.tallies).zip(sizes) {
        class.instance_size = class.element.is_none().then_some(size);
        class.instances.bytes = match class.element.zip(tally.as_ref()) {
            Some((element, tally)) => tally.array_bytes(element, layout),
            None => class.instances.count.saturating_mul(size),
        };
    }
}

/// The first of the layouts with the most votes.
pub(super) fn elect(classes: &Classes, candidates: &[Layout]) -> Layout {
    *candidates.iter().rev().max_by_key(|layout| votes(classes, layout)).unwrap_or(&candidates[0])
}

/// The layouts that the dump's statics and the user allow, most likely first. There is at least one.
fn candidates(classes: &Classes, addresses: &AddressSpace, id_size: usize, overrides: LayoutOverrides) -> Vec<Layout> {
    let allowed =
        |usual: &[u8], stated: Option<i64>| match usual.iter().find(|&&value| Some(i64::from(value)) == stated) {
            Some(&value) => vec![value],
            None => usual.to_vec(),
        };
    let unsafe_constant = |name: &str| {
        let holders =
            classes.list.iter().filter(|class| matches!(&*class.name, "jdk.internal.misc.Unsafe" | "sun.misc.Unsafe"));
        holders.filter_map(|class| class.static_value(name)?.integer()).max()
    };
    let reference_sizes = match overrides.reference_size {
        Some(size) => vec![size],
        None if id_size == 4 => vec![4],
        None => allowed(&[4, 8], unsafe_constant("ARRAY_OBJECT_INDEX_SCALE")),
    };
    let usual_array_headers: &[u8] = match overrides.header_size.or((id_size == 4).then_some(8)) {
        Some(8) => &[12],
        Some(12) => &[16],
        Some(_) => &[24, 20],
        None => &[16, 24, 20, 12],
    };
    let alignments = match overrides.alignment {
        Some(alignment) => vec![alignment],
        None => (3..=8).map(|log| 1 << log).filter(|&alignment| alignment <= addresses.alignment().max(8)).collect(),
    };
    let is_recent = classes.list.iter().any(|class| class.name == "java.lang.Record");
    let packings =
        if is_recent { [Packing::FillHoles, Packing::ByClass] } else { [Packing::ByClass, Packing::FillHoles] };

    let mut layouts = Vec::new();
    for array_header_size in allowed(usual_array_headers, unsafe_constant("ARRAY_INT_BASE_OFFSET")) {
        let header_size = (array_header_size - 4).min(16);
        for &reference_size in &reference_sizes {
            for &alignment in &alignments {
                layouts.extend(packings.map(|packing| Layout {
                    header_size,
                    reference_size,
                    alignment,
                    array_header_size,
                    packing,
                }));
            }
        }
    }
    // A header that is no multiple of a reference, or a compact one, came after the change of packing.
    let is_recent_header = |layout: &Layout| {
        id_size == 8 && (layout.header_size == 8 || !layout.header_size.is_multiple_of(layout.reference_size))
    };
    layouts.retain(|layout| layout.packing == Packing::FillHoles || !is_recent_header(layout));
    layouts
}

/// How many objects end where the next begins, under this layout.
fn votes(classes: &Classes, layout: &Layout) -> u64 {
    let sizes = sizes_by_fields(classes, layout);
    let votes = tallied(classes).map(|(id, tally)| match classes.list[id.index()].element {
        Some(element) => {
            tally.array_samples.iter().filter(|&&(length, gap)| layout.array_size(element, length) == gap).count()
                as u64
        }
        None if tally.min_gap == sizes[id.index()] => tally.min_gap_count,
        None => 0,
    });
    votes.sum()
}

fn tallied(classes: &Classes) -> impl Iterator<Item = (ClassId, &Tally)> {
    (0..).zip(&classes.tallies).filter_map(|(id, tally)| Some((ClassId(id), tally.as_ref()?)))
}

pub(super) fn sizes_by_fields(classes: &Classes, layout: &Layout) -> Vec<u64> {
    let header = layout.header();
    let mut footprints: Vec<Footprint> = vec![header.clone(); classes.list.len()];
    for &id in &classes.top_down {
        let class = &classes.list[id.index()];
        let inherited = class.super_class.map_or(&header, |parent| &footprints[parent.index()]);
        let hidden = STACK_CHUNK_HIDDEN.into_iter().filter(|_| class.name == STACK_CHUNK_CLASS);
        footprints[id.index()] =
            layout.extend(inherited, class.fields.iter().map(|field| field.value_type).chain(hidden));
    }
    footprints.iter().map(|footprint| layout.instance_size(footprint)).collect()
}

/// No instance is larger than the gap after it. It may be smaller, as the gap can hold garbage that
/// the dump leaves out, so a larger size needs a reason to believe it.
fn correct_by_gaps(classes: &Classes, layout: &Layout, sizes: &mut [u64]) {
    let mut families: Vec<Option<(&str, u64)>> = vec![None; sizes.len()];
    for &id in &classes.top_down {
        let class = &classes.list[id.index()];
        let own = EXTENDED.iter().copied().find(|&(name, _)| name == class.name);
        families[id.index()] = own.or_else(|| families[class.super_class?.index()]);
    }
    let instances = || tallied(classes).filter(|(id, _)| classes.list[id.index()].element.is_none());
    let mut family_extras: HashMap<&str, u64> = HashMap::default();
    let (mut total, mut adjoining) = (0, 0);
    for (id, tally) in instances() {
        let extra = tally.min_gap.saturating_sub(sizes[id.index()]);
        if let Some((family, _)) = families[id.index()].filter(|&(_, most)| extra <= most) {
            family_extras.entry(family).and_modify(|least| *least = extra.min(*least)).or_insert(extra);
        }
        total += tally.count;
        adjoining += tally.min_gap_count;
    }
    let is_compacted = adjoining * 100 >= total * 99;
    let smallest_object = layout.instance_size(&layout.header());

    for (id, size) in sizes.iter_mut().enumerate() {
        let extra = families[id].and_then(|(family, _)| family_extras.get(family).copied()).unwrap_or(0);
        *size += extra;
        let Some(tally) = &classes.tallies[id] else { continue };
        let excess = tally.min_gap.saturating_sub(*size);
        let is_inherited_padding = extra >= CONTENDED_PADDING && excess <= CONTENDED_PADDING + 8;
        let is_own_padding = is_compacted
            && (2 * CONTENDED_PADDING..=MAX_PADDING).contains(&(excess + 8))
            && tally.min_gap_count >= 16.max(tally.count * 9 / 10);
        let is_hidden_field = families[id].is_some() && excess <= 8;
        let is_believable = excess < smallest_object || is_hidden_field || is_inherited_padding || is_own_padding;
        if is_believable && tally.min_gap >= smallest_object && classes.list[id].name != STACK_CHUNK_CLASS {
            *size = tally.min_gap;
        }
    }
}
