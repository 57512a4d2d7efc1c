//! OQL.
