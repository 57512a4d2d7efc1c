//! Opening a snapshot, and reading its objects.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::control::Control;
use super::{Engine, Progress};
use crate::diagnostic::Diagnostic;
use crate::engine::{self, Cancellation, Reading, with_stack};
use crate::error::{IoContext, SnapshotError};
use crate::format::{Input, JvmLocation, Mapping};
use crate::graph::RetentionRule;
use crate::heap::{Address, Descriptions, Facet, ReadLimits};
use crate::monitor::Monitor;
use crate::snapshot::{self, Part};

/// A JVM's heap at one moment. It is a cheap handle: its clones and their sessions share one index.
#[derive(Clone)]
pub struct Snapshot {
    pub(super) engine: engine::Engine,
    /// Its monitor passes all warnings on to `warnings`.
    pub(super) inner: Arc<snapshot::Snapshot>,
    warnings: Monitor,
}

impl Engine {
    /// Opens a file in any supported format. This blocks for one pass over the file, unless the cache has its index.
    pub fn open(&self, path: impl AsRef<Path>, options: &OpenOptions) -> Result<Snapshot, SnapshotError> {
        let (path, context) = (path.as_ref(), options.control.context());
        let opened = with_stack(|| self.0.open(path, Input::Path(path.into()), &options.reading, &context));
        let opened = opened.trying_to("start a thread")?.map_err(|unreadable| unreadable.cause)?;
        Ok(Snapshot::new(&self.0, &opened))
    }
}

impl Snapshot {
    /// Opens a file with the default options, on threads that all snapshots opened so share.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, SnapshotError> {
        Engine(engine::Engine::common().trying_to("start threads")?).open(path, &OpenOptions::default())
    }

    /// The handle hears the caveats of opening, and leaves the opener's cancellation and progress behind.
    pub(super) fn new(engine: &engine::Engine, opened: &snapshot::Snapshot) -> Self {
        let warnings = Monitor::default();
        let queue = warnings.clone();
        let monitor = Monitor::forwarding(move |warning| queue.warn_each_query(warning));
        Self { engine: engine.clone(), inner: Arc::new(opened.for_query(monitor)), warnings }
    }

    /// The object at `address` and what it refers to, as the JSON that the SQL function `read_object` gives.
    ///
    /// An object that the snapshot lacks reads as `{"$missing": "0x…"}`.
    pub fn read_object(&self, address: Address, limits: ReadLimits) -> Result<String, SnapshotError> {
        let read = || {
            self.inner.heap().require(Facet::FieldValues)?;
            self.inner.prepare(&[Part::Addresses])?;
            Ok(self.inner.heap().lookup()?.read_object(address, limits))
        };
        self.inner.check_unchanged()?;
        let json = read();
        self.inner.check_unchanged().and(json)
    }

    /// What has made answers less than certain since the last call, such as a dump that is cut off.
    ///
    /// These are the warnings of opening, of `read_object` and of `Session::sql`. A `Query` has its own.
    pub fn take_warnings(&self) -> Vec<String> {
        self.warnings.take_warnings()
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.inner.fmt(f)
    }
}

/// How to read a snapshot.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct OpenOptions {
    pub(super) reading: Reading,
    pub(super) control: Control,
}

impl OpenOptions {
    /// Tables show only the objects that GC roots lead to.
    pub fn only_live(mut self) -> Self {
        self.reading.only_live = true;
        self
    }

    /// What a retained size means. By default it is what the collector would free.
    pub fn retention(mut self, rule: RetentionRule) -> Self {
        self.reading.retention = rule;
        self
    }

    /// Which dump of a file or archive that holds several, from 1.
    pub fn dump(mut self, number: NonZeroUsize) -> Self {
        self.reading.read.dump = Some(number.get());
        self
    }

    /// Refuses input that unpacks to more bytes. The default is 256 GiB.
    pub fn max_unpacked(mut self, bytes: u64) -> Self {
        self.reading.read.max_unpacked = bytes;
        self
    }

    /// For a core file: a copy of the JDK that the process ran on.
    pub fn java_home(mut self, directory: impl Into<PathBuf>) -> Self {
        self.reading.jvm = Some(JvmLocation::JavaHome(directory.into()));
        self
    }

    /// For a core file: a directory with the files of the process's container or machine.
    pub fn sysroot(mut self, directory: impl Into<PathBuf>) -> Self {
        self.reading.jvm = Some(JvmLocation::Sysroot(directory.into()));
        self
    }

    /// Describes more collections. `toml` is the text of a file of descriptions.
    pub fn collections(mut self, toml: &str) -> Result<Self, Diagnostic> {
        let added = Descriptions::parse(toml).map_err(|error| Diagnostic::invalid(error.to_string()))?;
        self.reading.collections.append(added);
        Ok(self)
    }

    /// Restores the names that ProGuard or R8 obfuscated. `content` is that of the build's mapping file.
    pub fn mapping(mut self, content: impl AsRef<[u8]>) -> Result<Self, Diagnostic> {
        let mapping = Mapping::parse(content.as_ref());
        let mapping = mapping.map_err(|error| Diagnostic::invalid(format!("the mapping is not usable: {error}")))?;
        self.reading.read.mappings.common = Some(Arc::new(mapping));
        Ok(self)
    }

    /// Lets another thread stop the opening. It has no effect on the snapshot once that is open.
    pub fn cancellation(mut self, cancellation: &Cancellation) -> Self {
        self.control.cancellation = cancellation.clone();
        self
    }

    /// `listener` is called often, on the engine's threads, so it should be quick.
    pub fn on_progress(mut self, listener: impl Fn(&Progress) + Send + Sync + 'static) -> Self {
        self.control.listener = Some(Arc::new(listener));
        self
    }
}
