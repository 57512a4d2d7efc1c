//! HPROF, bare or in a container.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::hprof(input));
