//! JSON, as one array of objects or as one object a line.

use std::sync::Arc;

use datafusion::arrow::array::{Array, AsArray, Float64Array, RecordBatch, StructArray};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef};
use datafusion::arrow::error::ArrowError;
use datafusion::arrow::json::writer::{Encoder, EncoderFactory, EncoderOptions, NullableEncoder, make_encoder};

use super::{Format, Out, Result, ResultWriter, Style, escape};
use crate::sql::present::Presentation;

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
        let rows = StructArray::from(Presentation::Textual.batch(batch)?);
        let field = Arc::new(Field::new("", rows.data_type().clone(), false));
        let options = EncoderOptions::default().with_explicit_nulls(true).with_encoder_factory(Arc::new(Fractions));
        let mut encoder = make_encoder(&field, &rows, &options)?;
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

/// Writes NaN and the infinities as text, where Arrow would write null.
#[derive(Debug)]
struct Fractions;

impl EncoderFactory for Fractions {
    fn make_default_encoder<'a>(
        &self,
        _: &'a FieldRef,
        array: &'a dyn Array,
        _: &'a EncoderOptions,
    ) -> std::result::Result<Option<NullableEncoder<'a>>, ArrowError> {
        if !array.data_type().is_floating() {
            return Ok(None);
        }
        let values = cast(array, &DataType::Float64)?.as_primitive().clone();
        let encoder = FractionEncoder { values, is_single: *array.data_type() == DataType::Float32 };
        Ok(Some(NullableEncoder::new(Box::new(encoder), array.nulls().cloned())))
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
