//! The cells of a result as JSON: as the command writes them, or with what the page needs to show a link.

use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, GenericListArray, OffsetSizeTrait};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, FieldRef, Int64Type, UInt64Type};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::diagnostic::Diagnostic;
use crate::heap::Shape;
use crate::output::OwnEncoders;
use crate::snapshot::Part;
use crate::sql::Snapshots;
use crate::sql::reference::{Reference, is_reference};

/// Of the rows of one result.
pub(super) const MAX_BYTES: usize = 16 << 20;
/// The page gets no more of a cell than a person would read.
const SHOWN_CHARACTERS: usize = 1 << 16;
const SHOWN_ITEMS: usize = 1000;
const LABEL_UNITS: usize = 200;
/// JavaScript would round a larger number.
const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Audience {
    /// No cell is cut. One that would exceed `MAX_BYTES` is written only until it does.
    Program,
    Page,
}

#[derive(Clone, Debug)]
pub(super) struct Cells {
    audience: Audience,
    snapshots: Snapshots,
    /// An encoder has no way to fail.
    failure: Arc<Mutex<Option<Diagnostic>>>,
}

impl Cells {
    pub fn new(audience: Audience, snapshots: &Snapshots) -> Self {
        Self { audience, snapshots: snapshots.clone(), failure: Arc::default() }
    }

    pub fn options(&self) -> EncoderOptions {
        EncoderOptions::default().with_explicit_nulls(true).with_encoder_factory(Arc::new(self.clone()))
    }

    /// Fails if a cell could not be written.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.failure.lock().take().map_or(Ok(()), Err)
    }

    /// An object that the snapshot lacks has no class.
    fn link(&self, reference: Reference) -> Result<Value, Diagnostic> {
        let mut link = json!({ "$address": reference.address.to_string() });
        if self.snapshots.spans_all() {
            link["snapshot"] = json!(self.snapshots.name(reference.snapshot)?);
        }
        let snapshot = self.snapshots.prepared(reference.snapshot, &[Part::Addresses])?;
        let (heap, lookup) = (snapshot.heap(), snapshot.heap().lookup()?);
        let Some(object) = lookup.object(reference.address) else { return Ok(link) };
        link["class"] = json!(heap.class(object.class).name);
        if let Shape::Class(class) = object.shape {
            link["describes"] = json!(heap.class(class).name);
        } else if let Some(length) = object.length() {
            link["length"] = json!(length);
        } else if let Some(text) = lookup.texts_up_to(&[Some(object)], LABEL_UNITS + 2).pop().flatten() {
            link["text"] = json!(cut(&text, LABEL_UNITS));
            link["isPlain"] = json!(lookup.plain_values(&[Some(object)]).next().flatten().is_some());
        }
        Ok(link)
    }

    fn list<'a, O: OffsetSizeTrait>(
        &self,
        field: &'a FieldRef,
        lists: &'a GenericListArray<O>,
        options: &'a EncoderOptions,
    ) -> Result<Box<dyn Encoder + 'a>, ArrowError> {
        let mut items = make_encoder(field, lists.values().as_ref(), options)?;
        let most = if self.audience == Audience::Page { SHOWN_ITEMS } else { usize::MAX };
        Ok(encoder(move |row, out| {
            let (start, end) = (lists.value_offsets()[row].as_usize(), lists.value_offsets()[row + 1].as_usize());
            out.push(b'[');
            for item in start..end {
                out.extend((item > start).then_some(b','));
                if item - start == most || out.len() > MAX_BYTES {
                    write(json!("…"), out);
                    break;
                }
                write_cell(&mut items, item, out);
            }
            out.push(b']');
        }))
    }
}

impl EncoderFactory for Cells {
    fn make_default_encoder<'a>(
        &self,
        field: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> Result<Option<NullableEncoder<'a>>, ArrowError> {
        let is_for_page = self.audience == Audience::Page;
        let most = if is_for_page { SHOWN_CHARACTERS } else { MAX_BYTES };
        let chosen = match array.data_type() {
            DataType::List(item) => self.list(item, array.as_list::<i32>(), options)?,
            DataType::LargeList(item) => self.list(item, array.as_list::<i64>(), options)?,
            of if of.is_string() => {
                let texts = cast(array, &DataType::Utf8View)?;
                encoder(move |row, out| write(cut(texts.as_string_view().value(row), most).into(), out))
            }
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView => {
                let all = cast(array, &DataType::BinaryView)?;
                encoder(move |row, out| {
                    let bytes = all.as_binary_view().value(row).iter().take(most / 2 + 1);
                    write(cut(&String::from_iter(bytes.map(|byte| format!("{byte:02x}"))), most).into(), out);
                })
            }
            DataType::Int64 if is_for_page => encoder(move |row, out| {
                let number = array.as_primitive::<Int64Type>().value(row);
                write_integer(number.into(), number.unsigned_abs(), out);
            }),
            DataType::UInt64 if is_for_page => encoder(move |row, out| {
                let number = array.as_primitive::<UInt64Type>().value(row);
                write_integer(number.into(), number, out);
            }),
            of if is_for_page && is_reference(of) => {
                let cells = self.clone();
                encoder(move |row, out| {
                    let reference = Reference::from_bytes(array.as_fixed_size_binary().value(row));
                    let link = reference.map_or(Ok(Value::Null), |reference| cells.link(reference));
                    write(link.map_err(|error| cells.failure.lock().replace(error)).unwrap_or_default(), out);
                })
            }
            _ => return OwnEncoders.make_default_encoder(field, array, options),
        };
        Ok(Some(NullableEncoder::new(chosen, array.nulls().cloned())))
    }
}

pub(super) fn write_cell(column: &mut NullableEncoder, row: usize, out: &mut Vec<u8>) {
    if column.is_null(row) { out.extend_from_slice(b"null") } else { column.encode(row, out) }
}

fn write(value: Value, out: &mut Vec<u8>) {
    out.extend_from_slice(value.to_string().as_bytes());
}

fn write_integer(number: Value, magnitude: u64, out: &mut Vec<u8>) {
    write(if magnitude > MAX_SAFE_INTEGER { json!({ "$integer": number.to_string() }) } else { number }, out);
}

fn cut(text: &str, characters: usize) -> String {
    text.char_indices().nth(characters).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

fn encoder<'a>(encode: impl FnMut(usize, &mut Vec<u8>) + 'a) -> Box<dyn Encoder + 'a> {
    struct Closure<F>(F);
    impl<F: FnMut(usize, &mut Vec<u8>)> Encoder for Closure<F> {
        fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
            self.0(row, out);
        }
    }
    Box::new(Closure(encode))
}
