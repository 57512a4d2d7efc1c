//! HPROF, the heap dump format of HotSpot, the old profiling agent, and Android.

mod allowance;
mod android;
mod class_map;
mod classes;
mod objects;
mod outline;
mod parts;
mod records;
mod sizes;
mod source;
mod stacks;
mod survey;
pub(super) mod tags;
mod tally;

use super::ReadOptions;
use super::input::Content;
use crate::error::{Result, SnapshotError};
use crate::heap::{Contents, Facet, Format, Heap, Info, Loss, Model, Totals};
use crate::index::Cache;
use crate::monitor::Monitor;
use allowance::Allowance;
use android::Android;
use classes::Classes;
use outline::Outline;
use parts::Parts;
pub(super) use parts::{is_side_file, is_side_path};
use source::HprofSource;

pub(super) const MAGIC: &[u8] = b"JAVA PROFILE ";

pub(super) fn open(content: Content, options: &ReadOptions, cache: &Cache) -> Result<Heap> {
    let parts = Parts::gather(&content, options, cache)?;
    let store = cache.store(content.identity).variant((parts.identity(), options.dump, options.layout));
    let (model, android) = store.record("classes", || read_model(&parts, content.is_cut, options, cache.monitor()))?;
    let source = HprofSource::new(parts, &model, android);
    Heap::new(model, Box::new(source), store)
}

fn read_model(
    parts: &Parts,
    is_cut: bool,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Model, Option<Android>)> {
    let outline = Outline::read(parts, monitor)?;
    let mut warnings = Vec::new();
    let dump_count = outline.dumps.len();
    if dump_count > 1 && options.dump.is_none() {
        warnings.push(format!("the file holds {dump_count} dumps; reading the first (choose with --dump)"));
    }
    if outline.unknown_bytes > 0 {
        let bytes = outline.unknown_bytes;
        warnings.push(format!("{bytes} bytes are in records of no known kind; if that is damage, objects are missing"));
    }
    let number = options.dump.unwrap_or(1);
    let dump = outline
        .dumps
        .get(number.wrapping_sub(1))
        .ok_or_else(|| SnapshotError::Unsupported(format!("there is no dump {number}: the file holds {dump_count}")))?;

    let mut survey = survey::survey(parts, &dump.stretches, outline.id_size, monitor)?;
    let regions = android::regions(&survey.region_marks, &dump.stretches, &outline);
    let allowance = Allowance::for_dump(parts.byte_count());
    let mut classes = Classes::assemble(&outline, &allowance, &mut survey, &regions, &mut warnings)?;
    let layout = match outline.is_android {
        true => android::assign_sizes(&mut classes),
        false => sizes::assign(&mut classes, &survey.addresses, outline.id_size, options.layout),
    };
    let stacks = stacks::resolve(&outline, &allowance, &survey.roots);
    allowance.check()?;

    let truncated = !dump.is_finished || (is_cut && number == dump_count);
    if truncated {
        let count: u64 = classes.list.iter().map(|class| class.instances.count).sum();
        warnings.push(format!(
            "the dump is unfinished: it is cut off or still being written, or the JVM was killed. \
             Answers come from the {count} objects in its {} bytes",
            parts.byte_count()
        ));
    }
    let mut model = Model {
        info: Info {
            format: Format::Hprof,
            id_size: outline.id_size as u8,
            taken_at: dump.taken_at,
            layout,
            truncated,
            loss: (outline.unknown_bytes > 0).then_some(Loss::UnknownRecords),
            contents: Contents::Kept,
            offers: Facet::USUAL.into(),
        },
        encoding: records::encoding(outline.id_size),
        classes: classes.list,
        chunks: survey.chunks,
        addresses: survey.addresses,
        regions,
        roots: stacks.roots,
        threads: stacks.threads,
        frames: stacks.frames,
        warnings,
    };
    let android = outline.is_android.then(|| Android::of(&model.classes));
    let source = HprofSource::new(parts.clone(), &model, android);
    if android.is_some() {
        for class in &mut model.classes {
            (class.instances, class.chunks) = (Totals::default(), Vec::new());
        }
        model.count_objects(&source, monitor)?;
    }
    source.total_stack_chunks(&mut model);
    Ok((model, android))
}
