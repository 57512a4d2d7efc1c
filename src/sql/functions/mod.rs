//! The scalar functions, one a file.

mod address_of;
mod bytes;
mod call;
mod class_name;
mod class_named;
mod content_hash;
pub(crate) mod elements;
mod field;
mod find_bytes;
mod find_text;
mod format_bytes;
pub(crate) mod graph;
mod instance_of;
mod is_zeroed;
mod items;
mod literals;
mod map_get;
mod object_at;
mod read_object;
mod require;
mod row_lists;
mod shallow_size;
mod size;
mod stable_name;
mod static_field;
mod to_string;
mod udf;
pub(crate) mod values;

pub(crate) use address_of::ADDRESS_OF;
pub(crate) use call::Call;
pub(super) use field::ARRAY_LENGTH;
pub(crate) use field::{FIELD_TYPE, STEP};
pub(crate) use format_bytes::format_bytes;
pub(crate) use literals::{HEX, PASTED, UNTYPED_PARAMETER};
pub(super) use require::require_oom_mark;
pub(crate) use row_lists::{Members, RowLists};
pub(crate) use to_string::{TO_STRING, TO_STRING_START};
pub(super) use udf::MISMATCH;
pub(crate) use udf::{Function, Parameter, Returns};

/// Those that SQL text can name. Names that start with `__` are the dialect's own, and undocumented.
pub(crate) fn all() -> impl Iterator<Item = &'static Function> {
    FUNCTIONS.iter().chain(graph::FUNCTIONS).copied()
}

/// Those that only the planner puts in.
#[cfg(feature = "cluster")]
pub(crate) fn planned() -> impl Iterator<Item = &'static Function> {
    use elements::{ELEMENT, ELEMENT_TYPE, ELEMENTS};
    let others =
        [&STEP, &FIELD_TYPE, &PASTED, &ELEMENTS, &ELEMENT, &ELEMENT_TYPE, &TO_STRING_START, &super::container::EXPECT];
    values::FUNCTIONS.iter().copied().chain(others)
}

const FUNCTIONS: &[&Function] = &[
    &class_name::CLASS_NAME,
    &shallow_size::SHALLOW_SIZE,
    &instance_of::INSTANCE_OF,
    &ADDRESS_OF,
    &object_at::OBJECT_AT,
    &TO_STRING,
    &bytes::BYTES,
    &find_bytes::FIND_BYTES,
    &find_text::FIND_TEXT,
    &find_text::EXCERPT,
    &content_hash::CONTENT_HASH,
    &is_zeroed::IS_ZEROED,
    &read_object::READ_OBJECT,
    &field::FIELD,
    &static_field::STATIC_FIELD,
    &size::SIZE,
    &map_get::MAP_GET,
    &items::ITEMS,
    &format_bytes::FORMAT_BYTES,
    &stable_name::STABLE_NAME,
    &class_named::CLASS_NAMED,
    &class_named::CLASS_PATTERN,
    &require::REQUIRE,
    &HEX,
    &UNTYPED_PARAMETER,
];
