//! Cores and live processes.
