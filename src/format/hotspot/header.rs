//! Checks an object's header, and tells its class and size from it.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::memory::WORD;
use super::vm::{STATIC, Vm};
use crate::heap::{
    Address, ByteOrder, ClassId, Encoding, FieldOrigin, Layout, Locator, Object, Packing, ReferenceEncoding, Shape,
    Value, ValueType,
};

const MARK_SIZE: usize = 8;
const LOCK_BITS: u64 = 0b11;
const UNLOCKED: u64 = 0b01;
/// The rest of such a mark is the address of the object's new copy.
const MOVED: u64 = 0b11;
/// With this bit, an unlocked mark holds a thread's address (up to JDK 17).
const BIASED: u64 = 0b100;
const AGE_AND_LOCK_BITS: u64 = 0xff;
const POINTER_BITS: u32 = 48;

/// How the size of a class's instances is found.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum Form {
    Instance {
        size: u32,
    },
    Array {
        start: u8,
        width: u8,
    },
    /// A class object holds its class's statics, and its size in words.
    ClassObject {
        size_offset: u32,
    },
    /// The stack of a virtual thread follows the fields.
    StackChunk {
        size: u32,
        words_offset: u32,
    },
}

/// Where an object names its class.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
enum ClassWord {
    Wide,
    Narrow,
    /// With compact headers: the bits of the mark word from this one up.
    InMark(u8),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub class: ClassId,
    pub shape: Shape,
    pub size: usize,
    /// Where the object's data starts: for an array, at its first element.
    pub data_start: usize,
    pub data_end: usize,
    pub is_class_object: bool,
}

impl Header {
    /// `bytes` start with the object.
    #[inline(always)]
    pub fn view<'a>(&self, address: u64, bytes: &'a [u8], locator: Locator) -> Option<Object<'a>> {
        Some(Object {
            address: Address::new(address)?,
            class: self.class,
            shape: self.shape,
            size: self.size as u64,
            data: bytes.get(self.data_start..self.data_end)?,
            locator,
        })
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Headers {
    pub layout: Layout,
    pub encoding: Encoding,
    class_word: ClassWord,
    class_base: u64,
    class_shift: u8,
    hash_bits: u64,
    /// By the class word as objects store it.
    classes: HashMap<u64, (ClassId, Form)>,
}

impl Headers {
    /// Knows no class yet.
    pub fn new(vm: &Vm) -> Option<Self> {
        let shift = |field| vm.get::<u8>(STATIC, field).filter(|&shift| shift < 32);
        let class_word = if vm.is_on("UseCompactObjectHeaders") {
            ClassWord::InMark(vm.constant("markWord::klass_shift").filter(|shift| (32..64).contains(shift))? as u8)
        } else if vm.flag::<u8>("UseCompressedClassPointers") != Some(0) {
            // From JDK 27 on they always are, and there is no flag.
            ClassWord::Narrow
        } else {
            ClassWord::Wide
        };
        let (class_base, class_shift) = match class_word {
            ClassWord::Wide => (0, 0),
            _ => (vm.get(STATIC, "CompressedKlassPointers::_base")?, shift("CompressedKlassPointers::_shift")?),
        };
        let references = match vm.is_on("UseCompressedOops") {
            true => ReferenceEncoding::Narrow {
                base: vm.get(STATIC, "CompressedOops::_base")?,
                shift: shift("CompressedOops::_shift")?,
            },
            false => ReferenceEncoding::Wide,
        };
        let header_size = match class_word {
            ClassWord::InMark(_) => 8,
            ClassWord::Narrow => 12,
            ClassWord::Wide => 16,
        };
        let alignment = vm
            .flag("ObjectAlignmentInBytes")
            .filter(|bytes: &u16| bytes.is_power_of_two() && (8..=256).contains(bytes))?;
        let has_old_packing = vm.flag::<u8>("FieldsAllocationStyle").is_some();
        let layout = Layout {
            header_size,
            reference_size: if references == ReferenceEncoding::Wide { 8 } else { 4 },
            alignment,
            array_header_size: header_size + 4,
            packing: if has_old_packing { Packing::ByClass } else { Packing::FillHoles },
        };
        let hash_bits =
            vm.constant("markWord::hash_mask_in_place").or(vm.constant("markOopDesc::hash_mask_in_place"))?;
        Some(Self {
            layout,
            encoding: Encoding { order: ByteOrder::Little, references, field_origin: FieldOrigin::Start },
            class_word,
            class_base,
            class_shift,
            hash_bits: hash_bits as u64,
            classes: HashMap::default(),
        })
    }

    pub fn learn(&mut self, klass: u64, id: ClassId, form: Form) {
        if let Form::Array { start, width: 4 } = form {
            self.layout.array_header_size = start;
        }
        self.classes.insert(klass.wrapping_sub(self.class_base) >> self.class_shift, (id, form));
    }

    /// What the reference at the start of `slot` is before any barrier. Null is 0.
    #[inline(always)]
    pub fn stored_reference(&self, slot: &[u8]) -> u64 {
        self.encoding.read(ValueType::Object, slot).and_then(Value::address).map_or(0, Address::get)
    }

    /// The slot must be as wide as a reference.
    #[inline(always)]
    pub fn store_reference(&self, slot: &mut [u8], address: u64) {
        match self.encoding.references {
            ReferenceEncoding::Wide => slot.copy_from_slice(&address.to_le_bytes()),
            ReferenceEncoding::Narrow { base, shift } => {
                slot.copy_from_slice(&((address.saturating_sub(base) >> shift) as u32).to_le_bytes());
            }
        }
    }

