//! The fields that a class declares, from either form in which HotSpot lists them.

use super::memory::WORD;
use super::stream::Stream;
use super::vm::{STATIC, Vm};
use crate::heap::{Member, Modifiers, ValueType};

pub(super) struct FieldInfo {
    pub member: Member,
    pub value_type: ValueType,
    /// From the start of an instance, or of the class object for a static field.
    pub offset: u32,
    /// Added by the JVM, and unknown to Java code.
    pub is_injected: bool,
}

/// A field whose name and descriptor are still indexes.
struct Entry {
    name: u32,
    descriptor: u32,
    access: u32,
    offset: u32,
    is_injected: bool,
}

pub(super) fn read(vm: &Vm, klass: u64) -> Option<Vec<FieldInfo>> {
    let pool = vm.pointer(klass, "InstanceKlass::_constants")?;
    let resolve = |entry: Entry| {
        let symbol = |index: u32| match entry.is_injected {
            true => vm.symbol(vm.memory.pointer(vm.at(STATIC, "Symbol::_vm_symbols[0]")? + u64::from(index) * WORD)?),
            false => vm.pool_symbol(pool, index),
        };
        let descriptor = symbol(entry.descriptor)?;
        Some(FieldInfo {
            value_type: ValueType::from_descriptor(descriptor.bytes().next()?)?,
            member: Member {
                name: symbol(entry.name)?,
                descriptor,
                modifiers: Modifiers::of_field(entry.access as u16),
            },
            offset: entry.offset,
            is_injected: entry.is_injected,
        })
    };
    let entries = if vm.has("InstanceKlass::_fields") { from_array(vm, klass) } else { from_stream(vm, klass) };
    entries?.into_iter().map(resolve).collect()
}

/// Up to JDK 20: six numbers a field, and after all those one more for each field with a generic type.
fn from_array(vm: &Vm, klass: u64) -> Option<Vec<Entry>> {
    const HAS_GENERIC_TYPE: u32 = 0x800;
    const OFFSET_TAG_BITS: u32 = 2;
    let declared: u16 = vm.get(klass, "InstanceKlass::_java_fields_count")?;
    let mut rest = vm.number_array(klass, "InstanceKlass::_fields", 2)?;
    let mut entries = Vec::new();
    while let Some(slots) = rest.split_off(..size_of::<[u16; 6]>()) {
        let [access, name, descriptor, _, low, high] = bytemuck::pod_read_unaligned::<[u16; 6]>(slots).map(u32::from);
        if access & HAS_GENERIC_TYPE != 0 {
            rest = &rest[..rest.len().checked_sub(2)?];
        }
        let (offset, is_injected) = ((high << 16 | low) >> OFFSET_TAG_BITS, entries.len() >= declared.into());
        entries.push(Entry { name, descriptor, access, offset, is_injected });
    }
    Some(entries)
}

fn from_stream(vm: &Vm, klass: u64) -> Option<Vec<Entry>> {
    let bit = |name: &str| 1u32.checked_shl(vm.constant(name)?.try_into().ok()?);
    let injected = bit("FieldInfo::FieldFlags::_ff_injected")?;
    let with_extra_number = bit("FieldInfo::FieldFlags::_ff_initialized")?
        | bit("FieldInfo::FieldFlags::_ff_generic")?
        | bit("FieldInfo::FieldFlags::_ff_contended")?;
    let mut stream = Stream::new(vm, vm.number_array(klass, "InstanceKlass::_fieldinfo_stream", 1)?);
    let count = stream.unsigned()?.checked_add(stream.unsigned()?)?;
    let entry = |_| {
        let [name, descriptor, offset, access, flags] = [(); 5].map(|()| stream.unsigned());
        for _ in 0..(flags? & with_extra_number).count_ones() {
            stream.unsigned()?;
        }
        let is_injected = flags? & injected != 0;
        Some(Entry { name: name?, descriptor: descriptor?, access: access?, offset: offset?, is_injected })
    };
    (0..count).map(entry).collect()
}
