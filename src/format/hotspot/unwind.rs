//! Walks one thread's stack, through interpreted and compiled frames and calls from native code.

use std::ops::Range;

use foldhash::HashMap;

use super::code::{CodeCache, Position};
use super::memory::{Registers, WORD, is_pointer};
use super::methods::Method;
use super::vm::{STATIC, Vm};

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
        let pc =
            vm.pointer(anchor, "JavaFrameAnchor::_last_Java_pc").or_else(|| vm.memory.pointer(sp.checked_sub(WORD)?));
        Some(Self { sp, fp: vm.pointer(anchor, "JavaFrameAnchor::_last_Java_fp").unwrap_or(0), pc: pc.unwrap_or(0) })
    }

    pub fn at_registers(registers: &Registers) -> Self {
        Self { sp: registers.sp, fp: Some(registers.fp).filter(is_pointer).unwrap_or(0), pc: registers.pc }
    }
}

/// A frame on the machine's stack.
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
    /// Whether the walk reached the thread's first frame.
    pub is_complete: bool,
}

pub(super) struct Unwinder<'a> {
    vm: &'a Vm<'a>,
    code: Option<CodeCache<'a>>,
    /// Deep recursion and pools of like threads repeat a few return addresses.
    described: HashMap<u64, Vec<Position>>,
}

impl<'a> Unwinder<'a> {
    pub fn new(vm: &'a Vm<'a>) -> Self {
        Self { vm, code: CodeCache::read(vm), described: HashMap::default() }
    }

    pub fn unwind(&mut self, top: Cursor, stack_base: u64) -> Stack {
        let mut stack = Stack::default();
        let mut next = Some(top);
        while let Some(cursor) = next {
            next = self.step(cursor, &mut stack).filter(|caller| caller.sp > cursor.sp && caller.sp < stack_base);
        }
        stack
    }

    /// Adds the frame at the cursor, and returns its caller.
    fn step(&mut self, at: Cursor, stack: &mut Stack) -> Option<Cursor> {
        let vm = self.vm;
        if Some(at.pc) == vm.pointer(STATIC, "StubRoutines::_call_stub_return_address") {
            let offset = vm.constant("frame::entry_frame_call_wrapper_offset")?.checked_mul(WORD as i64)?;
            let call = vm.memory.pointer(at.fp.checked_add_signed(offset)?).filter(|&call| call > at.sp)?;
            let anchor = vm.at(call, "JavaCallWrapper::_anchor")?;
            stack.calls.push(call);
            stack.is_complete = vm.get::<u64>(anchor, "JavaFrameAnchor::_last_Java_sp") == Some(0);
            return Cursor::at_anchor(vm, anchor);
        }
        let is_interpreted = self.code.as_ref()?.interpreter.contains(&at.pc);
        let (mut frame, caller) = if is_interpreted { self.interpreted(at)? } else { self.compiled(at)? };
        // An interpreted method's arguments lie in its caller's frame.
        frame.slots.start = frame.slots.start.max(stack.frames.last().map_or(0, |callee| callee.slots.end));
        stack.frames.push(frame);
        Some(caller)
    }

    fn interpreted(&self, at: Cursor) -> Option<(StackFrame, Cursor)> {
        let vm = self.vm;
        let slot = |below: u64| vm.memory.pointer(at.fp.checked_sub(below * WORD)?);
        let method = Method(slot(METHOD_SLOT).filter(|_| at.fp > at.sp)?);
        let bytecode = method.bytecode(vm)?;
        let pointer = BYTECODE_POINTER_SLOTS.filter_map(slot).find(|pointer| bytecode.contains(pointer));
        let frame = StackFrame {
            slots: at.sp..at.fp + 2 * WORD + method.locals_size(vm)?,
            positions: vec![(method, pointer.map(|pointer| (pointer - bytecode.start) as u32))],
            is_compiled: false,
        };
        Some((frame, self.caller(at.fp, slot(CALLER_SP_SLOT)?)?))
    }

    fn compiled(&mut self, at: Cursor) -> Option<(StackFrame, Cursor)> {
        let blob = self.code.as_ref()?.blob_at(at.pc)?;
        let end = at.sp + blob.frame_size()?;
        let positions = match blob.original_pc(at.pc, at.sp) {
            Some(pc) => blob.positions(pc),
            None => self.described.entry(at.pc).or_insert_with(|| blob.positions(at.pc)).clone(),
        };
        Some((
            StackFrame { slots: at.sp..end, positions, is_compiled: true },
            self.caller(end.checked_sub(2 * WORD)?, end)?,
        ))
    }

    /// Every frame saves its caller's frame pointer at `link`, and the return address above it.
    fn caller(&self, link: u64, sp: u64) -> Option<Cursor> {
        let memory = self.vm.memory;
        Some(Cursor { sp, fp: memory.pointer(link).unwrap_or(0), pc: memory.pointer(link + WORD)? })
    }
}
