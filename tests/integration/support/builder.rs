//! Builds small HPROF files.
//!
//! Objects get addresses far enough apart that no gap suggests a size, so sizes are those of the
//! usual 64-bit layout: a header of 12 bytes, references of 4, and alignment to 8.

use std::collections::HashMap;

pub type Id = u64;

pub const SEGMENT: u8 = 0x1C;
pub const END: u8 = 0x2C;
const SPACING: u64 = 0x408;

#[derive(Clone, Copy, Debug)]
pub enum Value {
    Ref(Id),
    Boolean(bool),
    Char(u16),
    Float(f32),
    Double(f64),
    Byte(i8),
    Short(i16),
    Int(i32),
    Long(i64),
}

pub const NULL: Value = Value::Ref(0);

impl Value {
    fn code(self) -> u8 {
        match self {
            Self::Ref(_) => 2,
            Self::Boolean(_) => 4,
            Self::Char(_) => 5,
            Self::Float(_) => 6,
            Self::Double(_) => 7,
            Self::Byte(_) => 8,
            Self::Short(_) => 9,
            Self::Int(_) => 10,
            Self::Long(_) => 11,
        }
    }
}

/// A field is declared by its name and a value of its type.
#[derive(Clone, Copy, Default)]
pub struct ClassSpec<'a> {
    /// `java.lang.Object` if 0.
    pub parent: Id,
    pub loader: Id,
    /// Only Android's counts.
    pub stated_size: i32,
    pub fields: &'a [(&'a str, Value)],
    pub statics: &'a [(&'a str, Value)],
}

pub struct HeapBuilder {
    pub id_size: usize,
    pub version: &'static str,
    pub next_address: Id,
    /// The top-level records other than heap data.
    pub records: Vec<Vec<u8>>,
    /// The records of the heap data.
    pub heap: Vec<Vec<u8>>,
    pub object_class: Id,
    classes: HashMap<String, Id>,
    class_serials: HashMap<Id, u32>,
    serial: u32,
}

pub fn record(tag: u8, body: &[u8]) -> Vec<u8> {
    [&[tag, 0, 0, 0, 0][..], &(body.len() as u32).to_be_bytes(), body].concat()
}

impl HeapBuilder {
    pub fn new() -> Self {
        Self::with_id_size(8)
    }

    pub fn with_id_size(id_size: usize) -> Self {
        let mut heap = Self {
            id_size,
            version: "1.0.2",
            next_address: 0x10_0000,
            records: Vec::new(),
            heap: Vec::new(),
            object_class: 0,
            classes: HashMap::new(),
            class_serials: HashMap::new(),
            serial: 0,
        };
        heap.object_class = heap.class("java/lang/Object", &[]);
        heap.class("java/lang/Class", &[]);
        heap
    }

    pub fn encode(&self, values: &[Value]) -> Vec<u8> {
        let bytes = |&value: &Value| match value {
            Value::Ref(id) => id.to_be_bytes()[8 - self.id_size..].to_vec(),
            Value::Boolean(value) => vec![value.into()],
            Value::Char(value) => value.to_be_bytes().to_vec(),
            Value::Float(value) => value.to_be_bytes().to_vec(),
            Value::Double(value) => value.to_be_bytes().to_vec(),
            Value::Byte(value) => value.to_be_bytes().to_vec(),
            Value::Short(value) => value.to_be_bytes().to_vec(),
            Value::Int(value) => value.to_be_bytes().to_vec(),
            Value::Long(value) => value.to_be_bytes().to_vec(),
        };
        values.iter().flat_map(bytes).collect()
    }

    /// An address for an object that is written later, or never.
    pub fn reserve(&mut self) -> Id {
        self.next_address += SPACING;
        self.next_address - SPACING
    }

    pub fn name(&mut self, name: impl AsRef<[u8]>) -> Value {
        self.serial += 1;
        let id = Value::Ref(self.serial.into());
        self.records.push(record(0x01, &[&self.encode(&[id]), name.as_ref()].concat()));
        id
    }

    /// A class-load record alone.
    pub fn load_class(&mut self, id: Id, name: impl AsRef<[u8]>) {
        let name = self.name(name);
        self.class_serials.insert(id, self.serial);
        self.records
            .push(record(0x02, &self.encode(&[Value::Int(self.serial as i32), Value::Ref(id), Value::Int(0), name])));
    }

    pub fn class(&mut self, name: &str, fields: &[(&str, Value)]) -> Id {
        self.define(name, ClassSpec { fields, ..ClassSpec::default() })
    }

