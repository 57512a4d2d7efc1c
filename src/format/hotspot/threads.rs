//! Java threads: their frames, and the objects that their stacks may refer to.

use std::ops::Range;

use foldhash::HashMap;

use super::barrier::StackColor;
use super::code::Position;
use super::handles;
use super::memory::Registers;
use super::roots::{Locals, Roots};
use super::unwind::{Cursor, LINK_SIZE, Stack, StackFrame, Unwinder};
use super::virtual_threads::StackPart;
use super::vm::{STATIC, Vm};
use crate::heap::{Address, Frame, FrameId, RootKind, Thread};

/// The addresses of the `JavaThread`s.
pub(super) fn list(vm: &Vm) -> Option<Vec<u64>> {
    if vm.has("Threads::_thread_list") {
        return Some(vm.list(Some(vm.pointer(STATIC, "Threads::_thread_list")?), "JavaThread::_next").collect());
    }
    let list = vm.pointer(STATIC, "ThreadsSMRSupport::_java_thread_list")?;
    Some(vm.pointers(vm.pointer(list, "ThreadsList::_threads")?, vm.count(list, "ThreadsList::_length")?)?.collect())
}

#[derive(Default)]
pub(super) struct Threads {
    pub list: Vec<Thread>,
    pub frames: Vec<Frame>,
    /// How many stacks could not be followed to their first frame.
    pub incomplete: usize,
}

/// The thread whose stack is being read.
#[derive(Clone, Copy)]
struct Owner {
    object: Address,
    color: StackColor,
    is_in_heap: bool,
}

pub(super) struct ThreadReader<'a> {
    pub vm: &'a Vm<'a>,
    unwinder: Unwinder<'a>,
    frame_ids: HashMap<Position, FrameId>,
    pub roots: Roots<'a>,
    pub threads: Threads,
}

impl<'a> ThreadReader<'a> {
    pub fn new(vm: &'a Vm<'a>, roots: Roots<'a>) -> Self {
        Self { vm, unwinder: Unwinder::new(vm), roots, frame_ids: HashMap::default(), threads: Threads::default() }
    }

    pub fn add_platform(&mut self, thread: u64, registers: &[Registers]) {
        let vm = self.vm;
        let Some(object) = vm.object(thread, "JavaThread::_threadObj") else { return };
        let owner = Owner { object, color: StackColor::of_thread(vm, thread), is_in_heap: false };
        let stack = self.read_stack(thread, owner, registers);
        let held = ["JavaThread::_vthread", "JavaThread::_scopedValueCache"];
        let held = held.iter().filter_map(|field| vm.object(thread, field)).filter(|&held| held != object);
        self.roots.add(RootKind::ThreadBlock, Some(object), held);
        let exception = vm.pointer(thread, "ThreadShadow::_pending_exception");
        self.add_own_roots(RootKind::ThreadBlock, owner, exception.as_slice(), false);
        self.add_own_roots(RootKind::JniLocal, owner, &handles::jni_locals(vm, thread, &stack.calls), false);
        let mut frames = Vec::new();
        self.add_frames(owner, &stack.frames, &mut frames);
        self.add(object, frames, stack.is_complete).threw_oom = crashed_out_of_memory(vm, thread, registers);
    }

    pub fn add_virtual(&mut self, object: Address, parts: &[StackPart]) {
        let (mut frames, mut is_complete) = (Vec::new(), true);
        for part in parts {
            let owner = Owner { object, color: StackColor::whole(part.color), is_in_heap: true };
            let stack = self.unwinder.unwind_in_heap(&part.frames);
            // Compiled code may keep a reference in the frame pointer, which is saved before the first frame.
            self.add_loose_roots(owner, part.frames.start.saturating_sub(LINK_SIZE)..part.frames.start);
            self.add_loose_roots(owner, stack.frames.last().map_or(part.frames.start, |last| last.slots.end)..part.end);
            is_complete &= stack.is_complete;
            self.add_frames(owner, &stack.frames, &mut frames);
        }
        self.add(object, frames, is_complete);
    }

