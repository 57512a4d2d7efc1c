//! Mappings of ProGuard and R8.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::mapping(input));
