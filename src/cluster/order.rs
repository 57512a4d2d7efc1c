//! What an executor needs to open the same snapshots, in the same way, as the client.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;
use std::sync::Arc;

use datafusion::common::{Result, exec_datafusion_err, exec_err};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::format::{JvmLocation, Mappings, ReadOptions, Roots, Wording};
use crate::graph::RetentionRule;
use crate::heap::LayoutOverrides;
use crate::sql::FleetOptions;

const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Fleet {
    /// Names and paths, in the order that numbers them.
    pub files: Vec<(String, PathBuf)>,
    #[serde(with = "FleetOptionsForm")]
    pub options: FleetOptions,
    #[serde(with = "ReadOptionsForm")]
    pub read: ReadOptions,
    pub only_live: bool,
    pub retention: RetentionRule,
    pub jvm: Option<JvmLocation>,
    /// The text of each file that describes collections.
    pub collections: Vec<String>,
    /// The text of each file that describes libraries.
    pub knowledge: Vec<String>,
    pub application: Vec<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "FleetOptions")]
struct FleetOptionsForm {
    is_many: bool,
    skips_unreadable: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "ReadOptions")]
struct ReadOptionsForm {
    dump: Option<usize>,
    #[serde(with = "LayoutOverridesForm")]
    layout: LayoutOverrides,
    max_unpacked: u64,
    #[serde(skip)]
    mappings: Mappings,
    wording: Wording,
    #[serde(skip)]
    roots: Option<Roots>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LayoutOverrides")]
struct LayoutOverridesForm {
    header_size: Option<u8>,
    reference_size: Option<u8>,
    alignment: Option<u16>,
}

impl Fleet {
    /// All that it names.
    pub(super) fn paths(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let jvm = self.jvm.iter_mut().map(|(JvmLocation::JavaHome(path) | JvmLocation::Sysroot(path))| path);
        self.files.iter_mut().map(|(_, path)| path).chain(jvm)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct QueryId(pub u64);

/// Goes with each of our nodes in a plan. The fleet stays encoded until an executor needs it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Order {
    pub query: QueryId,
    fleet: Arc<[u8]>,
}

impl Order {
    pub fn new(fleet: &Fleet) -> Result<Self> {
        Ok(Self { query: QueryId(RandomState::new().hash_one(())), fleet: encode(fleet)?.into() })
    }

    pub fn fleet(&self) -> Result<Fleet> {
        decode(&self.fleet)
    }
}

/// The encoding may change with any release, so each message starts with its version.
pub(super) fn encode(message: &impl Serialize) -> Result<Vec<u8>> {
    postcard::to_stdvec(&(VERSION, message)).map_err(|error| exec_datafusion_err!("cannot encode a plan: {error}"))
}

pub(super) fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    let damaged = |error| exec_datafusion_err!("cannot decode a plan: {error}");
    match postcard::take_from_bytes::<&str>(bytes).map_err(damaged)? {
        (VERSION, message) => postcard::from_bytes(message).map_err(damaged),
        (other, _) => exec_err!("the client is oopsql {other} and a server is {VERSION}: they must be the same"),
    }
}
