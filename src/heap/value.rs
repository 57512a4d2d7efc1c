//! Addresses, Java's nine kinds of value, and how a snapshot's bytes encode them.

use std::fmt;
use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

/// What identifies an object within one snapshot. Java's null is `None`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Address(NonZeroU64);

impl Address {
    /// The address with this number; `None` for 0.
    #[inline]
    pub fn new(number: u64) -> Option<Self> {
        NonZeroU64::new(number).map(Self)
    }

    /// The address as a number.
    #[inline]
    pub fn get(self) -> u64 {
        self.0.get()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:#x}", self.0)
    }
}

impl fmt::Debug for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum ValueType {
    Object,
    Boolean,
    Char,
    Float,
    Double,
    Byte,
    Short,
    Int,
    Long,
}

impl ValueType {
    /// In the order in which the `newarray` instruction, and so each format, numbers them.
    pub const PRIMITIVES: [Self; 8] =
        [Self::Boolean, Self::Char, Self::Float, Self::Double, Self::Byte, Self::Short, Self::Int, Self::Long];

    pub fn name(self) -> &'static str {
        self.into()
    }

    /// The type that a JVM descriptor starting with this letter stands for.
    pub fn from_descriptor(letter: u8) -> Option<Self> {
        Some(match letter {
            b'L' | b'[' => Self::Object,
            b'Z' => Self::Boolean,
            b'C' => Self::Char,
            b'F' => Self::Float,
            b'D' => Self::Double,
            b'B' => Self::Byte,
            b'S' => Self::Short,
            b'I' => Self::Int,
            b'J' => Self::Long,
            _ => return None,
        })
    }

    #[inline]
    pub fn width(self, reference_width: usize) -> usize {
        match self {
            Self::Object => reference_width,
            Self::Boolean | Self::Byte => 1,
            Self::Char | Self::Short => 2,
            Self::Float | Self::Int => 4,
            Self::Double | Self::Long => 8,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Value {
    Object(Option<Address>),
    Boolean(bool),
    Char(u16),
    Float(f32),
    Double(f64),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
}

impl Value {
    pub fn value_type(self) -> ValueType {
        match self {
            Self::Object(_) => ValueType::Object,
            Self::Boolean(_) => ValueType::Boolean,
            Self::Char(_) => ValueType::Char,
            Self::Float(_) => ValueType::Float,
            Self::Double(_) => ValueType::Double,
            Self::Byte(_) => ValueType::Byte,
            Self::Short(_) => ValueType::Short,
            Self::Int(_) => ValueType::Int,
            Self::Long(_) => ValueType::Long,
        }
    }

    #[inline]
    pub fn address(self) -> Option<Address> {
        if let Self::Object(address) = self { address } else { None }
    }

    #[inline]
    pub fn boolean(self) -> Option<bool> {
        if let Self::Boolean(value) = self { Some(value) } else { None }
    }

    /// Any of Java's integral types, `char` among them.
    #[inline]
    pub fn integer(self) -> Option<i64> {
        match self {
            Self::Char(value) => Some(value.into()),
            Self::Byte(value) => Some(value.into()),
            Self::Short(value) => Some(value.into()),
            Self::Int(value) => Some(value.into()),
            Self::Long(value) => Some(value),
            _ => None,
        }
    }

    #[inline]
    pub fn fraction(self) -> Option<f64> {
        match self {
            Self::Float(value) => Some(value.into()),
            Self::Double(value) => Some(value),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ByteOrder {
    Big,
    Little,
}

/// How a stored reference becomes an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum ReferenceEncoding {
    Wide,
    /// 32 bits; unless they are 0, the address is `base + (bits << shift)`.
    Narrow {
        base: u64,
        shift: u8,
    },
}

/// The end of an instance's data from which `Field::offset` counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum FieldOrigin {
    Start,
    /// For formats that put a superclass's fields last. It gives a field one offset in all subclasses.
    End,
}

/// How the data of a snapshot's objects is to be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Encoding {
    pub order: ByteOrder,
    pub references: ReferenceEncoding,
    pub field_origin: FieldOrigin,
}

macro_rules! number {
    ($type:ty, $order:expr, $bytes:expr) => {{
        let bytes = *$bytes.first_chunk()?;
        match $order {
            ByteOrder::Big => <$type>::from_be_bytes(bytes),
            ByteOrder::Little => <$type>::from_le_bytes(bytes),
        }
    }};
}

impl Encoding {
    #[inline]
    pub fn width(&self, of: ValueType) -> usize {
        of.width(if self.references == ReferenceEncoding::Wide { 8 } else { 4 })
    }

    /// The value at the start of `bytes`; `None` if they are too few.
    #[inline(always)]
    pub fn read(&self, of: ValueType, bytes: &[u8]) -> Option<Value> {
        Some(match of {
            ValueType::Object => Value::Object(match self.references {
                ReferenceEncoding::Wide => Address::new(number!(u64, self.order, bytes)),
                ReferenceEncoding::Narrow { base, shift } => match number!(u32, self.order, bytes) {
                    0 => None,
                    bits => Address::new(base.wrapping_add(u64::from(bits).wrapping_shl(shift.into()))),
                },
            }),
            ValueType::Boolean => Value::Boolean(*bytes.first()? != 0),
            ValueType::Char => Value::Char(number!(u16, self.order, bytes)),
            ValueType::Float => Value::Float(number!(f32, self.order, bytes)),
            ValueType::Double => Value::Double(number!(f64, self.order, bytes)),
            ValueType::Byte => Value::Byte(number!(i8, self.order, bytes)),
            ValueType::Short => Value::Short(number!(i16, self.order, bytes)),
            ValueType::Int => Value::Int(number!(i32, self.order, bytes)),
            ValueType::Long => Value::Long(number!(i64, self.order, bytes)),
        })
    }

    /// The field at `offset` of an instance's data.
    #[inline(always)]
    pub fn read_field(&self, of: ValueType, offset: u32, data: &[u8]) -> Option<Value> {
        let start = match self.field_origin {
            FieldOrigin::Start => offset as usize,
            FieldOrigin::End => data.len().checked_sub(offset as usize)?,
        };
        self.read(of, data.get(start..)?)
    }
}
