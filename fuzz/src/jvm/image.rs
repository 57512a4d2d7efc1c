//! The made-up JVM's own memory, the tables that describe it, and the ELF files around both.
//!
//! Every field of every structure has an offset of its own, so all structures are equally large and mostly zero.

use std::collections::BTreeMap;

pub const BASE: u64 = 0x1000_0000;
/// The size of every structure. Arrays within structures start here.
pub const STRUCTURE: u64 = 1600;
/// The library's headers come first.
const HEADERS: usize = 256;

/// Structures within others start where those do, since no two fields collide.
const EMBEDDED: &str = "G1CollectedHeap::_hrm G1HeapRegionManager::_regions Thread::_tlab JavaThread::_anchor \
    JavaCallWrapper::_anchor CodeHeap::_memory ZCollectedHeap::_heap ZPageTable::_map ZForwardingTable::_map \
    ZForwarding::_virtual ZForwarding::_entries";
const AFTER_A_LENGTH: &str = "ZGranuleMapForForwarding::_map ZGranuleMapForPageTable::_map";
const AT_THE_END: &str =
    "Symbol::_body Array<u1>::_data Array<Klass*>::_data JNIHandleBlock::_handles CodeHeap::_segmap";

pub struct Image {
    bytes: Vec<u8>,
    offsets: BTreeMap<String, u64>,
    next_offset: u64,
    variables: BTreeMap<String, u64>,
    constants: BTreeMap<String, u64>,
    flags: Vec<(&'static str, u64)>,
}

pub fn bytes_of(words: &[u64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

impl Image {
    pub fn new() -> Self {
        let places = [(EMBEDDED, 0), (AT_THE_END, STRUCTURE), (AFTER_A_LENGTH, 8)];
        let offsets = places.iter().flat_map(|(names, offset)| names.split(' ').map(|name| (name.into(), *offset)));
        let (variables, constants, flags) = Default::default();
        Self { bytes: vec![0; HEADERS], offsets: offsets.collect(), next_offset: 64, variables, constants, flags }
    }

    pub fn add(&mut self, bytes: &[u8]) -> u64 {
        let address = self.end();
        self.bytes.extend(bytes);
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        address
    }

    pub fn add_words(&mut self, words: &[u64]) -> u64 {
        self.add(&bytes_of(words))
    }

    pub fn text(&mut self, text: &str) -> u64 {
        self.add(&[text.as_bytes(), b"\0"].concat())
    }

    pub fn end(&self) -> u64 {
        BASE + self.bytes.len() as u64
    }

    pub fn put(&mut self, address: u64, words: &[u64]) {
        self.bytes[(address - BASE) as usize..][..words.len() * 8].copy_from_slice(&bytes_of(words));
    }

    pub fn offset(&mut self, field: &str) -> u64 {
        *self.offsets.entry(field.into()).or_insert_with(|| {
            self.next_offset += 8;
            assert!(self.next_offset < STRUCTURE);
            self.next_offset
        })
    }

    pub fn set(&mut self, structure: u64, fields: &[(&str, u64)]) {
        for &(field, value) in fields {
            let address = structure + self.offset(field);
            self.put(address, &[value]);
        }
    }

    pub fn structure(&mut self, fields: &[(&str, u64)], tail: &[u8]) -> u64 {
        let address = self.add(&[&[0; STRUCTURE as usize], tail].concat());
        self.set(address, fields);
        address
    }

    pub fn variable(&mut self, name: &str, value: u64) {
        let address = self.add_words(&[value]);
        self.variables.insert(name.into(), address);
    }

    pub fn constant(&mut self, name: &str, value: u64) {
        self.constants.insert(name.into(), value);
    }

    pub fn flag(&mut self, name: &'static str, value: u64) {
        self.flags.push((name, value));
    }

    /// `heap` has the address and the bytes of the Java heap.
    pub fn into_core(mut self, heap: (u64, &[u8])) -> Vec<u8> {
        let symbols = self.write_tables();
        self.write_library(&symbols);
        let files = [&bytes_of(&[1, 1, BASE, self.end(), 0])[..], b"/libjvm.so\0\0"].concat();
        let note = [&[5, files.len() as u32, 0x4649_4c45].map(u32::to_le_bytes).concat()[..], b"CORE\0\0\0\0", &files];
        let note = note.concat();
        let parts = [(4, 0, &note[..]), (1, BASE, &self.bytes), (1, heap.0, heap.1)];
        let mut core = elf_header(4, parts.len());
        let mut offset = HEADERS;
        for (kind, address, bytes) in parts {
            core.extend(segment(kind, offset as u64, address, bytes.len() as u64));
            offset += bytes.len().next_multiple_of(8);
        }
        core.resize(HEADERS, 0);
        for (_, _, bytes) in parts {
            core.extend(bytes);
            core.resize(core.len().next_multiple_of(8), 0);
        }
        core
    }

    /// Returns the exported symbols, with their values.
    fn write_tables(&mut self) -> Vec<(String, u64)> {
        self.offsets.extend([("JVMFlag::_name".into(), 0), ("JVMFlag::_addr".into(), 8)]);
        let flags = self.flags.clone();
        let flags: Vec<u64> = flags.iter().flat_map(|&(name, on)| [self.text(name), self.add_words(&[on])]).collect();
        let first = self.add_words(&flags);
        self.variable("JVMFlag::flags", first);
        self.variable("JVMFlag::numFlags", flags.len() as u64 / 2);

        // What the reader asks for and nothing has set is a field that is null.
        let needs = regex::Regex::new(r#"[ "]([\w<>*]+::[\w:\[\]]+)"#).unwrap();
        let needs_text = include_str!("../../../src/format/hotspot/needs.rs");
        for found in needs.captures_iter(needs_text).filter(|found| !self.constants.contains_key(&found[1])) {
            self.offsets.entry(found[1].into()).or_insert(56);
        }
        let mut fields = Vec::new();
        let offsets = self.offsets.clone().into_iter().map(|(name, offset)| (name, (0, offset)));
        let variables = self.variables.clone().into_iter().map(|(name, address)| (name, (1, address)));
        for (name, (is_static, place)) in offsets.chain(variables).collect::<BTreeMap<_, _>>() {
            let (owner, name) = name.split_once("::").unwrap();
            fields.extend([self.text(owner), self.text(name), 0, is_static, place, place]);
        }
        let whole = ["ConstantPool", "ConstMethod", "OopStorage", "JavaThread", "ZHeap", "ZForwarding", "PcDesc"];
        let sizes = whole.map(|name| (name, STRUCTURE)).into_iter().chain([("JVMFlag", 16), ("HeapBlock", 0)]);
        let sizes = sizes.flat_map(|(name, size)| [self.text(name), size]).collect();
        let constants = self.constants.clone().iter().flat_map(|(name, &value)| [self.text(name), value]).collect();
        let tables: [(_, &[_], Vec<u64>); 4] = [
            ("Struct", &["TypeName", "FieldName", "TypeString", "IsStatic", "Offset", "Address"], fields),
            ("Type", &["TypeName", "Size"], sizes),
            ("IntConstant", &["Name", "Value"], Vec::new()),
            ("LongConstant", &["Name", "Value"], constants),
        ];
        let mut symbols = Vec::new();
        for (table, columns, rows) in tables {
            symbols.push((format!("{table}s"), self.add_words(&[&rows[..], &[0]].concat())));
            symbols.push((format!("{table}EntryArrayStride"), columns.len() as u64 * 8));
            symbols.extend((0..).zip(columns).map(|(nth, column)| (format!("{table}Entry{column}Offset"), nth * 8)));
        }
        symbols
    }

    fn write_library(&mut self, symbols: &[(String, u64)]) {
        const DT_HASH: u64 = 4;
        const DT_STRTAB: u64 = 5;
        const DT_SYMTAB: u64 = 6;
        let entry = |(name, value): &(String, u64)| {
            [self.text(&format!("gHotSpotVM{name}")) - BASE, self.add_words(&[*value]) - BASE, 8]
        };
        let entries: Vec<u64> = symbols.iter().flat_map(entry).collect();
        let (table, hash) = (self.add_words(&entries), self.add_words(&[(symbols.len() as u64) << 32]));
        let dynamic = self.add_words(&[DT_HASH, hash, DT_STRTAB, BASE, DT_SYMTAB, table]) - BASE;
        let headers =
            [elf_header(3, 2), segment(1, 0, 0, self.end() - BASE), segment(2, dynamic, dynamic, 48)].concat();
        self.bytes[..headers.len()].copy_from_slice(&headers);
    }
}

fn elf_header(kind: u64, segments: usize) -> Vec<u8> {
    const X86_64: u64 = 62;
    let magic = u64::from_le_bytes(*b"\x7fELF\x02\x01\x01\0");
    bytes_of(&[magic, 0, kind | X86_64 << 16 | 1 << 32, 0, 64, 0, 64 << 32 | 56 << 48, segments as u64])
}

/// One that can be read and written.
fn segment(kind: u64, offset: u64, address: u64, length: u64) -> Vec<u8> {
    bytes_of(&[kind | 6 << 32, offset, address, 0, length, length, 4])
}
