//! The code cache: what a program counter is in, and which Java methods compiled code stands for there.

use std::ops::Range;

use super::memory::WORD;
use super::methods::Method;
use super::stream::Stream;
use super::vm::{STATIC, Vm};

/// Far deeper than the compilers inline.
const MAX_INLINING: usize = 256;

/// A method, and the offset in its bytecode if that is known.
pub(super) type Position = (Method, Option<u32>);

pub(super) struct CodeCache<'a> {
    vm: &'a Vm<'a>,
    heaps: Vec<u64>,
    pub interpreter: Range<u64>,
}

/// A compiled method, or a stub of the JVM.
#[derive(Clone, Copy)]
pub(super) struct Blob<'a> {
    vm: &'a Vm<'a>,
    address: u64,
}

impl<'a> CodeCache<'a> {
    pub fn read(vm: &'a Vm<'a>) -> Option<Self> {
        let heaps = match vm.pointer(STATIC, "CodeCache::_heaps") {
            Some(list) => {
                let count = vm.count(list, "GrowableArrayBase::_len")?;
                vm.pointers(vm.pointer(list, "GrowableArray<int>::_data")?, count)?.take(8).collect()
            }
            None => vec![vm.pointer(STATIC, "CodeCache::_heap")?],
        };
        let stubs = vm.pointer(STATIC, "AbstractInterpreter::_code")?;
        let start = vm.pointer(stubs, "StubQueue::_stub_buffer")?;
        Some(Self { vm, heaps, interpreter: start..start + vm.count(stubs, "StubQueue::_buffer_limit")? })
    }

    pub fn blob_at(&self, pc: u64) -> Option<Blob<'a>> {
        self.heaps.iter().find_map(|&heap| self.blob_in(heap, pc))
    }

    /// A map has a byte for each segment of the heap, which says how far to step back towards the blob's start.
    fn blob_in(&self, heap: u64, pc: u64) -> Option<Blob<'a>> {
        const FREE: u8 = 0xff;
        let vm = self.vm;
        let space = vm.at(heap, "CodeHeap::_memory")?;
        let code = vm.pointer(space, "VirtualSpace::_low")?..vm.pointer(space, "VirtualSpace::_high")?;
        let map = vm.pointer(vm.at(heap, "CodeHeap::_segmap")?, "VirtualSpace::_low")?;
        let shift = vm.count(heap, "CodeHeap::_log2_segment_size").filter(|&shift| shift < 32 && code.contains(&pc))?;
        let mut segment = (pc - code.start) >> shift;
        loop {
            match vm.bytes(map + segment, 1)?[0] {
                0 => return Some(Blob { vm, address: code.start + (segment << shift) + vm.size("HeapBlock")? }),
                FREE => return None,
                back => segment = segment.checked_sub(back.into())?,
            }
        }
    }
}

impl Blob<'_> {
    /// In bytes, with the return address. `None` for a stub that has no frame of a fixed size.
    pub fn frame_size(self) -> Option<u64> {
        self.vm.count(self.address, "CodeBlob::_frame_size").filter(|&words| words > 0).map(|words| words * WORD)
    }

    /// The Java methods that are active at `pc`, innermost first. A stub has none.
    pub fn positions(self, pc: u64) -> Vec<Position> {
        let Some(method) = self.method() else { return Vec::new() };
        let is_own = |scopes: &Vec<Position>| scopes.last().is_some_and(|&(outermost, _)| outermost == method);
        self.scopes(pc).filter(is_own).unwrap_or_else(|| vec![(method, None)])
    }

    fn method(self) -> Option<Method> {
        let name = self.vm.memory.text_at(self.vm.at(self.address, "CodeBlob::_name")?)?;
        self.vm.pointer(self.address, "nmethod::_method").filter(|_| name.ends_with("nmethod")).map(Method)
    }

    /// A frame that awaits deoptimization returns to a stub behind the method's code, and keeps its own pc in a slot.
    pub fn original_pc(self, pc: u64, sp: u64) -> Option<u64> {
        self.part("nmethod::_stub_offset").filter(|&stubs| pc >= stubs && self.method().is_some())?;
        self.vm.memory.pointer(sp + self.vm.count(self.address, "nmethod::_orig_pc_offset")?)
    }

    fn part(self, offset: &str) -> Option<u64> {
        Some(self.address + self.vm.count(self.address, offset)?)
    }

    /// Where the table of program counters, the scopes and the methods that those name are.
    fn debug_info(self) -> Option<(Range<u64>, u64, u64)> {
        let (vm, blob) = (self.vm, self.address);
        if vm.has("nmethod::_immutable_data") {
            let part = |offset| Some(vm.pointer(blob, "nmethod::_immutable_data")? + vm.count(blob, offset)?);
            let methods =
                vm.pointer(blob, "CodeBlob::_mutable_data")? + vm.count(blob, "CodeBlob::_relocation_size")?;
            let scopes = part("nmethod::_scopes_data_offset")?;
            return Some((part("nmethod::_scopes_pcs_offset")?..scopes, scopes, methods));
        }
        let scopes = vm
            .pointer(blob, "CompiledMethod::_scopes_data_begin")
            .or_else(|| self.part("nmethod::_scopes_data_offset"));
        let counters = self.part("nmethod::_scopes_pcs_offset")?..self.part("nmethod::_dependencies_offset")?;
        Some((counters, scopes?, self.part("nmethod::_metadata_offset")?))
    }

    /// The compilers describe each call and safepoint: a chain of scopes, from the innermost inlined method out.
    fn scopes(self, pc: u64) -> Option<Vec<Position>> {
        let vm = self.vm;
        let code = vm.pointer(self.address, "CodeBlob::_code_begin").or_else(|| self.part("CodeBlob::_code_offset"))?;
        let (counters, scopes, methods) = self.debug_info()?;
        vm.bytes(counters.start, counters.end.checked_sub(counters.start)?)?;
        let wanted = Some(pc.checked_sub(code)?);
        let mut entries = counters.step_by(vm.size("PcDesc")?.max(1) as usize);
        let entry = entries.find(|&entry| vm.count(entry, "PcDesc::_pc_offset") == wanted)?;
        let mut offset = vm.count(entry, "PcDesc::_scope_decode_offset")?;
        let mut positions = Vec::new();
        while offset != 0 && positions.len() < MAX_INLINING {
            let mut stream = Stream::new(vm, vm.memory.parse(scopes + offset, Some)?);
            offset = stream.unsigned()?.into();
            let method = vm.memory.pointer(methods + u64::from(stream.unsigned()?.checked_sub(1)?) * WORD)?;
            // Offsets are stored plus one: 0 is the entry of a synchronized method.
            positions.push((Method(method), Some(stream.unsigned()?.saturating_sub(1))));
        }
        Some(positions)
    }
}
