//! The content of byte arrays, and of the buffers that are built on one.

use foldhash::HashSet;

use super::collections::is_shaded_copy;
use super::render::Fields;
use super::{Address, ClassId, Heap, Lookup, Object, STRING_CLASS, ValueType};

const BYTE_BUFFER: &str = "java.nio.ByteBuffer";
/// What Android had before version 7 in place of `ByteBuffer.hb`.
const ARRAY_BUFFER: &str = "java.nio.ByteArrayBuffer";
const OUTPUT_STREAM: &str = "java.io.ByteArrayOutputStream";
const INPUT_STREAM: &str = "java.io.ByteArrayInputStream";
const BYTE_BUF: &str = "io.netty.buffer.ByteBuf";
/// The fields in which a `ByteBuf` has its array, or the buffer that it is a view of.
const NETTY_CONTENT: [&str; 5] = ["array", "memory", "rootParent", "buffer", "buf"];
const MAX_VIEWS: usize = 16;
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
    /// The bytes of a `byte[]`, of a heap `ByteBuffer` up to its limit, of a heap `ByteBuf` up to its writer index, or
    /// of a stream over an array.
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
                name if is_byte_buf(name) => self.netty_bytes(*object)?,
                _ => return None,
            };
            self.array_bytes(&array)?.get(start..)?.get(..length)
        })
    }

    /// Whether instances of the class are among those that `bytes` reads.
    pub fn holds_bytes(&self, class: ClassId) -> bool {
        self.heap().class(class).element == Some(ValueType::Byte)
            || [BYTE_BUFFER, OUTPUT_STREAM, INPUT_STREAM].iter().any(|name| self.heap().descends_from(class, name))
            || self.heap().lineage(class).any(|ancestor| is_byte_buf(&self.heap().class(ancestor).name))
    }

    /// The array behind a heap `ByteBuf` or a view of one, with the offset and length of what was written.
    fn netty_bytes(&self, mut buffer: Object<'a>) -> Option<(Object<'a>, usize, usize)> {
        let (mut start, mut length) = (0_usize, None);
        for _ in 0..MAX_VIEWS {
            let number = |name| usize::try_from(self.heap().get(&buffer, name)?.integer()?).ok();
            // A wrapper has no indexes of its own.
            length = length.or(number("writerIndex"));
            start = start.checked_add(number("adjustment").or(number("offset")).unwrap_or(0))?;
            let inner = NETTY_CONTENT.iter().find_map(|name| self.follow(&buffer, name))?;
            if inner.length().is_some() {
                return Some((inner, start, length?));
            }
            buffer = inner;
        }
        None
    }

    #[inline]
    fn array_bytes(&self, array: &Object<'a>) -> Option<&'a [u8]> {
        let length = array.length().filter(|_| self.heap().class(array.class).element == Some(ValueType::Byte))?;
        array.data.get(..length as usize)
    }
}

fn is_byte_buf(class: &str) -> bool {
    class == BYTE_BUF || is_shaded_copy(class, BYTE_BUF)
}
