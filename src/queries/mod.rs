//! Saved queries: those built in, and those of the user.
