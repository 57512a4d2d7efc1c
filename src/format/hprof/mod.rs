//! HPROF, the heap dump format of HotSpot, the old profiling agent, Android and native images.

mod allowance;
mod android;
mod blanked;
mod class_map;
mod classes;
mod jhsdb;
mod native;
mod objects;
mod outline;
mod parts;
mod records;
mod shortened;
mod sizes;
mod source;
mod stacks;
mod survey;
pub(super) mod tags;
mod tally;

use super::input::Content;
use super::{ReadOptions, foreign};
use crate::error::Result;
use crate::heap::{Contents, Facet, Format, FrameId, Heap, Info, Loss, Model, Totals};
use crate::index::Cache;
use allowance::Allowance;
use android::Android;
use classes::{Classes, Runtime};
use outline::Outline;
use parts::Parts;
pub(super) use parts::{is_side_file, split_side_name};
use source::{HprofSource, Sizing};

pub(super) const MAGIC: &[u8] = b"JAVA PROFILE ";
pub(super) const TEXT_MAGIC: &[u8] = b"JAVA PROFILE 1.0.1,";
/// The name with the id 1 in a redacted copy. Nothing refers to it, so other tools pass over it.
pub(super) const REDACTION_MARK: &str = "Redacted by oopsql: primitive values are zeros, and constants are not named";

/// The model, with what else the first pass found.
#[derive(serde::Serialize, serde::Deserialize)]
struct Reading {
    model: Model,
    sizing: Sizing,
    /// The stacks of a dump that does not say which threads they belong to.
    loose_stacks: Vec<Vec<FrameId>>,
    dump_count: usize,
}

pub(super) fn open(content: Content, options: &ReadOptions, cache: &Cache) -> Result<Heap> {
    let parts = Parts::gather(&content, options, cache)?;
    let store = content.store.variant((parts.identity(), content.dump, options.layout));
    let Reading { mut model, sizing, loose_stacks, dump_count } =
        store.record("classes", || read(&parts, &content, options))?;
    // This warning is not cached with the others, since clients that share an index word it differently.
    if dump_count > 1 && content.dump.is_none() {
        let hint = options.wording.of(super::Remedy::ChooseDump);
        model.warnings.insert(0, format!("the file holds {dump_count} dumps; reading the first ({hint})"));
    }
    let source = HprofSource::new(parts, &model, sizing);
    let mut heap = Heap::new(model, Box::new(source), store)?;
    if !loose_stacks.is_empty() {
        jhsdb::assign_stacks(&mut heap, loose_stacks)?;
    }
    Ok(heap)
}

fn read(parts: &Parts, content: &Content, options: &ReadOptions) -> Result<Reading> {
    let monitor = content.store.monitor();
    let outline = Outline::read(parts, monitor)?;
    let mut warnings = Vec::new();
    let dump_count = outline.dumps.len();
    if outline.unknown_bytes > 0 {
        let bytes = outline.unknown_bytes;
        warnings.push(format!("{bytes} bytes are in records of no known kind; if that is damage, objects are missing"));
    }
    let position = content.wanted_dump(dump_count)?;
    let dump = &outline.dumps[position];

    let mut survey = survey::survey(parts, &dump.stretches, outline.id_size, monitor)?;
    let regions = android::regions(&survey.region_marks, &dump.stretches, &outline);
    let allowance = Allowance::for_dump(parts.byte_count());
    let mut classes = Classes::assemble(&outline, &allowance, &mut survey, &regions, &mut warnings)?;
    let layout = match classes.runtime {
        Runtime::Android => android::assign_sizes(&mut classes),
        Runtime::NativeImage => native::assign_sizes(&mut classes, options.layout),
        Runtime::HotSpot => sizes::assign(&mut classes, &survey.addresses, outline.id_size, options.layout),
    };
    let stacks = stacks::resolve(&outline, &allowance, &survey.roots);
    allowance.check()?;
    if stacks.are_detached && stacks.loose.is_empty() && classes.runtime == Runtime::HotSpot {
        warnings.push("the dump has no stacks, as those of old JVMs and of jmap -F have none".into());
    }

    let truncated = !dump.is_finished || (content.is_cut && position + 1 == dump_count);
    // With its lengths shifted, such a dump can pass for one that is cut off.
    if let Some(refusal) = truncated.then(|| foreign::changed_line_ends(parts.main())).flatten() {
        return Err(refusal);
    }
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
    let android = (classes.runtime == Runtime::Android).then(|| Android::of(&model.classes));
    let source = HprofSource::new(parts.clone(), &model, Sizing { android, shortened: Vec::new() });
    if android.is_some() {
        for class in &mut model.classes {
            (class.instances, class.chunks) = (Totals::default(), Vec::new());
        }
        model.count_objects(&source, monitor)?;
    }
    source.total_stack_chunks(&mut model);
    let shortened = shortened::resize(&mut model, &source, monitor)?;
    blanked::mark(&mut model, &source, outline.is_redacted(), monitor)?;
    let loose_stacks = if classes.runtime == Runtime::HotSpot { stacks.loose } else { Vec::new() };
    Ok(Reading { model, sizing: Sizing { android, shortened }, loose_stacks, dump_count })
}
