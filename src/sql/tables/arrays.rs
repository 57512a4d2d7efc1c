//! The nine tables of arrays, one for each type of element.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, ArrowPrimitiveType, PrimitiveArray};
use datafusion::arrow::datatypes::{
    DataType, Float32Type, Float64Type, Int8Type, Int16Type, Int32Type, Int64Type, UInt16Type,
};
use datafusion::common::Result;

use crate::heap::{ClassSet, Facet, Heap, Object, Value, ValueType};
use crate::sql::field_values::value_array;
use crate::sql::reference::REFERENCE;
use crate::sql::scan::{Column, Fact, Rows, Scan, Table};
use crate::sql::types::{list_array, list_of};

pub(super) struct Arrays(pub ValueType);

impl Table for Arrays {
    type Row<'a> = &'a Object<'a>;

    const ROWS: Rows = Rows::OnePerObject;

    fn columns(&self) -> Vec<Column<Self>> {
        let element = self.0;
        let fact = |name, description, fact| Column::<Self>::fact(name, description, fact, |row, _| row);
        vec![
            fact("address", "The array.", Fact::Address),
            fact("class_name", "The name of its class.", Fact::ClassName),
            fact("length", "The number of elements.", Fact::Length),
            fact("shallow_size", "Its own bytes in the JVM.", Fact::ShallowSize),
            Column::<Self>::new(
                "elements",
                "`elements[1]` is the first.",
                list_of(item_type(element)),
                move |scan, rows| lists(scan, rows, element),
            )
            .needing(Facet::FieldValues),
        ]
    }

    fn classes(&self, heap: &Heap) -> Result<ClassSet> {
        Ok(heap.classes_where(|class| class.element == Some(self.0)))
    }

    fn rows<'a>(&self, scan: &Scan<'a>, rows: &mut Vec<Self::Row<'a>>) -> Result<()> {
        rows.extend(scan.objects);
        Ok(())
    }
}

fn item_type(element: ValueType) -> DataType {
    match element {
        ValueType::Object => REFERENCE,
        ValueType::Boolean => DataType::Boolean,
        ValueType::Char => DataType::UInt16,
        ValueType::Float => DataType::Float32,
        ValueType::Double => DataType::Float64,
        ValueType::Byte => DataType::Int8,
        ValueType::Short => DataType::Int16,
        ValueType::Int => DataType::Int32,
        ValueType::Long => DataType::Int64,
    }
}

fn lists(scan: &Scan, arrays: &[&Object], element: ValueType) -> Result<ArrayRef> {
    let lengths: Vec<Option<usize>> =
        arrays.iter().map(|array| scan.heap.readable_length(array).map(|length| length as usize)).collect();
    let count = lengths.iter().flatten().sum();
    let values = arrays
        .iter()
        .zip(&lengths)
        .flat_map(|(array, length)| scan.heap.elements(array, 0..length.unwrap_or(0) as u32));
    let integer = |value: Value| value.integer().unwrap_or(0);
    let fraction = |value: Value| value.fraction().unwrap_or(0.0);
    let values = match element {
        ValueType::Object | ValueType::Boolean => value_array(scan.id, element.into(), values.map(Some)),
        ValueType::Char => numbers::<UInt16Type>(count, values.map(|value| integer(value) as u16)),
        ValueType::Byte => numbers::<Int8Type>(count, values.map(|value| integer(value) as i8)),
        ValueType::Short => numbers::<Int16Type>(count, values.map(|value| integer(value) as i16)),
        ValueType::Int => numbers::<Int32Type>(count, values.map(|value| integer(value) as i32)),
        ValueType::Long => numbers::<Int64Type>(count, values.map(integer)),
        ValueType::Float => numbers::<Float32Type>(count, values.map(|value| fraction(value) as f32)),
        ValueType::Double => numbers::<Float64Type>(count, values.map(fraction)),
    };
    list_array(values, &lengths)
}

fn numbers<T: ArrowPrimitiveType>(count: usize, values: impl Iterator<Item = T::Native>) -> ArrayRef {
    let mut all = Vec::with_capacity(count);
    values.for_each(|value| all.push(value));
    Arc::new(PrimitiveArray::<T>::new(all.into(), None))
}