    pub fn define(&mut self, name: &str, spec: ClassSpec) -> Id {
        use Value::{Byte, Int, Ref, Short};
        let id = self.reserve();
        self.load_class(id, name);
        self.classes.insert(name.into(), id);
        let parent = if spec.parent == 0 { self.object_class } else { spec.parent };
        let mut body = vec![
            Ref(id),
            Int(0),
            Ref(parent),
            Ref(spec.loader),
            NULL,
            NULL,
            NULL,
            NULL,
            Int(spec.stated_size),
            Short(0),
        ];
        body.push(Short(spec.statics.len() as i16));
        for &(name, value) in spec.statics {
            body.extend([self.name(name), Byte(value.code() as i8), value]);
        }
        body.push(Short(spec.fields.len() as i16));
        for &(name, value) in spec.fields {
            body.extend([self.name(name), Byte(value.code() as i8)]);
        }
        self.heap_record(0x20, &body);
        id
    }

    pub fn heap_record(&mut self, tag: u8, body: &[Value]) {
        self.heap.push([vec![tag], self.encode(body)].concat());
    }

    /// The values of the class's own fields come first, then those of its superclass.
    pub fn instance(&mut self, class: Id, values: &[Value]) -> Id {
        let id = self.reserve();
        self.instance_at(id, class, values);
        id
    }

    pub fn instance_at(&mut self, id: Id, class: Id, values: &[Value]) {
        let header = [Value::Ref(id), Value::Int(0), Value::Ref(class), Value::Int(self.encode(values).len() as i32)];
        self.heap_record(0x21, &[&header, values].concat());
    }

    /// An array of the elements' type, which for references is `Object[]`. There must be an element.
    pub fn array(&mut self, elements: &[Value]) -> Id {
        let class = match elements[0] {
            Value::Ref(_) => Value::Ref(self.shared_class("[Ljava/lang/Object;", &[])),
            primitive => Value::Byte(primitive.code() as i8),
        };
        let id = self.reserve();
        self.next_address += 8 * elements.len() as u64;
        let header = [Value::Ref(id), Value::Int(0), Value::Int(elements.len() as i32), class];
        self.heap_record(if matches!(class, Value::Ref(_)) { 0x22 } else { 0x23 }, &[&header, elements].concat());
        id
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Id {
        self.array(&bytes.iter().map(|&byte| Value::Byte(byte as i8)).collect::<Vec<_>>())
    }

    /// A string as Java 9 and later store it. It must not be empty.
    pub fn string(&mut self, text: &str) -> Id {
        let class = self.shared_class("java/lang/String", &[("value", NULL), ("coder", Value::Byte(0))]);
        let is_wide = text.chars().any(|character| character > '\u{ff}');
        let units = text.encode_utf16().flat_map(|unit| unit.to_le_bytes().into_iter().take(1 + usize::from(is_wide)));
        let array = self.bytes(&units.collect::<Vec<_>>());
        self.instance(class, &[Value::Ref(array), Value::Byte(is_wide.into())])
    }

    fn shared_class(&mut self, name: &str, fields: &[(&str, Value)]) -> Id {
        self.classes.get(name).copied().unwrap_or_else(|| self.class(name, fields))
    }

    /// A JNI global root.
    pub fn root(&mut self, id: Id) {
        self.heap_record(0x01, &[Value::Ref(id), NULL]);
    }

    /// A thread with its frames (class, method, line), innermost first. Returns its serial number.
    pub fn thread(&mut self, object: Id, frames: &[(Id, &str, i32)]) -> Value {
        let mut ids = Vec::new();
        for &(class, method, line) in frames {
            let (method, signature) = (self.name(method), self.name("()V"));
            let frame =
                [method, method, signature, NULL, Value::Int(self.class_serials[&class] as i32), Value::Int(line)];
            self.records.push(record(0x04, &self.encode(&frame)));
            ids.push(method);
        }
        self.serial += 1;
        let serial = Value::Int(self.serial as i32);
        self.records
            .push(record(0x05, &self.encode(&[&[serial, serial, Value::Int(ids.len() as i32)], &ids[..]].concat())));
        self.heap_record(0x08, &[Value::Ref(object), serial, serial]);
        serial
    }

    /// The file up to its heap data.
    pub fn head(&self) -> Vec<u8> {
        let numbers = self.encode(&[Value::Int(self.id_size as i32), Value::Long(1_700_000_000_000)]);
        [format!("JAVA PROFILE {}\0", self.version).into_bytes(), numbers, self.records.concat()].concat()
    }

    /// The heap data, with so many records in each segment.
    pub fn segments(&self, records: usize) -> Vec<Vec<u8>> {
        self.heap.chunks(records).map(|records| record(SEGMENT, &records.concat())).collect()
    }

    pub fn finish(&self) -> Vec<u8> {
        [self.head(), self.segments(1000).concat(), record(END, &[])].concat()
    }
}
