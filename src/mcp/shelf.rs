//! The snapshots that calls can name: those of the command line, and the files below the roots.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Settings, failure};
use crate::diagnostic::{Diagnostic, ErrorKind, Hint};
use crate::engine::{Context, Reading, Source};
use crate::format::{Input, Roots, Wording, is_companion};
use crate::monitor::{Monitor, POLL};
use crate::snapshot::Snapshot;

/// So many files stay open. Another is opened again when a call names it.
const KEPT_OPEN: usize = 4;
/// The search for snapshots looks at so many entries of directories.
const MAX_SEARCHED: usize = 20_000;
const NAME_PARTS: [&str; 6] = ["hprof", "phd", "core", "heapdump", "dump", "heap"];

pub(super) struct Shelf {
    pub settings: Settings,
    /// The most recently used comes last.
    entries: Mutex<Vec<Arc<Entry>>>,
    named: Vec<String>,
}

pub(super) struct Entry {
    pub handle: String,
    source: Source,
    reading: Reading,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    whole: Option<Arc<Snapshot>>,
    withheld: Option<Arc<Snapshot>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sight {
    /// For the server's own queries, whose results quote nothing.
    Whole,
    /// What the user lets an assistant see.
    Permitted,
}

impl Shelf {
    pub fn new(mut settings: Settings, named: Vec<(String, Source)>) -> Self {
        settings.reading.read.wording = Wording::new(failure::in_arguments);
        settings.reading.read.roots = Some(settings.roots.clone());
        let names = named.iter().map(|(name, _)| name.clone()).collect();
        let entry = |(handle, source): (String, Source)| {
            let mut reading = settings.reading.clone();
            if let Source::File(path) = &source {
                // The user's own choice brings along the files beside it, and the JVM that it names.
                let directory = Path::new(".").join(path).parent().map(Path::to_owned);
                let own = directory.into_iter().chain([path.clone()]).filter_map(|path| path.canonicalize().ok());
                let paths = settings.roots.paths.iter().cloned().chain(own).collect();
                reading.read.roots = Some(Roots { paths, admit_any_jvm: true });
            }
            Arc::new(Entry { handle, source, reading, state: Mutex::default() })
        };
        Self { entries: Mutex::new(named.into_iter().map(entry).collect()), named: names, settings }
    }

    /// A sentence or two on what there is to read.
    pub fn choices(&self) -> String {
        let roots: Vec<_> = self.settings.roots.paths.iter().map(|root| root.display().to_string()).collect();
        let files = match roots.is_empty() {
            true => "No file can be opened, unless the user starts the server with --root DIR.".into(),
            false => format!("Files below {} can be opened; `open` without a path lists them.", roots.join(", ")),
        };
        let handles = self.handles();
        if handles.is_empty() { files } else { format!("Snapshots: {}. {files}", handles.join(", ")) }
    }

    pub fn handles(&self) -> Vec<String> {
        let mut handles: Vec<_> = self.entries.lock().iter().map(|entry| entry.handle.clone()).collect();
        handles.sort();
        handles
    }

    /// `name` is a handle or a path. It can be left out if one snapshot was named at the start, or there is just one.
    pub fn entry(&self, name: Option<&str>, dump: Option<usize>) -> Result<Arc<Entry>, Diagnostic> {
        let refusal = |message: String| Diagnostic::invalid(message).with_hint(Hint::Advice(self.choices()));
        let name = match (name, &self.named[..], &self.handles()[..]) {
            (Some(name), ..) if !name.is_empty() => name.to_owned(),
            (_, [only], _) | (_, _, [only]) => only.clone(),
            _ => return Err(refusal("say which snapshot to read, by its handle or its path".into())),
        };
        let path = Path::new(&name);
        let (real, is_given) = (path.canonicalize().ok(), |entry: &Entry| self.named.contains(&entry.handle));
        let known = {
            let entries = self.entries.lock();
            let by_path = |entry: &&Arc<Entry>| {
                is_given(entry) && real.is_some() && entry.path().and_then(|path| path.canonicalize().ok()) == real
            };
            entries.iter().find(|entry| entry.handle == name).or_else(|| entries.iter().find(by_path)).cloned()
        };
        let (path, mut reading) = match (known, dump) {
            (Some(entry), None) => return Ok(self.used(entry)),
            (Some(entry), Some(_)) => (entry.path().map(Path::to_owned), entry.reading.clone()),
            (None, _) => (self.below_roots(path), self.settings.reading.clone()),
        };
        let path =
            path.ok_or_else(|| refusal(format!("{name} is no snapshot's handle, and no file below the roots")))?;
        reading.read.dump = dump.or(reading.read.dump);
        let handle = dump.map_or_else(|| path.display().to_string(), |dump| format!("{}#{dump}", path.display()));
        let known = self.entries.lock().iter().find(|entry| entry.handle == handle).cloned();
        let new = || Arc::new(Entry { handle, source: Source::File(path), reading, state: Mutex::default() });
        Ok(self.used(known.unwrap_or_else(new)))
    }

