//! OQL, and the patterns in it.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| oopsql_fuzz::oql(input));
