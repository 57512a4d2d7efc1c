//! Virtual threads, whose stacks are objects in the heap while they wait.

use super::classes::field_offset;
use super::memory::WORD;
use super::roots::Roots;
use super::source::MemorySource;
use crate::heap::{Chunk, Class, ClassId, ClassSet, Object, RootKind, Source, Thread, Value, ValueType};

/// The threads that have a stack in the heap. What those stacks may refer to is added to `roots`.
pub(super) fn read(source: &MemorySource, classes: &[Class], chunks: &[Chunk], roots: &mut Roots) -> Vec<Thread> {
    let Some(id) = classes.iter().position(|class| class.name == "java.lang.VirtualThread") else { return Vec::new() };
    let Some(stacks) = HeapStacks::new(source, classes, &classes[id]) else { return Vec::new() };
    let wanted = ClassSet::from_iter([ClassId(id as u32)]);
    let (mut objects, mut threads) = (Vec::new(), Vec::new());
    classes[id].chunks.iter().for_each(|chunk| source.scan(&chunks[chunk.0 as usize], &wanted, &mut objects));
    let mut seen = foldhash::HashSet::default();
    for thread in objects {
        let mut has_stack = false;
        for slots in stacks
            .chunks(&thread)
            .take_while(|chunk| seen.insert(chunk.address))
            .filter_map(|chunk| stacks.slots(&chunk))
        {
            roots.add_slots(thread.address, None, slots, true);
            has_stack = true;
        }
        if has_stack {
            roots.add_for_thread(RootKind::ThreadObject, thread.address, [thread.address]);
            threads.push(Thread { object: Some(thread.address), frames: Vec::new(), facts: None });
        }
    }
    threads
}

/// The offsets of the fields that lead from a thread to its stack.
struct HeapStacks<'a> {
    source: &'a MemorySource,
    continuation: u32,
    tail: u32,
    parent: u32,
    sp: u32,
    bottom: u32,
    stack_start: usize,
}

impl<'a> HeapStacks<'a> {
    fn new(source: &'a MemorySource, classes: &[Class], thread: &Class) -> Option<Self> {
        let named = |name: &str| classes.iter().find(|class| class.name == name);
        let chunk = named("jdk.internal.vm.StackChunk")?;
        Some(Self {
            source,
            continuation: field_offset(thread, "cont")?,
            tail: field_offset(named("jdk.internal.vm.Continuation")?, "tail")?,
            parent: field_offset(chunk, "parent")?,
            sp: field_offset(chunk, "sp")?,
            bottom: field_offset(chunk, "size")?,
            stack_start: chunk.instance_size? as usize,
        })
    }

    fn read(&self, object: &Object, of: ValueType, offset: u32) -> Option<Value> {
        self.source.map.headers.encoding.read_field(of, offset, object.data)
    }

    fn follow(&self, object: &Object, offset: u32) -> Option<Object<'a>> {
        self.source.object(self.source.locator(self.read(object, ValueType::Object, offset)?.address()?.get())?)
    }

    fn chunks(&self, thread: &Object) -> impl Iterator<Item = Object<'a>> {
        let tail =
            self.follow(thread, self.continuation).and_then(|continuation| self.follow(&continuation, self.tail));
        std::iter::successors(tail, |chunk| self.follow(chunk, self.parent))
    }

    /// The part in use, with the saved frame pointer two words before it, which may hold a reference.
    fn slots(&self, chunk: &Object<'a>) -> Option<&'a [u8]> {
        let words = |offset| usize::try_from(self.read(chunk, ValueType::Int, offset)?.integer()?).ok();
        let (sp, bottom) = (words(self.sp)?, words(self.bottom)?);
        let stack = chunk.data.get(self.stack_start..).filter(|_| sp < bottom)?;
        stack.get(sp.saturating_sub(2) * WORD as usize..bottom * WORD as usize)
    }
}
