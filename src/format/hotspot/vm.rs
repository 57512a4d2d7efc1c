//! Reads the JVM's C++ structures by name, with the offsets in the tables that it exports for debuggers.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use foldhash::{HashMap, HashSet};

use super::barrier::Barrier;
use super::library::Library;
use super::memory::{ADDRESS_LIMIT, Memory, WORD, is_pointer, words};
use super::renames::RENAMES;
use crate::error::SnapshotError;
use crate::heap::{Address, modified_utf8};

/// The base for a static field, whose place is an address already.
pub(super) const STATIC: u64 = 0;
const VERSION: &str = "Abstract_VM_Version::_vm_major_version";
/// Ten times what the tables of any JDK have.
const MAX_ROWS: u64 = 20_000;

#[derive(Clone, Copy)]
struct Entry<'a> {
    /// An offset, or the address of a static field.
    place: u64,
    is_static: bool,
    type_name: &'a str,
}

pub(super) struct Vm<'a> {
    pub memory: &'a Memory,
    pub library: &'a Library,
    /// Such as 8 or 25.
    pub release: u32,
    /// It is set once the collector is known.
    pub barrier: Arc<Barrier>,
    /// By `Type::field`.
    fields: HashMap<String, Entry<'a>>,
    sizes: HashMap<&'a str, u32>,
    constants: HashMap<&'a str, i64>,
    flags: HashMap<&'a str, u64>,
    /// Bytes that may yet be read from lists and names. It bounds what forged, shared structures can cost.
    allowance: Cell<u64>,
}

pub(super) fn unreadable(what: &str) -> SnapshotError {
    SnapshotError::unsupported(format!(
        "cannot read the JVM's {what}: that memory is missing or damaged, the JVM was still starting, \
         or its version is not supported"
    ))
}

impl<'a> Vm<'a> {
    pub fn read(memory: &'a Memory, library: &'a Library) -> Result<Self, SnapshotError> {
        let mut vm = Self {
            memory,
            library,
            release: 0,
            barrier: Arc::default(),
            fields: HashMap::default(),
            sizes: HashMap::default(),
            constants: HashMap::default(),
            flags: HashMap::default(),
            allowance: Cell::new(memory.byte_count() * 4),
        };
        vm.read_fields().and_then(|()| vm.read_sizes_and_constants()).ok_or_else(|| unreadable("tables"))?;
        let first_needs = ["JVMFlag::flags", "JVMFlag::numFlags", "JVMFlag::_name", "JVMFlag::_addr", VERSION];
        if let Some(entry) = first_needs.into_iter().find(|entry| !vm.has(entry)) {
            return Err(SnapshotError::unsupported(format!("the tables that this JVM exports lack {entry}")));
        }
        vm.read_flags().ok_or_else(|| unreadable("flags"))?;
        // Up to JDK 8, HotSpot had version numbers of its own, which ended with 25.
        let version: u32 = vm.get(STATIC, VERSION).ok_or_else(|| unreadable("version"))?;
        vm.release = if version > 10 && vm.size("Flag").is_some() { 8 } else { version };
        Ok(vm)
    }

    /// For each row of a table, the addresses of its cells in `columns`. The first column is a name.
    fn rows<const N: usize>(&self, table: &str, columns: [&str; N]) -> Option<Vec<[u64; N]>> {
        let symbol = |name: String| self.library.symbols.get(&name).copied();
        let number = |name: String| self.memory.read::<u16>(symbol(name)?).map(u64::from);
        let first = self.memory.pointer(symbol(format!("{table}s"))?)?;
        let stride = number(format!("{table}EntryArrayStride"))?;
        let offsets: Option<Vec<u64>> =
            columns.iter().map(|column| number(format!("{table}Entry{column}Offset"))).collect();
        let offsets: [u64; N] = offsets?.try_into().ok()?;
        let rows = (0..MAX_ROWS).map(|row| offsets.map(|offset| first + row * stride + offset));
        Some(rows.take_while(|cells| self.memory.pointer(cells[0]).is_some()).collect())
    }

    fn read_fields(&mut self) -> Option<()> {
        let memory = self.memory;
        let columns = ["TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address"];
        for [owner, name, type_name, is_static, offset, address] in self.rows("Struct", columns)? {
            let is_static = memory.read::<u32>(is_static)? != 0;
            let place = memory.read::<u64>(if is_static { address } else { offset })? % ADDRESS_LIMIT;
            let entry = Entry { place, is_static, type_name: memory.text_at(type_name).unwrap_or("") };
            self.fields.insert(format!("{}::{}", memory.text_at(owner)?, memory.text_at(name)?), entry);
        }
        for (name, others) in RENAMES {
            if let Some(&entry) = [name].into_iter().chain(*others).find_map(|name| self.fields.get(*name)) {
                self.fields.insert((*name).into(), entry);
            }
        }
        Some(())
    }

    fn read_sizes_and_constants(&mut self) -> Option<()> {
        let memory = self.memory;
        for [name, size] in self.rows("Type", ["TypeName", "Size"])? {
            self.sizes.insert(memory.text_at(name)?, memory.read(size)?);
        }
        for [name, value] in self.rows("IntConstant", ["Name", "Value"])? {
            self.constants.insert(memory.text_at(name)?, memory.read::<i32>(value)?.into());
        }
        for [name, value] in self.rows("LongConstant", ["Name", "Value"])? {
            self.constants.insert(memory.text_at(name)?, memory.read(value)?);
        }
        // Only x86 exports it. What is found at this offset is checked before it is used.
        if self.library.is_for_aarch64 {
            self.constants.entry("frame::entry_frame_call_wrapper_offset").or_insert(-8);
        }
        Some(())
    }

