//! OpenJ9's heap dumps: the Portable Heap Dump, and the classic text dump.
//!
//! Both can only be read from start to end, so they are first copied into a transcript in the
//! cache, whose rows can be scanned in parallel and looked up.

mod binary;
mod classes;
mod javacore;
mod loaders;
mod sizes;
mod source;
mod text;
mod transcript;

use super::ReadOptions;
use super::input::Content;
use crate::error::Result;
use crate::heap::{ByteOrder, Contents, Encoding, Facet, FieldOrigin, Format, Heap, Info, Model, ReferenceEncoding};
use crate::index::{Bytes, Cache};
use crate::monitor::Monitor;
use javacore::Javacore;
use source::{Binding, TranscriptSource};
use transcript::{Notes, Transcriber};

pub(super) const BINARY_MAGIC: &[u8] = b"\x00\x12portable heap dump";
pub(super) const TEXT_MAGIC: &[u8] = b"// Version: ";

pub(super) fn open(content: Content, options: &ReadOptions, cache: &Cache) -> Result<Heap> {
    let format = if content.bytes.starts_with(BINARY_MAGIC) { Format::Phd } else { Format::Openj9Text };
    let (rows, notes) = content.store.file("transcript", |file| {
        let mut transcriber = Transcriber::new(file, content.bytes.len(), options, cache.monitor());
        match format {
            Format::Phd => binary::transcribe(&content.bytes, &mut transcriber)?,
            _ => text::transcribe(&content.bytes, &mut transcriber)?,
        }
        transcriber.finish()
    })?;
    let javacore = Javacore::beside(&content, options, cache)?;
    let store = content.store.variant((javacore.as_ref().map(|javacore| javacore.identity), options.layout));
    let (model, bindings) =
        store.record("classes", || model(format, notes, &rows, javacore, options, cache.monitor()))?;
    let source = TranscriptSource { rows, bindings, layout: model.info.layout };
    Heap::new(model, Box::new(source), store)
}

fn model(
    format: Format,
    mut notes: Notes,
    rows: &Bytes,
    javacore: Option<Javacore>,
    options: &ReadOptions,
    monitor: &Monitor,
) -> Result<(Model, Vec<Binding>)> {
    let layout = sizes::infer_layout(&notes, options.layout);
    let (classes, bindings) = classes::assemble(&notes, &layout)?;
    let offers = if format == Format::Phd { vec![Facet::ArrayLengths, Facet::Superclasses] } else { Vec::new() };
    if !notes.is_finished {
        notes
            .warnings
            .push("the dump is cut off; its classes may come last, and then objects have no class names".into());
    }
    let mut model = Model {
        info: Info {
            format,
            id_size: notes.id_size,
            taken_at: None,
            layout,
            truncated: !notes.is_finished,
            loss: None,
            contents: Contents::Kept,
            offers,
        },
        encoding: Encoding {
            order: ByteOrder::Big,
            references: ReferenceEncoding::Wide,
            field_origin: FieldOrigin::Start,
        },
        classes,
        chunks: notes.chunks,
        addresses: Default::default(),
        regions: Vec::new(),
        roots: Vec::new(),
        threads: Vec::new(),
        frames: Vec::new(),
        warnings: notes.warnings,
    };
    let source = TranscriptSource { rows: rows.clone(), bindings, layout };
    model.count_objects(&source, monitor)?;
    if loaders::assign(&mut model, &source, javacore.as_ref()) {
        model.info.offers.push(Facet::Loaders);
    }
    if let Some(javacore) = javacore {
        (model.threads, model.frames) = (javacore.threads, javacore.frames);
        model.info.offers.extend([Facet::Threads, Facet::Stacks]);
    }
    Ok((model, source.bindings))
}
