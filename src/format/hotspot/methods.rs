//! What HotSpot knows of one method: its declaration, bytecode and source lines.

use std::ops::Range;

use super::memory::WORD;
use super::stream::Stream;
use super::vm::Vm;
use crate::heap::{Frame, Member, Modifiers, source_name};

/// The address of a `Method`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Method(pub u64);

impl Method {
    fn constant_part(self, vm: &Vm) -> Option<u64> {
        vm.pointer(self.0, "Method::_constMethod")
    }

    pub fn member(self, vm: &Vm) -> Option<Member> {
        let constant = self.constant_part(vm)?;
        let pool = vm.pointer(constant, "ConstMethod::_constants")?;
        let symbol = |field| vm.pool_symbol(pool, vm.get::<u16>(constant, field)?.into());
        Some(Member {
            name: symbol("ConstMethod::_name_index")?,
            descriptor: symbol("ConstMethod::_signature_index")?,
            modifiers: Modifiers::of_method(vm.get(self.0, "Method::_access_flags")?),
        })
    }

    pub fn bytecode(self, vm: &Vm) -> Option<Range<u64>> {
        let constant = self.constant_part(vm)?;
        let start = constant + vm.size("ConstMethod")?;
        Some(start..start + u64::from(vm.get::<u16>(constant, "ConstMethod::_code_size")?))
    }

    /// The bytes that the interpreter keeps above a frame's return address.
    pub fn locals_size(self, vm: &Vm) -> Option<u64> {
        const NATIVE_EXTRA_SLOTS: u64 = 2;
        let slots = |field| vm.get::<u16>(self.constant_part(vm)?, field).map(u64::from);
        Some(match self.bytecode(vm)?.is_empty() {
            true => (slots("ConstMethod::_size_of_parameters")? + NATIVE_EXTRA_SLOTS) * WORD,
            false => slots("ConstMethod::_max_locals")? * WORD,
        })
    }

    /// `position` is an offset into the bytecode.
    pub fn frame(self, vm: &Vm, position: Option<u32>) -> Option<Frame> {
        let pool = vm.pointer(self.constant_part(vm)?, "ConstMethod::_constants")?;
        let klass = vm.pointer(pool, "ConstantPool::_pool_holder")?;
        let file = (vm.get::<u16>(pool, "ConstantPool::_source_file_name_index"))
            .or_else(|| vm.get(klass, "InstanceKlass::_source_file_name_index"));
        let member = self.member(vm)?;
        Some(Frame {
            class_name: Some(source_name(&vm.symbol(vm.pointer(klass, "Klass::_name")?)?)),
            method: Some(member.name),
            signature: Some(member.descriptor),
            file: file.filter(|&index| index != 0).and_then(|index| vm.pool_symbol(pool, index.into())),
            line: position.and_then(|position| self.line(vm, position)),
        })
    }

    /// The table follows the bytecode. It has steps in position and line, packed into one byte if they are small.
    fn line(self, vm: &Vm, wanted: u32) -> Option<u32> {
        const WIDE: u8 = 0xff;
        let constant = self.constant_part(vm)?;
        let has_table = (vm.constant("ConstMethodFlags::_misc_has_linenumber_table"))
            .or_else(|| vm.constant("ConstMethod::_has_linenumber_table"))?;
        if i64::from(vm.get::<u16>(constant, "ConstMethod::_flags")?) & has_table == 0 {
            return None;
        }
        let (start, end) =
            (self.bytecode(vm)?.end, constant + vm.count(constant, "ConstMethod::_constMethod_size")? * WORD);
        let mut stream = Stream::new(vm, vm.bytes(start, end.checked_sub(start)?)?);
        let (mut position, mut line, mut best) = (0u32, 0u32, None);
        loop {
            let (position_step, line_step) = match stream.byte()? {
                0 => return best.map(|(_, line)| line),
                WIDE => (stream.signed()?, stream.signed()?),
                packed => ((packed >> 3).into(), (packed & 7).into()),
            };
            (position, line) = (position.wrapping_add_signed(position_step), line.wrapping_add_signed(line_step));
            if position == wanted {
                return Some(line);
            }
            if position < wanted && best.is_none_or(|(nearest, _)| position >= nearest) {
                best = Some((position, line));
            }
        }
    }
}
