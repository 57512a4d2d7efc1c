//! The files of the cache.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::index(input));
