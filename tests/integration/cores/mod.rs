//! Core files, running processes, and exports to HPROF.

#[cfg(feature = "jvm-tests")]
mod aarch64;
#[cfg(feature = "jvm-tests")]
pub mod capture;
#[cfg(feature = "jvm-tests")]
mod collectors;
#[cfg(feature = "jvm-tests")]
mod concurrent;
#[cfg(feature = "jvm-tests")]
mod containers;
#[cfg(feature = "jvm-tests")]
mod crash;
#[cfg(feature = "jvm-tests")]
mod damage;
mod export;
#[cfg(feature = "jvm-tests")]
mod members;
#[cfg(feature = "jvm-tests")]
mod obfuscated;
#[cfg(feature = "jvm-tests")]
mod processes;
mod redaction;
mod refusals;
