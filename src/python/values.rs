//! Arrow's cells as Python's own values, so that reading rows needs no other package.

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyList};

use crate::diagnostic::Diagnostic;
use crate::sql::functions::values::is_shown;
use crate::sql::reference::{is_reference, references};
use arrow::array::{Array, ArrayRef, AsArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Float64Type, Int64Type, TimeUnit, UInt64Type};
use arrow::util::display::{ArrayFormatter, FormatOptions};

type Column<'py> = PyResult<Vec<Bound<'py, PyAny>>>;

/// It holds `oopsql._values`, which makes the values that are not built into Python.
pub(super) struct Converter<'py>(Bound<'py, PyModule>);

impl<'py> Converter<'py> {
    pub fn new(py: Python<'py>) -> PyResult<Self> {
        py.import("oopsql._values").map(Self)
    }

    pub fn values(&self, array: &ArrayRef) -> Column<'py> {
        let py = self.0.py();
        let as_type = |of: DataType| cast(array, &of).map_err(Diagnostic::from);
        match array.data_type() {
            of if is_reference(of) => self.made_by("Address", references(array).map(|it| Some(it?.address.get()))),
            of if is_shown(of) => self.shown(array),
            DataType::Null => Ok(vec![py.None().into_bound(py); array.len()]),
            DataType::Boolean => self.plain(array.as_boolean().iter()),
            DataType::UInt64 => self.plain(array.as_primitive::<UInt64Type>().iter()),
            of if of.is_integer() => self.plain(as_type(DataType::Int64)?.as_primitive::<Int64Type>().iter()),
            of if of.is_floating() => self.plain(as_type(DataType::Float64)?.as_primitive::<Float64Type>().iter()),
            of if of.is_string() => self.plain(as_type(DataType::Utf8View)?.as_string_view().iter()),
            of if of.is_numeric() => self.made_by("Decimal", texts(array)?.into_iter()),
            DataType::Binary | DataType::LargeBinary | DataType::BinaryView | DataType::FixedSizeBinary(_) => {
                let binary = as_type(DataType::LargeBinary)?;
                self.plain(binary.as_binary::<i64>().iter().map(|bytes| Some(PyBytes::new(py, bytes?))))
            }
            DataType::Timestamp(_, zone) => {
                let maker = if zone.is_some() { "instant" } else { "local_time" };
                self.counted(maker, &as_type(DataType::Timestamp(TimeUnit::Microsecond, zone.clone()))?)
            }
            DataType::Date32 | DataType::Date64 => self.counted("day", &as_type(DataType::Date32)?),
            DataType::Time32(_) | DataType::Time64(_) => {
                self.counted("time_of_day", &as_type(DataType::Time64(TimeUnit::Microsecond))?)
            }
            DataType::Duration(_) => self.counted("duration", &as_type(DataType::Duration(TimeUnit::Microsecond))?),
            DataType::Dictionary(_, values) => self.values(&as_type((**values).clone())?),
            DataType::List(item) | DataType::LargeList(item) | DataType::FixedSizeList(item, _) => {
                self.lists(&as_type(DataType::LargeList(item.clone()))?)
            }
            DataType::Struct(_) => self.structs(array),
            DataType::Map(..) => self.maps(array),
            _ => self.plain(texts(array)?.into_iter()),
        }
    }

    fn plain<T: IntoPyObject<'py>>(&self, cells: impl Iterator<Item = Option<T>>) -> Column<'py> {
        let py = self.0.py();
        cells.map(|cell| cell.map_or_else(|| Ok(py.None().into_bound(py)), |cell| cell.into_bound_py_any(py))).collect()
    }

    fn made_by<T: IntoPyObject<'py>>(&self, maker: &str, cells: impl Iterator<Item = Option<T>>) -> Column<'py> {
        let (maker, cells) = (self.0.getattr(maker)?, self.plain(cells)?);
        cells.into_iter().map(|cell| if cell.is_none() { Ok(cell) } else { maker.call1((cell,)) }).collect()
    }

    /// Times are counts of their unit.
    fn counted(&self, maker: &str, array: &ArrayRef) -> Column<'py> {
        let counts = cast(array, &DataType::Int64).map_err(Diagnostic::from)?;
        self.made_by(maker, counts.as_primitive::<Int64Type>().iter())
    }

    /// Makes each cell that is not NULL.
    fn each(&self, array: &ArrayRef, cell: impl Fn(usize) -> PyResult<Bound<'py, PyAny>>) -> Column<'py> {
        let py = self.0.py();
        (0..array.len()).map(|row| if array.is_null(row) { Ok(py.None().into_bound(py)) } else { cell(row) }).collect()
    }

    fn members(&self, array: &ArrayRef) -> PyResult<Vec<Vec<Bound<'py, PyAny>>>> {
        array.as_struct().columns().iter().map(|member| self.values(member)).collect()
    }

    fn shown(&self, array: &ArrayRef) -> Column<'py> {
        let parts = self.members(array)?;
        self.each(array, |row| {
            Ok(parts.iter().map(|part| &part[row]).find(|cell| !cell.is_none()).unwrap_or(&parts[0][row]).clone())
        })
    }

    fn structs(&self, array: &ArrayRef) -> Column<'py> {
        let (names, members) = (array.as_struct().column_names(), self.members(array)?);
        self.each(array, |row| self.dict(names.iter().copied().zip(members.iter().map(|member| &member[row]))))
    }

    fn lists(&self, array: &ArrayRef) -> Column<'py> {
        let lists = array.as_list::<i64>();
        self.each(array, |row| Ok(PyList::new(self.0.py(), self.values(&lists.value(row))?)?.into_any()))
    }

    fn maps(&self, array: &ArrayRef) -> Column<'py> {
        self.each(array, |row| {
            let entries = array.as_map().value(row);
            self.dict(self.values(entries.column(0))?.into_iter().zip(self.values(entries.column(1))?))
        })
    }

    fn dict<K: IntoPyObject<'py>, V: IntoPyObject<'py>>(
        &self,
        mut entries: impl Iterator<Item = (K, V)>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let dict = PyDict::new(self.0.py());
        entries.try_for_each(|(key, value)| dict.set_item(key, value))?;
        Ok(dict.into_any())
    }
}

fn texts(array: &ArrayRef) -> Result<Vec<Option<String>>, Diagnostic> {
    let (options, nulls) = (FormatOptions::default(), array.logical_nulls());
    let formatter = ArrayFormatter::try_new(array.as_ref(), &options)?;
    let is_valid = |row| nulls.as_ref().is_none_or(|nulls| nulls.is_valid(row));
    (0..array.len()).map(|row| Ok(is_valid(row).then(|| formatter.value(row).try_to_string()).transpose()?)).collect()
}
