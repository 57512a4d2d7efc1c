//! Cores of HotSpot.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::cores(input));
