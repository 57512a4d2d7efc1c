//! Walks one thread's stack, through interpreted and compiled frames and calls from native code.

use std::ops::Range;

use foldhash::HashMap;

use super::code::{CodeCache, Position};
use super::memory::{Registers, WORD, is_pointer};
use super::methods::Method;
use super::vm::{STATIC, Vm};

/// Every frame ends with its caller's frame pointer and the return address.
pub(super) const LINK_SIZE: u64 = 2 * WORD;
/// Words below the frame pointer of an interpreted frame. HotSpot exports none of these in every JDK.
const CALLER_SP_SLOT: u64 = 1;
const METHOD_SLOT: u64 = 3;
/// The bytecode pointer is the one among these that points into the method's bytecode.
const BYTECODE_POINTER_SLOTS: Range<u64> = 7..11;

#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub sp: u64,
    fp: u64,
    pc: u64,
}

impl Cursor {
    /// The last Java frame, which a thread records when it leaves Java code.
    pub fn at_anchor(vm: &Vm, anchor: u64) -> Option<Self> {
        let sp = vm.pointer(anchor, "JavaFrameAnchor::_last_Java_sp")?;
        let pc = return_address(vm, vm.at(anchor, "JavaFrameAnchor::_last_Java_pc")?);
        let pc = pc.or_else(|| return_address(vm, sp.checked_sub(WORD)?));
        Some(Self { sp, fp: vm.pointer(anchor, "JavaFrameAnchor::_last_Java_fp").unwrap_or(0), pc: pc.unwrap_or(0) })
    }

    pub fn at_registers(registers: &Registers) -> Self {
        Self { sp: registers.sp, fp: Some(registers.fp).filter(is_pointer).unwrap_or(0), pc: registers.pc }
    }
}

/// AArch64 can sign a return address in its top bits, where no code of a JVM is on any machine.
fn return_address(vm: &Vm, slot: u64) -> Option<u64> {
    const ADDRESS_BITS: u32 = 48;
    vm.memory.read::<u64>(slot).map(|word| word & ((1 << ADDRESS_BITS) - 1)).filter(is_pointer)
}

/// Where frames lie. In the heap they can move, so they point to each other by distances in words.
#[derive(Clone, Copy)]
enum Place {
    Stack,
    Heap,
}

/// A frame as the machine has it.
pub(super) struct StackFrame {
    pub slots: Range<u64>,
    /// Innermost first: several with inlining, and none for a stub.
    pub positions: Vec<Position>,
    pub is_compiled: bool,
}

#[derive(Default)]
pub(super) struct Stack {
    pub frames: Vec<StackFrame>,
    /// The `JavaCallWrapper` of each call from native code into Java.
    pub calls: Vec<u64>,
    /// Whether the walk reached the first frame.
    pub is_complete: bool,
}

pub(super) struct Unwinder<'a> {
    vm: &'a Vm<'a>,
    code: Option<CodeCache<'a>>,
    /// Where Java code returns to when native code has called it.
    call_stub: Option<u64>,
    /// The frame size and methods at a return address. Recursion and pools of like threads repeat a few.
    compiled: HashMap<u64, (u64, Vec<Position>)>,
}

impl<'a> Unwinder<'a> {
    pub fn new(vm: &'a Vm<'a>) -> Self {
        let call_stub = vm.pointer(STATIC, "StubRoutines::_call_stub_return_address");
        Self { vm, code: CodeCache::read(vm), call_stub, compiled: HashMap::default() }
    }

    pub fn unwind(&mut self, top: Cursor, stack_base: u64) -> Stack {
        let mut stack = Stack::default();
        let mut next = Some(top);
        while let Some(at) = next {
            let is_call = Some(at.pc) == self.call_stub;
            next = if is_call { self.leave_call(at, &mut stack) } else { self.step(at, Place::Stack, &mut stack) };
            next = next.filter(|caller| caller.sp > at.sp && caller.sp < stack_base);
        }
        stack
    }