    /// A relative path may start at any root. Opening a pipe or a device could block.
    fn below_roots(&self, path: &Path) -> Option<PathBuf> {
        let roots = &self.settings.roots;
        let candidates = roots.paths.iter().map(|root| root.join(path)).chain([path.into()]);
        candidates.filter_map(|path| roots.admit(&path).ok()).find(|path| path.is_file())
    }

    fn used(&self, entry: Arc<Entry>) -> Arc<Entry> {
        let mut entries = self.entries.lock();
        entries.retain(|other| other.handle != entry.handle);
        entries.push(entry.clone());
        for old in entries.iter().rev().skip(KEPT_OPEN) {
            drop(old.state.try_lock().map(|mut state| std::mem::take(&mut *state)));
        }
        entry
    }

    /// The handle has the call's monitor.
    pub fn snapshot(&self, entry: &Entry, sight: Sight, context: &Context) -> Result<Snapshot, Diagnostic> {
        let monitor = context.monitor();
        let mut state = loop {
            monitor.check()?;
            if let Some(turn) = entry.state.try_lock_for(POLL) {
                break turn;
            }
        };
        if let Some(Err(change)) = state.whole.as_ref().map(|whole| whole.check_unchanged()) {
            *state = State::default();
            return Err(Diagnostic::new(ErrorKind::Changed, format!("{}: {change}", entry.handle)));
        }
        let kept = |snapshot: Snapshot| Arc::new(snapshot.for_query(Monitor::default()));
        let discreet = |whole: &Snapshot| {
            kept(whole.with_diagnosis(|diagnosis| diagnosis.hides_thread_names = !self.settings.shows_values))
        };
        let whole = match (&state.whole, &entry.source) {
            (Some(whole), _) => whole.clone(),
            (None, Source::Open(opened)) => discreet(opened),
            (None, Source::File(path)) => {
                let opened = self.settings.engine.open(path, Input::Path(path.clone()), &entry.reading, context);
                discreet(&opened.map_err(failure::unreadable).inspect_err(|error| self.forget(entry, error))?)
            }
        };
        let whole = state.whole.insert(whole).for_query(monitor.clone());
        if sight == Sight::Whole || self.settings.shows_values {
            return Ok(whole);
        }
        let withheld = state.withheld.clone().map_or_else(|| whole.without_values().map(kept), Ok)?;
        Ok(state.withheld.insert(withheld).for_query(monitor.clone()))
    }

    /// A file that is no snapshot must not count as one to choose from.
    fn forget(&self, entry: &Entry, error: &Diagnostic) {
        if error.kind() == ErrorKind::Unreadable && !self.named.contains(&entry.handle) {
            self.entries.lock().retain(|other| other.handle != entry.handle);
        }
    }

    /// The files below the roots that are named like snapshots, and whether the search saw all. It follows no link.
    pub fn files(&self, monitor: &Monitor) -> Result<(Vec<(PathBuf, fs::Metadata)>, bool), Diagnostic> {
        let mut pending = std::collections::VecDeque::from(self.settings.roots.paths.clone());
        let (mut found, mut searched) = (Vec::new(), 0);
        while let Some(directory) = pending.pop_front() {
            monitor.check()?;
            for entry in directory.read_dir().into_iter().flatten().flatten() {
                searched += 1;
                if searched > MAX_SEARCHED {
                    return Ok((found, false));
                }
                let name = entry.file_name().to_string_lossy().to_lowercase();
                let is_snapshot =
                    name.split('.').any(|part| NAME_PARTS.contains(&part)) && !is_companion(&entry.path());
                match entry.metadata() {
                    Ok(metadata) if metadata.is_dir() && !name.starts_with('.') => pending.push_back(entry.path()),
                    Ok(metadata) if metadata.is_file() && is_snapshot => found.push((entry.path(), metadata)),
                    _ => {}
                }
            }
        }
        Ok((found, true))
    }
}

impl Entry {
    fn path(&self) -> Option<&Path> {
        if let Source::File(path) = &self.source { Some(path) } else { None }
    }
}
