//! A small result, whole and as text, for code that puts it into words.

use datafusion::arrow::array::{Array, AsArray, RecordBatch};
use datafusion::arrow::datatypes::Schema;
use datafusion::arrow::util::display::array_value_to_string;
use foldhash::HashMap;

use super::Result;
use super::cells::for_each_row;
use crate::sql::present::Presentation;

#[derive(Clone, Debug)]
pub(crate) struct Grid {
    pub(super) headings: Vec<String>,
    pub(super) is_numeric: Vec<bool>,
    /// NULL is empty, and a reference is its address alone.
    rows: Vec<Vec<String>>,
    lists: HashMap<(usize, String), Vec<Vec<String>>>,
}

#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    headings: &'a [String],
    cells: &'a [String],
}

impl Grid {
    pub fn new(schema: &Schema) -> Self {
        Self {
            headings: schema.fields().iter().map(|field| field.name().clone()).collect(),
            is_numeric: schema.fields().iter().map(|field| field.data_type().is_numeric()).collect(),
            rows: Vec::new(),
            lists: HashMap::default(),
        }
    }

    pub fn append(&mut self, batch: &RecordBatch) -> Result {
        let (batch, first) = (Presentation::Textual.batch(batch)?, self.rows.len());
        for_each_row(&batch, "", |cells| {
            self.rows.push(cells.to_vec());
            Ok(())
        })?;
        for (column, lists) in batch.columns().iter().enumerate() {
            let Some(lists) = lists.as_list_opt::<i64>() else { continue };
            for (row, items) in lists.iter().enumerate() {
                let Some(items) = items else { continue };
                let members =
                    items.as_struct_opt().map_or_else(|| vec![items.clone()], |items| items.columns().to_vec());
                let texts = |item| members.iter().map(|member| array_value_to_string(member, item)).collect();
                let items: std::result::Result<Vec<Vec<String>>, _> = (0..items.len()).map(texts).collect();
                self.lists.insert((first + row, self.headings[column].clone()), items?);
            }
        }
        Ok(())
    }

    /// The items of a cell that is a list, each with the texts of its members.
    pub(super) fn list(&self, row: usize, column: &str) -> &[Vec<String>] {
        self.lists.get(&(row, column.to_owned())).map_or(&[], Vec::as_slice)
    }

    pub(super) fn without(&self, column: Option<&str>) -> Self {
        let mut rest = self.clone();
        if let Some(at) = self.headings.iter().position(|heading| Some(heading.as_str()) == column) {
            rest.headings.remove(at);
            rest.is_numeric.remove(at);
            rest.rows.iter_mut().for_each(|cells| drop(cells.remove(at)));
        }
        rest
    }

    pub(super) fn map(mut self, column: &str, change: impl Fn(&str) -> String) -> Self {
        if let Some(at) = self.headings.iter().position(|heading| heading == column) {
            self.rows.iter_mut().for_each(|cells| cells[at] = change(&cells[at]));
        }
        self
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    pub fn rows(&self) -> impl Iterator<Item = Row<'_>> {
        self.rows.iter().map(|cells| Row { headings: &self.headings, cells })
    }
}

impl<'a> Row<'a> {
    pub fn text(self, column: &str) -> &'a str {
        self.headings.iter().position(|heading| heading == column).map_or("", |at| &self.cells[at])
    }

    pub fn integer(self, column: &str) -> Option<i64> {
        self.text(column).parse().ok()
    }
}
