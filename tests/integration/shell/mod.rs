//! The shell, saved queries and the report.
