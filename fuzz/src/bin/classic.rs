//! OpenJ9's classic text dump, and its javacore.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::classic(input));
