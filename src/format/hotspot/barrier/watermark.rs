//! How old the addresses on a stack are. Generational ZGC updates a stack only as far as its thread needs it.

use super::Barrier;
use crate::format::hotspot::memory::WORD;
use crate::format::hotspot::vm::Vm;

// `StackWatermark` exports nothing. It names its thread, which checks these offsets.
const STATE: u64 = 8;
const WATERMARK: u64 = 16;
const THREAD: u64 = 32;
const LOCK_OWNER: u64 = 48;
/// The state is a color, and below it this bit.
const IS_DONE: u32 = 1;

/// The color of the addresses in a stack's innermost part. By default none is known.
#[derive(Clone, Copy, Default)]
pub(in crate::format::hotspot) struct StackColor {
    color: Option<u64>,
    end: u64,
}

impl StackColor {
    pub fn whole(color: Option<u64>) -> Self {
        Self { color, end: u64::MAX }
    }

    pub fn of_thread(vm: &Vm, thread: u64) -> Self {
        let read = || {
            let memory = matches!(*vm.barrier, Barrier::Zgc(_)).then_some(vm.memory)?;
            let mut members = vm.pointers(thread, vm.size("JavaThread")? / WORD)?;
            // Of all that names the thread at this offset, only the watermark has a table of methods in libjvm.
            let has_methods = |at| memory.pointer(at).is_some_and(|table| vm.library.has_data_at(table));
            let found = members.find(|&at| memory.pointer(at + THREAD) == Some(thread) && has_methods(at))?;
            // While the lock is held, frames are being updated.
            let state: u32 = memory.read(found + STATE).filter(|_| memory.read(found + LOCK_OWNER) == Some(0u64))?;
            let end = if state & IS_DONE != 0 { u64::MAX } else { memory.read(found + WATERMARK)? };
            Some(Self { color: Some((state >> 1).into()), end })
        };
        read().unwrap_or_default()
    }

    /// Of the slots that end at this address.
    pub fn below(self, end: u64) -> Option<u64> {
        self.color.filter(|_| end <= self.end)
    }
}
