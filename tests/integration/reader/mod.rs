//! Objects and collections as values.

mod android;
mod bytes;
mod damage;
mod descriptions;
mod fixtures;
mod limits;
mod old_collections;
#[cfg(feature = "jvm-tests")]
mod round_trip;
