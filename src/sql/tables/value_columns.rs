//! The columns that tables of Java values share.

use crate::heap::Value;
use crate::sql::scan::{Column, Table};

pub(super) fn value_columns<T: Table>(
    value: impl Fn(&T::Row<'_>) -> Value + Copy + Send + Sync + 'static,
) -> [Column<T>; 5] {
    [
        Column::text("type", "A primitive type, or `object`.", move |row, _| {
            Some(value(row).value_type().name().into())
        }),
        Column::integer("long_value", "A `byte`, `short`, `char`, `int` or `long`.", move |row, _| {
            value(row).integer()
        }),
        Column::fraction("double_value", "A `float` or `double`.", move |row, _| value(row).fraction()),
        Column::boolean("boolean_value", "A `boolean`.", move |row, _| value(row).boolean()),
        Column::reference("ref_value", "A reference.", move |row, _| value(row).address()).by_value(),
    ]
}

/// A primitive of a collection as an integer, with a boolean as 0 or 1.
pub(super) fn as_long(value: Value) -> Option<i64> {
    value.integer().or(value.boolean().map(i64::from))
}
