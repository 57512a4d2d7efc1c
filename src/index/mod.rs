//! The cache of what is costly to compute: flat arrays and records on disk, mapped back.

mod budget;
mod bundle;
mod flat;
mod identity;
mod lazy;
mod recent;
mod store;

pub(crate) use flat::{Bytes, Flat, FlatMut};
pub(crate) use identity::Identity;
pub(crate) use lazy::Lazy;
pub(crate) use recent::Recent;
pub(crate) use store::{Cache, Store};
