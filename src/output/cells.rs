//! The values of a batch as text.

use datafusion::arrow::array::RecordBatch;
use datafusion::arrow::util::display::{ArrayFormatter, FormatOptions};

use super::Result;

/// Hands over the cells of each row. The batch must hold no references.
pub(super) fn for_each_row(batch: &RecordBatch, null: &str, mut row: impl FnMut(&[String]) -> Result) -> Result {
    let options = FormatOptions::new().with_null("NULL");
    let formatters = batch.columns().iter().map(|array| ArrayFormatter::try_new(array, &options));
    let formatters = formatters.collect::<std::result::Result<Vec<_>, _>>()?;
    let nulls: Vec<_> = batch.columns().iter().map(|array| array.logical_nulls()).collect();
    let mut cells = vec![String::new(); formatters.len()];
    for index in 0..batch.num_rows() {
        for ((cell, formatter), nulls) in cells.iter_mut().zip(&formatters).zip(&nulls) {
            cell.clear();
            match nulls {
                Some(nulls) if nulls.is_null(index) => cell.push_str(null),
                _ => formatter.value(index).write(cell)?,
            }
        }
        row(&cells)?;
    }
    Ok(())
}

pub(super) fn headings(batch: &RecordBatch) -> impl Iterator<Item = &str> {
    batch.schema_ref().fields().iter().map(|field| field.name().as_str())
}
