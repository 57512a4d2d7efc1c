//! Objects and collections as values.

mod android;
mod bytes;
mod damage;
mod descriptions;
mod fixtures;
#[cfg(feature = "jvm-tests")]
mod libraries;
mod limits;
mod old_collections;
#[cfg(feature = "jvm-tests")]
mod round_trip;
mod shapes;
