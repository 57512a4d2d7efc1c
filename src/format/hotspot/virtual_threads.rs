//! Finds the stacks of virtual threads, which are objects in the heap while they wait.

use std::ops::Range;

use foldhash::HashSet;

use super::classes::field_offset;
use super::header::Headers;
use super::memory::WORD;
use super::source::{Addressed, HeapMap};
use super::threads::ThreadReader;
use super::vm::Vm;
use crate::heap::{Chunk, Class, ClassId, ClassSet, Object, STACK_CHUNK_CLASS, ValueType};

/// The addresses of the frames in one `StackChunk`.
pub(super) struct StackPart {
    pub frames: Range<u64>,
    /// The last frame's arguments follow the frames, up to here.
    pub end: u64,
    /// Generational ZGC keeps the color of the frames' addresses behind them.
    pub color: Option<u64>,
}

/// Adds each thread that has a stack in the heap.
pub(super) fn add(
    reader: &mut ThreadReader,
    source: &impl Addressed,
    map: &HeapMap,
    classes: &[Class],
    chunks: &[Chunk],
) -> Option<()> {
    let named = |name: &str| classes.iter().position(|class| class.name == name);
    let (id, fields) = (named("java.lang.VirtualThread")?, ChunkFields::new(classes)?);
    let continuation = field_offset(&classes[id], "cont")?;
    let tail = field_offset(&classes[named("jdk.internal.vm.Continuation")?], "tail")?;
    let follow = |object: &Object, offset: u32| {
        let target = map.headers.encoding.read_field(ValueType::Object, offset, object.data)?.address()?;
        source.object(source.locator(target.get())?)
    };
    let wanted = ClassSet::from_iter([ClassId(id as u32)]);
    let (mut threads, mut seen) = (Vec::new(), HashSet::default());
    for chunk in &classes[id].chunks {
        source.scan(&chunks[chunk.0 as usize], &wanted, &mut threads);
        for thread in threads.drain(..) {
            let innermost = follow(&thread, continuation).and_then(|continuation| follow(&continuation, tail));
            let own = std::iter::successors(innermost, |chunk| follow(chunk, fields.parent));
            let own = own.take_while(|chunk| seen.insert(chunk.address));
            let parts: Vec<StackPart> =
                own.filter_map(|chunk| fields.part(reader.vm, &map.headers, chunk.address.get())).collect();
            if !parts.is_empty() {
                reader.add_virtual(thread.address, &parts);
            }
        }
    }
    Some(())
}

/// The offsets of the fields of a `StackChunk`.
pub(super) struct ChunkFields {
    pub class: ClassId,
    parent: u32,
    sp: u32,
    size: u32,
    /// A chunk states where its frames end, or in JDK 21 how many words follow them.
    bottom: Option<u32>,
    argument_size: Option<u32>,
    stack_start: u64,
}

impl ChunkFields {
    pub fn new(classes: &[Class]) -> Option<Self> {
        let (id, chunk) = (0..).zip(classes).find(|(_, class)| class.name == STACK_CHUNK_CLASS)?;
        Some(Self {
            class: ClassId(id),
            parent: field_offset(chunk, "parent")?,
            sp: field_offset(chunk, "sp")?,
            size: field_offset(chunk, "size")?,
            bottom: field_offset(chunk, "bottom"),
            argument_size: field_offset(chunk, "argsize"),
            stack_start: chunk.instance_size?,
        })
    }

    /// `None` for an empty chunk.
    pub fn part(&self, vm: &Vm, headers: &Headers, chunk: u64) -> Option<StackPart> {
        let header = vm.memory.parse(chunk, |bytes| headers.decode(bytes))?;
        let words = |offset: u32| u64::try_from(vm.memory.read::<i32>(chunk + u64::from(offset))?).ok();
        let (sp, size) = (words(self.sp)?, words(self.size)?);
        let bottom = self.bottom.map_or_else(|| size.checked_sub(words(self.argument_size?)?), words)?;
        let address = |words: u64| chunk + self.stack_start + words * WORD;
        let is_sound = sp < bottom && bottom <= size && self.stack_start + size * WORD <= header.size as u64;
        let end = address(size);
        is_sound.then(|| StackPart { frames: address(sp)..address(bottom), end, color: vm.memory.read(end) })
    }
}
