//! Writes all of a dump but the objects: names, classes, stack traces and roots.

use std::io::{self, Write};

use foldhash::HashMap;

use super::constants::Constants;
use super::records::{Body, HeapTag, NO_TRACE, Tag};
use super::{Redaction, class_id};
use crate::format::hprof::REDACTION_MARK;
use crate::heap::{Address, Class, ClassId, Frame, Heap, Root, RootKind, ValueType};

const UNKNOWN: u32 = u32::MAX;

pub(super) struct Metadata<'a> {
    heap: &'a Heap,
    constants: &'a Constants,
    out: &'a mut dyn Write,
    names: HashMap<String, u64>,
    thread_serials: HashMap<Address, u32>,
}

impl<'a> Metadata<'a> {
    pub fn write(
        heap: &'a Heap,
        redaction: Redaction,
        constants: &'a Constants,
        out: &'a mut dyn Write,
    ) -> io::Result<()> {
        let mut this = Self { heap, constants, out, names: HashMap::default(), thread_serials: HashMap::default() };
        if redaction == Redaction::Primitives {
            this.name(REDACTION_MARK)?;
        }
        let mut segment = this.body();
        for (id, class) in heap.classes() {
            let name = this.name(&internal_name(class))?;
            this.body().u32(id.0 + 1).id(class_id(heap, id)).u32(NO_TRACE).id(name).write(Tag::LoadClass, this.out)?;
            // Even if its class object is lost, its instances need the record.
            if class.object_size.is_some() || (class.super_class.is_some() && class.element.is_none()) {
                this.class(id, redaction, &mut segment)?;
            }
        }
        this.threads(&mut segment)?;
        heap.roots().iter().for_each(|root| this.root(root, &mut segment));
        segment.write(Tag::Segment, this.out)
    }

    fn body(&self) -> Body {
        Body::new(self.heap.info().id_size)
    }

    /// The id of a name, which is written when it is first used.
    fn name(&mut self, name: &str) -> io::Result<u64> {
        if let Some(&id) = self.names.get(name) {
            return Ok(id);
        }
        let id = self.names.len() as u64 + 1;
        self.names.insert(name.into(), id);
        self.body().id(id).put(&simd_cesu8::mutf8::encode(name)).write(Tag::Name, self.out)?;
        Ok(id)
    }

    fn class(&mut self, id: ClassId, redaction: Redaction, body: &mut Body) -> io::Result<()> {
        let (heap, class) = (self.heap, self.heap.class(id));
        let count = |count: usize| u16::try_from(count).map_err(|_| io::Error::other("a class has too many fields"));
        let data_length: usize = heap.fields_of(id).iter().map(|slot| body.width(slot.value_type)).sum();
        body.tag(HeapTag::Class).id(class_id(heap, id)).u32(NO_TRACE);
        body.id(class.super_class.map_or(0, |parent| class_id(heap, parent))).reference(class.loader);
        body.reference(class.signers).reference(class.protection_domain);
        // Two ids are reserved.
        body.id(0).id(0).u32(class.stated_size.unwrap_or(data_length as u32));
        let pool = self.constants.pool(id, class);
        body.u16(count(pool.len())?);
        for (constant, index) in pool.into_iter().zip(1..=u16::MAX) {
            body.u16(index).value_type(ValueType::Object).id(constant.get());
        }
        body.u16(count(class.statics.len())?);
        for field in &class.statics {
            let of = field.value.value_type();
            body.id(self.name(&field.name)?).value_type(of);
            if redaction.keeps(class, &field.name, of) {
                body.value(self.constants.in_static(id, field))
            } else {
                body.zeros(body.width(of))
            };
        }
        body.u16(count(class.fields.len())?);
        for field in &class.fields {
            body.id(self.name(&field.name)?).value_type(field.value_type);
        }
        Ok(())
    }

    fn threads(&mut self, segment: &mut Body) -> io::Result<()> {
        self.body().u32(NO_TRACE).u32(0).u32(0).write(Tag::Trace, self.out)?;
        let mut frame_count = 0;
        for (serial, thread) in (1..).zip(self.heap.threads()) {
            let Some(object) = thread.object else { continue };
            let mut trace = self.body();
            trace.u32(NO_TRACE + serial).u32(serial).u32(self.heap.frames(thread).count() as u32);
            for frame in self.heap.frames(thread) {
                frame_count += 1;
                self.frame(frame_count, frame)?;
                trace.id(frame_count);
            }
            trace.write(Tag::Trace, self.out)?;
            segment.tag(HeapTag::ThreadObject).id(object.get()).u32(serial).u32(NO_TRACE + serial);
            self.thread_serials.insert(object, serial);
        }
        Ok(())
    }

    fn frame(&mut self, id: u64, frame: &Frame) -> io::Result<()> {
        let mut body = self.body();
        body.id(id);
        for name in [&frame.method, &frame.signature, &frame.file] {
            body.id(name.as_ref().map_or(Ok(0), |name| self.name(name))?);
        }
        let class = frame.class_name.as_ref().and_then(|name| self.heap.classes_named(name).first());
        body.u32(class.map_or(0, |class| class.0 + 1)).u32(frame.line.unwrap_or(UNKNOWN)).write(Tag::Frame, self.out)
    }

    fn root(&self, root: &Root, body: &mut Body) {
        let Some(address) = self.constants.in_root(root).map(Address::get) else { return };
        let thread = root.thread.and_then(|thread| self.thread_serials.get(&thread).copied());
        let depth = root.frame_depth.unwrap_or(UNKNOWN);
        match (root.kind, thread) {
            (RootKind::ThreadObject, _) if self.thread_serials.contains_key(&root.address) => body,
            (RootKind::JniGlobal, _) => body.tag(HeapTag::JniGlobal).id(address).id(0),
            (RootKind::StickyClass, _) => body.tag(HeapTag::StickyClass).id(address),
            (RootKind::MonitorUsed, _) => body.tag(HeapTag::MonitorUsed).id(address),
            (RootKind::JniLocal, Some(thread)) => body.tag(HeapTag::JniLocal).id(address).u32(thread).u32(depth),
            (RootKind::JavaFrame | RootKind::ConservativeStack, Some(thread)) => {
                body.tag(HeapTag::JavaFrame).id(address).u32(thread).u32(depth)
            }
            (RootKind::NativeStack, Some(thread)) => body.tag(HeapTag::NativeStack).id(address).u32(thread),
            (_, Some(thread)) => body.tag(HeapTag::ThreadBlock).id(address).u32(thread),
            (_, None) => body.tag(HeapTag::UnknownRoot).id(address),
        };
    }
}

/// The name as the JVM spells it, such as `[Ljava/lang/String;`.
fn internal_name(class: &Class) -> String {
    let element = class.name.trim_end_matches("[]");
    let (rank, path) = ("[".repeat((class.name.len() - element.len()) / 2), element.replace('.', "/"));
    let is_letter = |&letter: &u8| ValueType::from_descriptor(letter).is_some_and(|of| of.name() == element);
    match b"ZCFDBSIJ".iter().copied().find(is_letter) {
        _ if rank.is_empty() => path,
        Some(letter) => format!("{rank}{}", char::from(letter)),
        None => format!("{rank}L{path};"),
    }
}
