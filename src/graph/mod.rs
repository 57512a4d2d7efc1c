//! Who holds what: references, reachability, dominators, retained sizes and paths.