    fn read_flags(&mut self) -> Option<()> {
        let (first, stride) = (self.pointer(STATIC, "JVMFlag::flags")?, self.size("JVMFlag").or(self.size("Flag"))?);
        let count: u64 = self.get(STATIC, "JVMFlag::numFlags")?;
        let flag =
            |at| Some((self.memory.text_at(self.at(at, "JVMFlag::_name")?)?, self.pointer(at, "JVMFlag::_addr")?));
        self.flags = (0..count.min(MAX_ROWS)).filter_map(|index| flag(first + index * stride)).collect();
        Some(())
    }

    /// False for a flag that this build lacks.
    pub fn is_on(&self, flag: &str) -> bool {
        self.flag::<u8>(flag).is_some_and(|value| value != 0)
    }

    pub fn flag<T: Pod>(&self, name: &str) -> Option<T> {
        self.memory.read(*self.flags.get(name)?)
    }

    pub fn size(&self, type_name: &str) -> Option<u64> {
        self.sizes.get(type_name).map(|&size| size.into())
    }

    pub fn constant(&self, name: &str) -> Option<i64> {
        self.constants.get(name).copied()
    }

    pub fn has(&self, field: &str) -> bool {
        self.fields.contains_key(field)
    }

    /// Whether there is a field, type, constant or flag of this name.
    pub fn lists(&self, name: &str) -> bool {
        self.has(name) || self.size(name).is_some() || self.constant(name).is_some() || self.flags.contains_key(name)
    }

    /// The address of a field of the structure at `base`.
    pub fn at(&self, base: u64, field: &str) -> Option<u64> {
        Some(base + self.fields.get(field)?.place)
    }

    pub fn get<T: Pod>(&self, base: u64, field: &str) -> Option<T> {
        self.memory.read(self.at(base, field)?)
    }

    /// A field of 32 bits that holds a size, count or offset.
    pub fn count(&self, base: u64, field: &str) -> Option<u64> {
        self.get::<i32>(base, field)?.try_into().ok()
    }

    pub fn pointer(&self, base: u64, field: &str) -> Option<u64> {
        self.memory.pointer(self.at(base, field)?)
    }

    /// Whether the field holds a Java object itself, and not a handle.
    pub fn is_oop(&self, field: &str) -> bool {
        self.fields.get(field).is_some_and(|entry| entry.type_name == "oop")
    }

    /// The Java object that a field holds, directly or through a handle.
    pub fn object(&self, base: u64, field: &str) -> Option<Address> {
        let slot = if self.is_oop(field) { self.at(base, field) } else { self.pointer(base, field) };
        self.load(self.memory.read(slot?)?)
    }

    /// The object that a global handle with this content stands for.
    pub fn load(&self, stored: u64) -> Option<Address> {
        Address::new(self.barrier.load(stored)).filter(|address| is_pointer(&address.get()))
    }

    /// The Java objects in exported static fields.
    pub fn static_objects(&self) -> impl Iterator<Item = Address> {
        let holders = self.fields.values().filter(|entry| entry.is_static && entry.type_name == "oop");
        holders.filter_map(|entry| self.load(self.memory.read(entry.place)?))
    }

    /// Like `Memory::bytes`, for a length that the snapshot chose.
    pub fn bytes(&self, address: u64, length: u64) -> Option<&'a [u8]> {
        let bytes = self.memory.bytes(address, length)?;
        self.allowance.set(self.allowance.get().checked_sub(length + WORD)?);
        Some(bytes)
    }

    /// Empty if they are not all there.
    pub fn stack_bytes(&self, range: &Range<u64>) -> &'a [u8] {
        self.bytes(range.start, range.end.saturating_sub(range.start)).unwrap_or(&[])
    }

    /// The pointers in a C array, without the nulls.
    pub fn pointers(&self, address: u64, count: u64) -> Option<impl Iterator<Item = u64> + use<'a>> {
        Some(words(self.bytes(address, count.checked_mul(WORD)?)?).filter(is_pointer))
    }

    /// The elements of the `Array<T*>` that a field points to.
    pub fn pointer_array(&self, base: u64, field: &str) -> Option<impl Iterator<Item = u64> + use<'a>> {
        let array = self.pointer(base, field)?;
        self.pointers(self.at(array, "Array<Klass*>::_data")?, self.count(array, "Array<int>::_length")?)
    }

    /// The bytes of the `Array<u1>` or `Array<u2>` that a field points to.
    pub fn number_array(&self, base: u64, field: &str, width: u64) -> Option<&'a [u8]> {
        let array = self.pointer(base, field)?;
        self.bytes(self.at(array, "Array<u1>::_data")?, self.count(array, "Array<int>::_length")? * width)
    }

    /// The nodes of a linked list, each once.
    pub fn list(&self, first: Option<u64>, next: &'static str) -> impl Iterator<Item = u64> {
        let mut seen = HashSet::default();
        std::iter::successors(first, move |&node| self.pointer(node, next))
            .take_while(move |&node| seen.insert(node) && self.bytes(node, WORD).is_some())
    }

    pub fn symbol(&self, symbol: u64) -> Option<String> {
        let length: u16 = self.get(symbol, "Symbol::_length")?;
        self.bytes(self.at(symbol, "Symbol::_body")?, length.into()).map(modified_utf8)
    }

    /// The symbol at an index of a constant pool.
    pub fn pool_symbol(&self, pool: u64, index: u32) -> Option<String> {
        self.symbol(self.memory.pointer(pool + self.size("ConstantPool")? + u64::from(index) * WORD)?)
    }
}
