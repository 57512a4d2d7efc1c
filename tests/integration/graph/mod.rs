//! Dominators, retained sizes, paths and the index.
