//! The cache of what is costly to compute: flat arrays and records on disk, mapped back.

mod budget;
mod bundle;
mod cache;
mod cell;
mod entries;
mod flat;
mod identity;
mod job;
mod lazy;
mod prefetch;
mod recent;
mod scratch;
mod store;
mod workers;

pub(crate) use cache::Cache;
pub(crate) use cell::PartCell;
pub(crate) use entries::Entry;
pub(crate) use flat::{Bytes, Flat, FlatMut, Pages};
pub(crate) use identity::Identity;
pub(crate) use lazy::Lazy;
pub(crate) use prefetch::prefetch;
pub(crate) use recent::Recent;
pub(crate) use scratch::Scratch;
pub(crate) use store::Store;
pub(crate) use workers::Workers;
