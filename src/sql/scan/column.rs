//! A column: its name, type and description, and how rows become its values.

use std::borrow::Cow;

use datafusion::arrow::array::ArrayRef;
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;

use super::{Fact, Key, Scan, Table};
use crate::heap::{Address, Facet, Object};
use crate::snapshot::Part;
use crate::sql::reference::reference_array;
use crate::sql::types::{SqlType, boolean_array, fraction_array, integer_array, text_array};
use crate::sql::{Content, Meaning};

#[derive(Clone, Debug)]
pub(crate) struct ColumnInfo {
    pub name: String,
    pub data_type: DataType,
    pub description: String,
    pub fact: Option<Fact>,
    pub key: Option<Key>,
    pub meaning: Option<Meaning>,
    pub needs: Option<Facet>,
    /// The parts of the index that its cells use.
    pub parts: &'static [Part],
    /// What of the heap a cell holds whole.
    pub content: Option<Content>,
}

type Build<T> = Box<dyn for<'a> Fn(&Scan<'a>, &[<T as Table>::Row<'a>]) -> Result<ArrayRef> + Send + Sync>;

pub(crate) struct Column<T: Table> {
    pub(super) info: ColumnInfo,
    pub(super) build: Build<T>,
}

impl<T: Table> Column<T> {
    /// A column that is made a batch at a time, or that can fail.
    pub fn new(
        name: &str,
        description: &str,
        data_type: DataType,
        build: impl for<'a> Fn(&Scan<'a>, &[T::Row<'a>]) -> Result<ArrayRef> + Send + Sync + 'static,
    ) -> Self {
        let info = ColumnInfo {
            name: name.into(),
            data_type,
            description: description.into(),
            fact: None,
            key: None,
            meaning: None,
            needs: None,
            parts: &[],
            content: None,
        };
        Self { info, build: Box::new(build) }
    }

    /// A fact of the scanned object that the row came from.
    pub fn fact(
        name: &str,
        description: &str,
        fact: Fact,
        object: impl for<'a> Fn(&T::Row<'a>, &Scan<'a>) -> &'a Object<'a> + Send + Sync + 'static,
    ) -> Self {
        let mut column = Self::new(name, description, fact.data_type(), move |scan, rows| {
            fact.of_objects(scan.id, scan.heap, &rows.iter().map(|row| object(row, scan)).collect::<Vec<_>>())
        });
        column.info.fact = Some(fact);
        column.info.key = (fact == Fact::Address).then_some(Key::Address);
        column.info.needs = (fact == Fact::Length).then_some(Facet::ArrayLengths);
        column
    }

    /// Without field values, a query that reads the column fails. Without another facet, the
    /// column is NULL and there is a warning, so that `select *` still works.
    pub fn needing(mut self, facet: Facet) -> Self {
        self.info.needs = Some(facet);
        self
    }

    /// Declares the parts of the index that the cells use.
    pub fn using(mut self, parts: &'static [Part]) -> Self {
        self.info.parts = parts;
        self
    }

    pub fn keyed(mut self, key: Key) -> Self {
        self.info.key = Some(key);
        self
    }

    pub fn meaning(mut self, meaning: Meaning) -> Self {
        self.info.meaning = Some(meaning);
        self
    }

    pub fn holding(mut self, content: Content) -> Self {
        self.info.content = Some(content);
        self
    }

    /// Makes a column of references one of Java values, which compare and print by their text or box.
    pub fn by_value(mut self) -> Self {
        self.info.data_type = SqlType::Reference.of_java_value();
        self
    }

    pub fn reference(
        name: &str,
        description: &str,
        cell: impl for<'a> Fn(&T::Row<'a>, &Scan<'a>) -> Option<Address> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description, SqlType::Reference.arrow(), move |scan, rows| {
            Ok(reference_array(scan.id, rows.iter().map(|row| cell(row, scan))))
        })
    }

    pub fn text(
        name: &str,
        description: &str,
        cell: impl for<'a, 'r> Fn(&'r T::Row<'a>, &'r Scan<'a>) -> Option<Cow<'r, str>> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description, SqlType::Text.arrow(), move |scan, rows| {
            Ok(text_array(rows.iter().map(|row| cell(row, scan))))
        })
    }

    pub fn integer(
        name: &str,
        description: &str,
        cell: impl for<'a> Fn(&T::Row<'a>, &Scan<'a>) -> Option<i64> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description, SqlType::Integer.arrow(), move |scan, rows| {
            Ok(integer_array(rows.iter().map(|row| cell(row, scan))))
        })
    }

    pub fn fraction(
        name: &str,
        description: &str,
        cell: impl for<'a> Fn(&T::Row<'a>, &Scan<'a>) -> Option<f64> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description, SqlType::Fraction.arrow(), move |scan, rows| {
            Ok(fraction_array(rows.iter().map(|row| cell(row, scan))))
        })
    }

    pub fn boolean(
        name: &str,
        description: &str,
        cell: impl for<'a> Fn(&T::Row<'a>, &Scan<'a>) -> Option<bool> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, description, SqlType::Boolean.arrow(), move |scan, rows| {
            Ok(boolean_array(rows.iter().map(|row| cell(row, scan))))
        })
    }
}
