//! OpenJ9's Portable Heap Dump.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::phd(input));
