//! The functions that give references their meaning as values. Only the planner puts them into a query.

mod keys;
mod plain;
mod shown;

pub(crate) use keys::{CARRIED, CARRIER, DISTINCT_ITEMS, KEY, PACKED, UNPACKED};
pub(crate) use plain::{AS_ADDRESS, BOX_VALUE, HALVES, PLAIN, PLAIN_TYPE, TEXT_OF};
pub(crate) use shown::{SHOWN, is_shown};

use super::Function;

const CONVERSION: Function = Function { is_conversion: true, ..Function::OF_REFERENCE };

#[cfg(feature = "cluster")]
pub(super) const FUNCTIONS: &[&Function] = &[
    &KEY,
    &CARRIER,
    &CARRIED,
    &PACKED,
    &UNPACKED,
    &DISTINCT_ITEMS,
    &AS_ADDRESS,
    &BOX_VALUE,
    &TEXT_OF,
    &PLAIN,
    &PLAIN_TYPE,
    &SHOWN,
];
