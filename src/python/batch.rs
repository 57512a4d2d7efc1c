//! Rows that have been computed, and their way out through Arrow's C stream interface.

use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::{PyCapsule, PyTuple};

use super::values::Converter;
use crate::diagnostic::Diagnostic;
use crate::sql::functions::values::is_shown;
use crate::sql::nested::map_leaf_types;
use crate::sql::present::Presentation;
use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, RecordBatchIterator, RecordBatchOptions};
use arrow::datatypes::{DataType, Field, Schema};
use arrow::ffi_stream::FFI_ArrowArrayStream;

#[pyclass(frozen, module = "oopsql._native")]
pub(super) struct Batch(pub RecordBatch);

#[pymethods]
impl Batch {
    fn __len__(&self) -> usize {
        self.0.num_rows()
    }

    fn names(&self) -> Vec<String> {
        self.0.schema_ref().fields().iter().map(|field| field.name().clone()).collect()
    }

    /// Up to `count` rows as tuples.
    fn rows<'py>(&self, py: Python<'py>, start: usize, count: usize) -> PyResult<Vec<Bound<'py, PyTuple>>> {
        let start = start.min(self.0.num_rows());
        let (batch, converter) = (self.0.slice(start, count.min(self.0.num_rows() - start)), Converter::new(py)?);
        let columns = batch.columns().iter().map(|column| converter.values(column)).collect::<PyResult<Vec<_>>>()?;
        (0..batch.num_rows()).map(|row| PyTuple::new(py, columns.iter().map(|column| &column[row]))).collect()
    }

    /// The batch with one type for each column of values: the type that it has in `earlier`, or else that of its cells.
    ///
    /// It is `None` if the cells do not fit, or do not tell.
    fn as_columns(&self, earlier: Option<&Batch>) -> PyResult<Option<Batch>> {
        let plain = |(position, column): (usize, &ArrayRef)| {
            let earlier = earlier.map(|batch| batch.0.column(position).data_type());
            Some(("", one_type(column, earlier)?, true))
        };
        let Some(columns) = self.0.columns().iter().enumerate().map(plain).collect::<Option<Vec<_>>>() else {
            return Ok(None);
        };
        let batch =
            if columns.is_empty() { Ok(self.0.clone()) } else { RecordBatch::try_from_iter_with_nullable(columns) };
        Ok(Some(Batch(batch.map_err(Diagnostic::from)?)))
    }
}

fn one_type(column: &ArrayRef, earlier: Option<&DataType>) -> Option<ArrayRef> {
    if !is_shown(column.data_type()) {
        return (!has_shown(column.data_type())).then(|| column.clone());
    }
    let parts = column.as_struct().columns();
    let mut used = parts.iter().filter(|part| part.null_count() < part.len());
    let part = used.next().or_else(|| parts.iter().find(|part| Some(part.data_type()) == earlier))?;
    let fits = used.next().is_none() && earlier.is_none_or(|earlier| earlier == part.data_type());
    (fits && part.null_count() == column.null_count()).then(|| part.clone())
}

fn has_shown(of: &DataType) -> bool {
    map_leaf_types(of, &is_shown, &DataType::Null) != *of
}

/// A capsule with a stream of the batches, which are of one type and not none. Addresses become integers.
#[pyfunction]
pub(super) fn arrow_stream<'py>(
    py: Python<'py>,
    names: Vec<String>,
    batches: Vec<Py<Batch>>,
) -> PyResult<Bound<'py, PyCapsule>> {
    let presented = |batch: &Py<Batch>| -> Result<RecordBatch, Diagnostic> {
        let batch = &batch.get().0;
        let columns = batch.columns().iter().map(|column| Presentation::Columnar.array(column));
        let columns = columns.collect::<Result<Vec<_>, _>>()?;
        let fields =
            names.iter().zip(&columns).map(|(name, column)| Field::new(name, column.data_type().clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        let options = RecordBatchOptions::new().with_row_count(Some(batch.num_rows()));
        Ok(RecordBatch::try_new_with_options(schema, columns, &options)?)
    };
    let mut batches = py.detach(|| batches.iter().map(presented).collect::<Result<Vec<_>, _>>())?;
    let schema = batches.first().ok_or_else(|| Diagnostic::failed("a stream needs a batch"))?.schema();
    batches.retain(|batch| batch.num_rows() > 0);
    let stream = FFI_ArrowArrayStream::new(Box::new(RecordBatchIterator::new(batches.into_iter().map(Ok), schema)));
    PyCapsule::new_with_value(py, stream, c"arrow_array_stream")
}
