//! The object reader and collections.
