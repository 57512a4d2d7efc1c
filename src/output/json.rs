//! JSON, as one array of objects or as one object a line.

use std::sync::Arc;

use datafusion::arrow::array::{Array, ArrayRef, AsArray, Float64Array, RecordBatch, StructArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};

use super::{Format, Out, Result, ResultWriter, Style, escape};
use crate::sql::functions::values::is_shown;
use crate::sql::reference::{Reference, is_reference, references};

pub(super) struct Json<'a> {
    out: Out<'a>,
    style: Style,
    has_rows: bool,
}

impl<'a> Json<'a> {
    pub fn new(style: Style, out: Out<'a>) -> Self {
        Self { out, style, has_rows: false }
    }
}

impl ResultWriter for Json<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        let rows: ArrayRef = Arc::new(StructArray::from(batch.clone()));
        let field = Arc::new(Field::new("", rows.data_type().clone(), false));
        let options = EncoderOptions::default().with_explicit_nulls(true).with_encoder_factory(Arc::new(OwnEncoders));
        let mut encoder = make_encoder(&field, rows.as_ref(), &options)?;
        let mut object = Vec::new();
        for row in 0..rows.len() {
            object.clear();
            encoder.encode(row, &mut object);
            if self.style.escapes_controls() {
                let escape = |character| format!("\\u{:04x}", u32::from(character));
                object = escape::replace(&String::from_utf8_lossy(&object), escape::is_active, escape)
                    .into_owned()
                    .into_bytes();
            }
            let (before, after) = match self.style.format {
                Format::Jsonl => ("", "\n"),
                _ => (if self.has_rows { ",\n" } else { "[\n" }, ""),
            };
            [before.as_bytes(), &object, after.as_bytes()].iter().try_for_each(|bytes| self.out.write_all(bytes))?;
            self.has_rows = true;
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result {
        if self.style.format == Format::Json {
            self.out.write_all(if self.has_rows { b"\n]\n" } else { b"[]\n" })?;
        }
        Ok(())
    }
}

/// Encodes references and values, and writes NaN and the infinities as text, where Arrow would write null.
#[derive(Debug)]
pub(crate) struct OwnEncoders;

impl EncoderFactory for OwnEncoders {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        options: &'a EncoderOptions,
    ) -> std::result::Result<Option<NullableEncoder<'a>>, ArrowError> {
        let encoder: Box<dyn Encoder + 'a> = match array.data_type() {
            of if of.is_floating() => {
                let values = cast(array, &DataType::Float64)?.as_primitive().clone();
                Box::new(FractionEncoder { values, is_single: *of == DataType::Float32 })
            }
            of if is_reference(of) => Box::new(AddressEncoder(references(array).collect())),
            of if is_shown(of) => {
                let parts = array.as_struct().fields().iter().zip(array.as_struct().columns());
                let parts = parts.map(|(field, part)| make_encoder(field, part.as_ref(), options));
                Box::new(ValueEncoder(parts.collect::<std::result::Result<_, _>>()?))
            }
            _ => return Ok(None),
        };
        Ok(Some(NullableEncoder::new(encoder, array.nulls().cloned())))
    }
}

struct AddressEncoder(Vec<Option<Reference>>);

impl Encoder for AddressEncoder {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        let text = self.0[row].map_or("null".into(), |reference| format!("\"{}\"", reference.address));
        out.extend_from_slice(text.as_bytes());
    }
}

/// Writes each cell in the type of the part that has it.
struct ValueEncoder<'a>(Vec<NullableEncoder<'a>>);

impl Encoder for ValueEncoder<'_> {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        match self.0.iter_mut().find(|part| !part.is_null(row)) {
            Some(part) => part.encode(row, out),
            None => out.extend_from_slice(b"null"),
        }
    }
}

struct FractionEncoder {
    values: Float64Array,
    is_single: bool,
}

impl Encoder for FractionEncoder {
    fn encode(&mut self, row: usize, out: &mut Vec<u8>) {
        let text = match self.values.value(row) {
            f64::INFINITY => "\"Infinity\"".into(),
            f64::NEG_INFINITY => "\"-Infinity\"".into(),
            value if value.is_nan() => "\"NaN\"".into(),
            value if self.is_single => format!("{:?}", value as f32),
            value => format!("{value:?}"),
        };
        out.extend_from_slice(text.as_bytes());
    }
}