    /// Walks the frames that a virtual thread has left in the heap.
    pub fn unwind_in_heap(&mut self, frames: &Range<u64>) -> Stack {
        let mut stack = Stack::default();
        let mut next = self.caller(frames.start.saturating_sub(LINK_SIZE), frames.start, Place::Heap);
        while let Some(at) = next.filter(|_| !stack.is_complete) {
            next = self.step(at, Place::Heap, &mut stack).filter(|caller| caller.sp > at.sp);
            stack.is_complete = stack.frames.last().is_some_and(|frame| frame.slots.end + LINK_SIZE >= frames.end);
        }
        stack
    }

    /// Passes over native frames, to the Java frame that called them.
    fn leave_call(&self, at: Cursor, stack: &mut Stack) -> Option<Cursor> {
        let vm = self.vm;
        let offset = vm.constant("frame::entry_frame_call_wrapper_offset")?.checked_mul(WORD as i64)?;
        let call = vm.memory.pointer(at.fp.checked_add_signed(offset)?).filter(|&call| call > at.sp)?;
        let anchor = vm.at(call, "JavaCallWrapper::_anchor")?;
        stack.calls.push(call);
        stack.is_complete = vm.get::<u64>(anchor, "JavaFrameAnchor::_last_Java_sp") == Some(0);
        Cursor::at_anchor(vm, anchor)
    }

    /// Adds the frame at the cursor, and returns its caller.
    fn step(&mut self, at: Cursor, place: Place, stack: &mut Stack) -> Option<Cursor> {
        let mut frame = if self.is_interpreter(at.pc) { self.interpreted_frame(at) } else { self.compiled_frame(at) }?;
        let (end, is_compiled) = (frame.slots.end, frame.is_compiled);
        // An interpreted method's arguments lie in its caller's frame.
        frame.slots.start = frame.slots.start.max(stack.frames.last().map_or(0, |callee| callee.slots.end));
        stack.frames.push(frame);
        match is_compiled {
            true => self.caller(end.checked_sub(LINK_SIZE)?, end, place),
            false => self.caller(at.fp, self.link(at.fp - CALLER_SP_SLOT * WORD, at.fp, place)?, place),
        }
    }

    fn is_interpreter(&self, pc: u64) -> bool {
        self.code.as_ref().is_some_and(|code| code.interpreter.contains(&pc))
    }

    fn interpreted_frame(&self, at: Cursor) -> Option<StackFrame> {
        let vm = self.vm;
        let slot = |below: u64| vm.memory.pointer(at.fp.checked_sub(below * WORD)?);
        let method = Method(slot(METHOD_SLOT).filter(|_| at.fp > at.sp)?);
        let bytecode = method.bytecode(vm)?;
        let pointer = BYTECODE_POINTER_SLOTS.filter_map(slot).find(|pointer| bytecode.contains(pointer));
        Some(StackFrame {
            slots: at.sp..at.fp + LINK_SIZE + method.locals_size(vm)?,
            positions: vec![(method, pointer.map(|pointer| (pointer - bytecode.start) as u32))],
            is_compiled: false,
        })
    }

    fn compiled_frame(&mut self, at: Cursor) -> Option<StackFrame> {
        let frame =
            |(size, positions): (u64, _)| StackFrame { slots: at.sp..at.sp + size, positions, is_compiled: true };
        if let Some(known) = self.compiled.get(&at.pc) {
            return Some(frame(known.clone()));
        }
        let blob = self.code.as_ref()?.blob_at(at.pc)?;
        let original_pc = blob.original_pc(at.pc, at.sp);
        let found = (blob.frame_size()?, blob.positions(original_pc.unwrap_or(at.pc)));
        if original_pc.is_none() {
            self.compiled.insert(at.pc, found.clone());
        }
        Some(frame(found))
    }

    fn caller(&self, saved_fp: u64, sp: u64, place: Place) -> Option<Cursor> {
        let pc = return_address(self.vm, saved_fp + WORD)?;
        Some(Cursor { sp, fp: self.link(saved_fp, saved_fp, place).unwrap_or(0), pc })
    }

    /// The place in the stack that the word at `slot` points to. In the heap, it counts from `origin`.
    fn link(&self, slot: u64, origin: u64, place: Place) -> Option<u64> {
        match place {
            Place::Stack => self.vm.memory.pointer(slot),
            Place::Heap => {
                let words: i64 = self.vm.memory.read(slot)?;
                origin.checked_add_signed(words.checked_mul(WORD as i64)?).filter(is_pointer)
            }
        }
    }
}
