//! The bytes of a result that is one value.

use datafusion::arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::DataType;

use super::{Out, OutputError, Result, ResultWriter};

const UNFIT: OutputError =
    OutputError::Unfit("the format binary needs one row of one column that holds bytes or text, such as bytes(r)");

pub(super) struct Binary<'a> {
    out: Out<'a>,
    /// Nothing is written until it is known to be the only value.
    value: Option<ArrayRef>,
}

impl<'a> Binary<'a> {
    pub fn new(out: Out<'a>) -> Self {
        Self { out, value: None }
    }
}

impl ResultWriter for Binary<'_> {
    fn write(&mut self, batch: &RecordBatch) -> Result {
        use DataType::{Binary, BinaryView, LargeBinary};
        let is_fit = |of: &DataType| of.is_string() || matches!(of, Binary | LargeBinary | BinaryView);
        match batch.columns() {
            _ if batch.num_rows() == 0 => {}
            [value] if value.len() == 1 && value.is_valid(0) && is_fit(value.data_type()) && self.value.is_none() => {
                self.value = Some(cast(value, &LargeBinary)?);
            }
            _ => return Err(UNFIT),
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Result {
        Ok(self.out.write_all(self.value.ok_or(UNFIT)?.as_binary::<i64>().value(0))?)
    }
}
