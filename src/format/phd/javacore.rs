//! The javacore that OpenJ9 writes beside a heap dump: threads, stacks and class loaders.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use crate::heap::{Address, Frame, FrameId, Thread, ThreadFacts, ThreadState, source_name};
use crate::index::Identity;
use crate::monitor::Monitor;

pub(super) struct Javacore {
    pub identity: Identity,
    pub threads: Vec<Thread>,
    pub frames: Vec<Frame>,
    /// The loaders that define a class of each name.
    pub loaders: HashMap<String, Vec<Address>>,
}

/// The file with the dump's date, time and process id, and the nearest sequence number.
fn find(dump: &Path) -> Option<PathBuf> {
    let parts = |path: &Path| Some(path.file_name()?.to_str()?.split('.').map(str::to_owned).collect::<Vec<_>>());
    let sequence = |path: &Path| parts(path)?.get(4)?.parse::<u32>().ok();
    let stem = dump.with_file_name(format!("javacore.{}.", parts(dump)?.get(1..4)?.join(".")));
    let candidates = glob::glob(&format!("{}*.txt", glob::Pattern::escape(stem.to_str()?))).ok()?.flatten();
    candidates
        .filter(|path| path.is_file())
        .min_by_key(|path| sequence(path).zip(sequence(dump)).map(|(a, b)| (a.abs_diff(b), a < b)))
}

/// The word that follows `label`.
fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.rsplit_once(label)?.1.split(|character: char| !character.is_ascii_alphanumeric()).next()
}

fn hex_after(text: &str, label: &str) -> Option<u64> {
    u64::from_str_radix(after(text, label)?.strip_prefix("0x")?, 16).ok()
}

impl Javacore {
    pub fn beside(dump: &Path, monitor: &Monitor) -> Option<Self> {
        let path = find(dump)?;
        let bytes = std::fs::read(&path)
            .inspect_err(|error| monitor.warn(format!("cannot read {}: {error}", path.display())))
            .ok()?;
        let mut javacore = Self {
            identity: Identity::of_content(&bytes),
            threads: Vec::new(),
            frames: Vec::new(),
            loaders: HashMap::default(),
        };
        javacore.read(&String::from_utf8_lossy(&bytes));
        Some(javacore)
    }

    fn read(&mut self, text: &str) {
        let (mut is_out_of_memory, mut is_current_section) = (false, false);
        let (mut thread, mut loader) = (None, None);
        // The current thread may be listed twice.
        let mut listed: HashMap<u64, usize> = HashMap::default();
        for (tag, rest) in text.lines().filter_map(|line| line.split_once([' ', '\t'])) {
            let rest = rest.trim();
            let known = thread.and_then(|index: usize| self.threads.get_mut(index));
            match (tag, known) {
                ("1TISIGINFO", _) => is_out_of_memory = rest.contains("java/lang/OutOfMemoryError"),
                ("1XMCURTHDINFO" | "1XMTHDINFO", _) => is_current_section = tag == "1XMCURTHDINFO",
                ("3XMTHREADINFO", _) => {
                    thread = parse_thread(rest, is_out_of_memory && is_current_section).map(|parsed| {
                        let index =
                            *listed.entry(hex_after(rest, "j9thread_t:").unwrap_or(0)).or_insert(self.threads.len());
                        match self.threads.get_mut(index) {
                            Some(earlier) => earlier.frames.clear(),
                            None => self.threads.push(parsed),
                        }
                        index
                    });
                }
                ("3XMJAVALTHREAD", Some(Thread { facts: Some(facts), .. })) => {
                    facts.id = hex_after(rest, "getId:").map(|id| id as i64);
                    facts.daemon = after(rest, "isDaemon:").and_then(|daemon| daemon.parse().ok());
                }
                ("4XESTACKTRACE", Some(thread)) => {
                    thread.frames.push(FrameId(self.frames.len() as u32));
                    self.frames.push(parse_frame(rest).unwrap_or_default());
                }
                ("2CLTEXTCLLOAD", _) => loader = hex_after(rest, "(").and_then(Address::new),
                ("3CLTEXTCLASS", _) => {
                    let name = rest.rsplit_once('(').map_or(rest, |(name, _)| name);
                    self.loaders.entry(source_name(name)).or_default().extend(loader);
                }
                _ => {}
            }
        }
    }
}

/// `None` for a native thread, which has no name.
fn parse_thread(line: &str, threw_oom: bool) -> Option<Thread> {
    let (name, details) = line.strip_prefix('"')?.rsplit_once('"')?;
    let state = match after(details, "state:") {
        Some("R") => Some(ThreadState::Runnable),
        Some("B" | "MW") => Some(ThreadState::Blocked),
        Some("CW" | "P") => Some(ThreadState::Waiting),
        Some("Z") => Some(ThreadState::Terminated),
        _ => None,
    };
    Some(Thread {
        object: hex_after(details, "java/lang/Thread:").and_then(Address::new),
        frames: Vec::new(),
        facts: Some(ThreadFacts { name: Some(name.into()), state, threw_oom, ..ThreadFacts::default() }),
    })
}

/// `at java/io/File.read(File.java:213(Compiled Code))`, or with `(Native Method)`.
fn parse_frame(line: &str) -> Option<Frame> {
    let (call, place) = line.strip_prefix("at ")?.split_once('(')?;
    let (class, method) = call.rsplit_once('.')?;
    let place = place.split(['(', ')']).next()?;
    let (file, line) = place.split_once(':').unwrap_or((place, ""));
    Some(Frame {
        class_name: Some(source_name(class)),
        method: Some(method.into()),
        signature: None,
        file: Some(file.to_owned()).filter(|file| !file.contains(' ')),
        line: line.parse().ok(),
    })
}
