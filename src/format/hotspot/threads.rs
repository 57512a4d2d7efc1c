//! Java threads: their frames, and the objects that their stacks may refer to.

use std::ops::Range;

use foldhash::HashMap;

use super::code::Position;
use super::handles;
use super::memory::Registers;
use super::roots::Roots;
use super::unwind::{Cursor, Stack, Unwinder};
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
    frame_ids: HashMap<Position, FrameId>,
}

impl Threads {
    pub fn read(vm: &Vm, addresses: &[u64], registers: &[Registers], roots: &mut Roots) -> Self {
        let (mut threads, mut unwinder) = (Self::default(), Unwinder::new(vm));
        for &thread in addresses {
            let Some(object) = vm.object(thread, "JavaThread::_threadObj") else { continue };
            roots.add_for_thread(RootKind::ThreadObject, object, [object]);
            let stack = threads.read_stack(vm, thread, object, registers, &mut unwinder, roots);
            let held = ["JavaThread::_vthread", "JavaThread::_scopedValueCache", "ThreadShadow::_pending_exception"];
            let held = held.iter().filter_map(|field| vm.object(thread, field)).filter(|&held| held != object);
            roots.add_for_thread(RootKind::ThreadBlock, object, held);
            roots.add_for_thread(RootKind::JniLocal, object, handles::jni_locals(vm, thread, &stack.calls));
            let positions = stack.frames.iter().flat_map(|frame| &frame.positions);
            let frames = positions.map(|&position| threads.frame_id(vm, position)).collect();
            threads.list.push(Thread { object: Some(object), frames, facts: None });
        }
        threads
    }

    fn read_stack(
        &mut self,
        vm: &Vm,
        thread: u64,
        object: Address,
        registers: &[Registers],
        unwinder: &mut Unwinder,
        roots: &mut Roots,
    ) -> Stack {
        let anchor = vm.at(thread, "JavaThread::_anchor").and_then(|anchor| Cursor::at_anchor(vm, anchor));
        if anchor.is_none() && !is_in_java(vm, thread) {
            return Stack::default();
        }
        let bounds = stack_bounds(vm, thread).unwrap_or_default();
        // Thread ids differ inside a container, but a stack pointer tells whose registers these are.
        let running = registers.iter().find(|registers| anchor.is_none() && bounds.contains(&registers.sp));
        let Some(top) = anchor.or(running.map(Cursor::at_registers)).filter(|top| bounds.contains(&top.sp)) else {
            self.incomplete += 1;
            return Stack::default();
        };
        let mut stack = unwinder.unwind(top, bounds.end);
        if let Some(running) = running {
            let values: Vec<u8> = running.all.iter().flat_map(|value| value.to_le_bytes()).collect();
            roots.add_slots(object, None, &values, true);
            // Running code may be between frames, and then all that follows is wrong.
            stack.frames.retain(|_| stack.is_complete);
        }
        let mut depth = 0;
        for frame in &stack.frames {
            roots.add_slots(object, Some(depth), slots(vm, &frame.slots), frame.is_compiled);
            depth += frame.positions.len() as u32;
        }
        if !stack.is_complete {
            self.incomplete += 1;
            let rest = stack.frames.last().map_or(top.sp, |frame| frame.slots.end)..bounds.end;
            roots.add_slots(object, None, slots(vm, &rest), true);
        }
        stack
    }

    fn frame_id(&mut self, vm: &Vm, position: Position) -> FrameId {
        *self.frame_ids.entry(position).or_insert_with(|| {
            self.frames.push(position.0.frame(vm, position.1).unwrap_or_default());
            FrameId(self.frames.len() as u32 - 1)
        })
    }
}

fn is_in_java(vm: &Vm, thread: u64) -> bool {
    vm.get::<i32>(thread, "JavaThread::_thread_state").map(i64::from) == vm.constant("_thread_in_Java")
}

fn stack_bounds(vm: &Vm, thread: u64) -> Option<Range<u64>> {
    let base = vm.pointer(thread, "JavaThread::_stack_base")?;
    Some(base.checked_sub(vm.get(thread, "JavaThread::_stack_size")?)?..base)
}

fn slots<'a>(vm: &Vm<'a>, range: &Range<u64>) -> &'a [u8] {
    vm.bytes(range.start, range.end.saturating_sub(range.start)).unwrap_or(&[])
}
