//! The scalar functions, one a file.

mod address_of;
mod call;
mod class_name;
mod field;
mod format_bytes;
pub(crate) mod graph;
mod instance_of;
mod meanings;
mod object_at;
mod shallow_size;
mod static_field;
mod udf;

pub(crate) use address_of::ADDRESS_OF;
pub(crate) use call::Call;
pub(super) use field::ARRAY_LENGTH;
pub(crate) use field::{FIELD_TYPE, STEP};
pub(crate) use format_bytes::format_bytes;
pub(crate) use meanings::{BOX_VALUE, HEX, TEXT_OF, WATCH_IDENTITY};
pub(super) use udf::MISMATCH;
pub(crate) use udf::{Function, Parameter, Returns};

/// Those that SQL text can name. Names that start with `__` are the dialect's own, and undocumented.
pub(crate) fn all() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().chain(graph::FUNCTIONS).copied()
}

const FUNCTIONS: &[&Function] = &[
    &class_name::CLASS_NAME,
    &shallow_size::SHALLOW_SIZE,
    &instance_of::INSTANCE_OF,
    &ADDRESS_OF,
    &object_at::OBJECT_AT,
    &field::FIELD,
    &static_field::STATIC_FIELD,
    &format_bytes::FORMAT_BYTES,
    &HEX,
];
