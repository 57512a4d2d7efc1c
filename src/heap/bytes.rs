//! The content of byte arrays, and of the buffers that are built on one.

use foldhash::HashSet;

use super::render::Fields;
use super::{Address, ClassId, Heap, Lookup, Object, STRING_CLASS, ValueType};

const BYTE_BUFFER: &str = "java.nio.ByteBuffer";
/// What Android had before version 7 in place of `ByteBuffer.hb`.
const ARRAY_BUFFER: &str = "java.nio.ByteArrayBuffer";
const OUTPUT_STREAM: &str = "java.io.ByteArrayOutputStream";
const INPUT_STREAM: &str = "java.io.ByteArrayInputStream";
const OVERHEADS: [&str; 2] = ["$staticOverhead", "$classOverhead"];

impl Heap {
    /// The arrays that Android makes up to show what a class takes. No program has them, and they have no content.
    pub fn made_up_arrays(&self) -> HashSet<Address> {
        let of_class = |class: ClassId| {
            let statics = self.class(class).statics.iter();
            statics.filter(|field| OVERHEADS.contains(&field.name.as_str())).filter_map(|field| field.value.address())
        };
        // `String` has statics everywhere, so it tells whether the other classes are worth a look.
        if self.classes_named(STRING_CLASS).iter().all(|&string| of_class(string).next().is_none()) {
            return HashSet::default();
        }
        self.classes().flat_map(|(class, _)| of_class(class)).collect()
    }
}

impl<'a> Lookup<'a> {
    /// The bytes of a `byte[]`, of a heap `ByteBuffer` up to its limit, or of a stream over an array.
    ///
    /// An input stream starts at its mark: that is the offset that it was made with, however much has been read.
    pub fn bytes(&self, object: &Object<'a>) -> Option<&'a [u8]> {
        if object.length().is_some() {
            return self.array_bytes(object);
        }
        self.heap().lineage(object.class).find_map(|class| {
            let fields = Fields::new(*self, *object, class);
            let number = |name| usize::try_from(fields.integer(name)?).ok();
            let (array, start, length) = match self.heap().class(class).name.as_str() {
                BYTE_BUFFER => (fields.object("hb")?, number("offset")?, number("limit")?),
                ARRAY_BUFFER => (fields.object("backingArray")?, number("arrayOffset")?, number("limit")?),
                OUTPUT_STREAM => (fields.object("buf")?, 0, number("count")?),
                INPUT_STREAM => {
                    let end = number("count")?;
                    let start = number("mark")?.min(end);
                    (fields.object("buf")?, start, end - start)
                }
                _ => return None,
            };
            self.array_bytes(&array)?.get(start..)?.get(..length)
        })
    }

    /// Whether instances of the class are among those that `bytes` reads.
    pub fn holds_bytes(&self, class: ClassId) -> bool {
        self.heap().class(class).element == Some(ValueType::Byte)
            || [BYTE_BUFFER, OUTPUT_STREAM, INPUT_STREAM].iter().any(|name| self.heap().descends_from(class, name))
    }

    #[inline]
    fn array_bytes(&self, array: &Object<'a>) -> Option<&'a [u8]> {
        let length = array.length().filter(|_| self.heap().class(array.class).element == Some(ValueType::Byte))?;
        array.data.get(..length as usize)
    }
}