    /// The mark word without any class in it, and the class word.
    #[inline(always)]
    fn split(&self, bytes: &[u8]) -> Option<(u64, u64)> {
        let mark = u64::from_le_bytes(*bytes.first_chunk()?);
        Some(match self.class_word {
            ClassWord::Narrow => (mark, int_at(bytes, MARK_SIZE)?.into()),
            ClassWord::Wide => (mark, u64::from_le_bytes(*bytes[MARK_SIZE..].first_chunk()?)),
            ClassWord::InMark(shift) => (mark & ((1 << shift) - 1), mark >> shift),
        })
    }

    #[inline(always)]
    fn is_mark(&self, mark: u64) -> bool {
        match mark & (BIASED | LOCK_BITS) {
            UNLOCKED => mark & !(self.hash_bits | AGE_AND_LOCK_BITS) == 0,
            _ => mark >> POINTER_BITS == 0,
        }
    }

    /// Whether the bytes start as an object that nobody has locked does, whether or not its class is known.
    pub fn looks_unlocked(&self, bytes: &[u8]) -> bool {
        self.split(bytes).is_some_and(|(mark, class)| mark & LOCK_BITS == UNLOCKED && self.is_mark(mark) && class != 0)
    }

    /// Whether the bytes start as an object does, but name no loaded class.
    pub fn has_unknown_class(&self, bytes: &[u8]) -> bool {
        self.looks_unlocked(bytes) && self.split(bytes).is_some_and(|(_, class)| !self.classes.contains_key(&class))
    }

    /// The object at the start of `bytes`, if it is sound and ends within them.
    #[inline(always)]
    pub fn decode(&self, bytes: &[u8]) -> Option<Header> {
        let (_, class_word) = self.split(bytes).filter(|&(mark, _)| self.is_mark(mark))?;
        let &(class, form) = self.classes.get(&class_word)?;
        // An object must contain all that is read of it, or whether it decodes would depend on what follows it.
        let mut read_end = usize::from(self.layout.header_size);
        let mut count_at = |offset: usize| {
            read_end = read_end.max(offset + size_of::<u32>());
            int_at(bytes, offset).filter(|&count| count <= i32::MAX as u32)
        };
        let (shape, data_start, data_end) = match form {
            Form::Instance { size } => (Shape::Instance, 0, size.into()),
            Form::Array { start, width } => {
                let length = count_at(self.layout.header_size.into())?;
                (Shape::Array { length }, start.into(), u64::from(start) + u64::from(length) * u64::from(width))
            }
            Form::ClassObject { size_offset } => {
                (Shape::Instance, 0, u64::from(count_at(size_offset as usize)?) * WORD)
            }
            Form::StackChunk { size, words_offset } => {
                (Shape::Instance, 0, self.layout.stack_chunk_size(size.into(), count_at(words_offset as usize)?))
            }
        };
        let size = self.layout.align(data_end) as usize;
        let is_class_object = matches!(form, Form::ClassObject { .. });
        (size >= read_end && size <= bytes.len()).then_some(Header {
            class,
            shape,
            size,
            data_start,
            data_end: data_end as usize,
            is_class_object,
        })
    }
}

/// Whether the object at the start of `bytes` is a copy that a collector has left behind.
#[inline(always)]
pub(super) fn is_moved(bytes: &[u8]) -> bool {
    bytes.first().is_some_and(|&mark| u64::from(mark) & LOCK_BITS == MOVED)
}

/// Where such an object has gone.
#[inline]
pub(super) fn forwardee(bytes: &[u8]) -> Option<u64> {
    Some(u64::from_le_bytes(*bytes.first_chunk()?) & !LOCK_BITS).filter(|&address| address != 0 && is_moved(bytes))
}

#[inline(always)]
fn int_at(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The walk decodes an object with the whole heap behind it, and a scan with only the sound part.
    #[test]
    fn what_follows_an_object_does_not_decide_whether_it_is_sound() {
        let (mut random, mut sound) = (fastrand::Rng::with_seed(3), 0);
        for _ in 0..2000 {
            let (class_word, header_size) =
                [(ClassWord::InMark(42), 8), (ClassWord::Narrow, 12), (ClassWord::Wide, 16)][random.usize(..3)];
            let [size, offset] = [random.u32(..40), 4 * random.u32(4..12)];
            let form = [
                Form::Instance { size },
                Form::Array { start: size as u8, width: 1 },
                Form::ClassObject { size_offset: offset },
                Form::StackChunk { size, words_offset: offset },
            ][random.usize(..4)];
            let packing = Packing::FillHoles;
            let headers = Headers {
                layout: Layout {
                    header_size,
                    reference_size: 4,
                    alignment: 8,
                    array_header_size: header_size + 4,
                    packing,
                },
                encoding: Encoding {
                    order: ByteOrder::Little,
                    references: ReferenceEncoding::Wide,
                    field_origin: FieldOrigin::Start,
                },
                class_word,
                class_base: 0,
                class_shift: 0,
                hash_bits: 0,
                classes: (0..4).map(|word| (word, (ClassId(0), form))).collect(),
            };
            let words = (0..32)
                .map(|nth| if nth == 0 { UNLOCKED as u32 } else { random.u32(..4) * u32::from(nth != 1 && nth != 3) });
            let bytes = Vec::from_iter(words.flat_map(u32::to_le_bytes));
            if let Some(header) = headers.decode(&bytes) {
                assert_eq!(
                    headers.decode(&bytes[..header.size]).map(|alone| alone.size),
                    Some(header.size),
                    "{form:?}"
                );
                sound += 1;
            }
        }
        assert!(sound > 500, "{sound}");
    }
}
