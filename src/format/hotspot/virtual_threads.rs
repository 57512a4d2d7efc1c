//! Finds the stacks of virtual threads, which are objects in the heap while they wait.

use std::ops::Range;

use foldhash::HashSet;

use super::classes::field_offset;
use super::memory::WORD;
use super::source::MemorySource;
use crate::heap::{Address, Chunk, Class, ClassId, ClassSet, Object, STACK_CHUNK_CLASS, Source, Value, ValueType};

/// The addresses of the frames in one `StackChunk`.
pub(super) struct StackPart {
    pub frames: Range<u64>,
    /// The last frame's arguments follow the frames, up to here.
    pub end: u64,
}

/// Hands over each thread that has a stack in the heap, with the parts of that stack, innermost first.
pub(super) fn visit(
    source: &MemorySource,
    classes: &[Class],
    chunks: &[Chunk],
    mut visitor: impl FnMut(Address, &[StackPart]),
) {
    let Some(id) = classes.iter().position(|class| class.name == "java.lang.VirtualThread") else { return };
    let Some(stacks) = HeapStacks::new(source, classes, &classes[id]) else { return };
    let wanted = ClassSet::from_iter([ClassId(id as u32)]);
    let (mut threads, mut seen) = (Vec::new(), HashSet::default());
    for chunk in &classes[id].chunks {
        source.scan(&chunks[chunk.0 as usize], &wanted, &mut threads);
        for thread in threads.drain(..) {
            let own = stacks.chunks(&thread).take_while(|chunk| seen.insert(chunk.address));
            let parts: Vec<StackPart> = own.filter_map(|chunk| stacks.part(&chunk)).collect();
            if !parts.is_empty() {
                visitor(thread.address, &parts);
            }
        }
    }
}

/// The offsets of the fields that lead from a thread to its stack.
struct HeapStacks<'a> {
    source: &'a MemorySource,
    continuation: u32,
    tail: u32,
    parent: u32,
    sp: u32,
    size: u32,
    /// A chunk states where its frames end, or in JDK 21 how many words follow them.
    bottom: Option<u32>,
    argument_size: Option<u32>,
    stack_start: u64,
}

impl<'a> HeapStacks<'a> {
    fn new(source: &'a MemorySource, classes: &[Class], thread: &Class) -> Option<Self> {
        let named = |name: &str| classes.iter().find(|class| class.name == name);
        let chunk = named(STACK_CHUNK_CLASS)?;
        Some(Self {
            source,
            continuation: field_offset(thread, "cont")?,
            tail: field_offset(named("jdk.internal.vm.Continuation")?, "tail")?,
            parent: field_offset(chunk, "parent")?,
            sp: field_offset(chunk, "sp")?,
            size: field_offset(chunk, "size")?,
            bottom: field_offset(chunk, "bottom"),
            argument_size: field_offset(chunk, "argsize"),
            stack_start: chunk.instance_size?,
        })
    }

    fn read(&self, object: &Object, of: ValueType, offset: u32) -> Option<Value> {
        self.source.map.headers.encoding.read_field(of, offset, object.data)
    }

    fn follow(&self, object: &Object, offset: u32) -> Option<Object<'a>> {
        self.source.object(self.source.locator(self.read(object, ValueType::Object, offset)?.address()?.get())?)
    }

    fn chunks(&self, thread: &Object) -> impl Iterator<Item = Object<'a>> {
        let continuation = self.follow(thread, self.continuation);
        let tail = continuation.and_then(|continuation| self.follow(&continuation, self.tail));
        std::iter::successors(tail, |chunk| self.follow(chunk, self.parent))
    }

    /// `None` for an empty chunk.
    fn part(&self, chunk: &Object) -> Option<StackPart> {
        let words = |offset| u64::try_from(self.read(chunk, ValueType::Int, offset)?.integer()?).ok();
        let (sp, size) = (words(self.sp)?, words(self.size)?);
        let bottom = self.bottom.map_or_else(|| size.checked_sub(words(self.argument_size?)?), words)?;
        let address = |words: u64| chunk.address.get() + self.stack_start + words * WORD;
        let is_sound = sp < bottom && bottom <= size && self.stack_start + size * WORD <= chunk.size;
        is_sound.then(|| StackPart { frames: address(sp)..address(bottom), end: address(size) })
    }
}