    fn read_stack(&mut self, thread: u64, owner: Owner, registers: &[Registers]) -> Stack {
        let vm = self.vm;
        let anchor = vm.at(thread, "JavaThread::_anchor").and_then(|anchor| Cursor::at_anchor(vm, anchor));
        if anchor.is_none() && !is_in_java(vm, thread) {
            return Stack { is_complete: true, ..Stack::default() };
        }
        let bounds = stack_bounds(vm, thread).unwrap_or_default();
        // Thread ids differ inside a container, but a stack pointer tells whose registers these are.
        let running = registers.iter().find(|registers| anchor.is_none() && bounds.contains(&registers.sp));
        let Some(top) = anchor.or(running.map(Cursor::at_registers)).filter(|top| bounds.contains(&top.sp)) else {
            return Stack::default();
        };
        let mut stack = self.unwinder.unwind(top, bounds.end);
        if let Some(running) = running {
            self.add_own_roots(RootKind::ConservativeStack, owner, &running.all, true);
            // Running code may be between two frames, and then all that follows is wrong.
            stack.frames.retain(|_| stack.is_complete);
        }
        if !stack.is_complete {
            self.add_loose_roots(owner, stack.frames.last().map_or(top.sp, |last| last.slots.end)..bounds.end);
        }
        stack
    }

    fn add_frames(&mut self, owner: Owner, stack: &[StackFrame], frames: &mut Vec<FrameId>) {
        for frame in stack {
            // A collector compresses the references in the frames that it finds in the heap.
            self.add_slots(owner, Some(frames.len() as u32), &frame.slots, frame.is_compiled || owner.is_in_heap);
            frames.extend(frame.positions.iter().map(|&position| self.frame_id(position)));
        }
    }

    fn add(&mut self, object: Address, frames: Vec<FrameId>, is_complete: bool) -> &mut Thread {
        self.roots.add(RootKind::ThreadObject, Some(object), [object]);
        self.threads.incomplete += usize::from(!is_complete);
        let position = self.threads.list.len();
        self.threads.list.push(Thread { object: Some(object), frames, threw_oom: false, facts: None, monitor: None });
        &mut self.threads.list[position]
    }

    /// For a part of a stack that belongs to no known frame.
    fn add_loose_roots(&mut self, owner: Owner, range: Range<u64>) {
        self.add_slots(owner, None, &range, true);
    }

    fn add_slots(&mut self, owner: Owner, frame_depth: Option<u32>, slots: &Range<u64>, may_be_compressed: bool) {
        let locals =
            Locals { bytes: self.vm.stack_bytes(slots), may_be_compressed, color: owner.color.below(slots.end) };
        self.roots.add_locals(RootKind::ConservativeStack, owner.object, frame_depth, locals);
    }

    /// For what a thread holds outside its stack, which is as old as its innermost frame.
    fn add_own_roots(&mut self, kind: RootKind, owner: Owner, words: &[u64], may_be_compressed: bool) {
        let locals = Locals { bytes: bytemuck::cast_slice(words), may_be_compressed, color: owner.color.below(0) };
        self.roots.add_locals(kind, owner.object, None, locals);
    }

    fn frame_id(&mut self, position: Position) -> FrameId {
        *self.frame_ids.entry(position).or_insert_with(|| {
            self.threads.frames.push(position.0.frame(self.vm, position.1).unwrap_or_default());
            FrameId(self.threads.frames.len() as u32 - 1)
        })
    }
}

/// Whether `-XX:+CrashOnOutOfMemoryError` made this thread abort. The kernel lists the thread that did so first.
fn crashed_out_of_memory(vm: &Vm, thread: u64, registers: &[Registers]) -> bool {
    const MESSAGE: &[u8] = b"OutOfMemory encountered: ";
    let first = stack_bounds(vm, thread).zip(registers.first()).filter(|(stack, first)| stack.contains(&first.sp));
    first.is_some_and(|(stack, first)| {
        // JDK 8 puts the message together on the stack, and later ones in a variable.
        let places = vm.library.data.iter().cloned().chain(std::iter::once(first.sp..stack.end));
        places
            .flat_map(|place| vm.memory.within(place))
            .any(|part| memchr::memmem::find(&part.bytes, MESSAGE).is_some())
    })
}

fn is_in_java(vm: &Vm, thread: u64) -> bool {
    vm.get::<i32>(thread, "JavaThread::_thread_state").map(i64::from) == vm.constant("_thread_in_Java")
}

pub(super) fn stack_bounds(vm: &Vm, thread: u64) -> Option<Range<u64>> {
    let base = vm.pointer(thread, "JavaThread::_stack_base")?;
    Some(base.checked_sub(vm.get(thread, "JavaThread::_stack_size")?)?..base)
}
