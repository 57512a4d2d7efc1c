//! The javacore that OpenJ9 writes beside a heap dump: threads, stacks and class loaders.

use std::path::Path;

use foldhash::HashMap;

use crate::error::Result;
use crate::format::ReadOptions;
use crate::format::input::Content;
use crate::format::place::bare_name;
use crate::heap::{Address, Frame, FrameId, Thread, ThreadFacts, ThreadState, source_name};
use crate::index::{Cache, Identity};

pub(super) struct Javacore {
    pub identity: Identity,
    pub threads: Vec<Thread>,
    pub frames: Vec<Frame>,
    /// The loaders that define a class of each name.
    pub loaders: HashMap<String, Vec<Address>>,
}

/// A dump's javacore has its date, time and process id. Of several, the nearest in sequence ranks first.
fn rank(dump: &Path, other: &Path) -> Option<impl Ord + use<>> {
    let (dump, other) = (bare_name(dump), bare_name(other));
    let other: Vec<&str> = other.strip_prefix("javacore.")?.strip_suffix(".txt")?.split('.').collect();
    let dump: Vec<&str> = dump.split('.').skip(1).collect();
    let sequence = |parts: &[&str]| parts.get(3)?.parse::<u32>().ok();
    let distance = sequence(&other).zip(sequence(&dump)).map(|(own, dump)| (own.abs_diff(dump), own < dump));
    (dump.get(..3)? == other.get(..3)?).then_some(distance)
}

/// The word that follows `label`.
fn after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    text.rsplit_once(label)?.1.split(|character: char| !character.is_ascii_alphanumeric()).next()
}

fn hex_after(text: &str, label: &str) -> Option<u64> {
    u64::from_str_radix(after(text, label)?.strip_prefix("0x")?, 16).ok()
}

impl Javacore {
    pub fn beside(dump: &Content, options: &ReadOptions, cache: &Cache) -> Result<Option<Self>> {
        let Some(place) = dump.companions(rank).into_iter().next() else { return Ok(None) };
        let bytes = match place.read(options, cache) {
            Ok(content) => content.bytes,
            Err(error) if error.is_external() => return Err(error),
            Err(error) => {
                cache.monitor().warn(format!("cannot read {}: {error}", place.path().display()));
                return Ok(None);
            }
        };
        let mut javacore = Self {
            identity: Identity::of_content(&bytes),
            threads: Vec::new(),
            frames: Vec::new(),
            loaders: HashMap::default(),
        };
        javacore.read(&String::from_utf8_lossy(&bytes));
        Ok(Some(javacore))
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
                // Frames under another heading are not those of the last thread.
                _ if tag.starts_with("1XM") => (thread, is_current_section) = (None, tag == "1XMCURTHDINFO"),
                ("3XMTHREADINFO", _) => {
                    thread = parse_thread(rest, is_out_of_memory && is_current_section).map(|parsed| {
                        let id = ["J9VMThread:", "TID:"].iter().find_map(|label| hex_after(rest, label));
                        let next = self.threads.len();
                        let index = id.filter(|&id| id != 0).map_or(next, |id| *listed.entry(id).or_insert(next));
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
        threw_oom,
        monitor: None,
        facts: Some(ThreadFacts { name: Some(name.into()), state, ..ThreadFacts::default() }),
    })
}

/// `at java/io/File.read(File.java:213(Compiled Code))`, or with `(Native Method)` or `(Bytecode PC:31)`.
fn parse_frame(line: &str) -> Option<Frame> {
    let (call, place) = line.strip_prefix("at ")?.split_once('(')?;
    let (class, method) = call.rsplit_once('.')?;
    let place = place.split(['(', ')']).next()?;
    let (file, line) = place.split_once(':').unwrap_or((place, ""));
    let file = Some(file.to_owned()).filter(|file| !file.contains(' '));
    Some(Frame {
        class_name: Some(source_name(class)),
        method: Some(method.into()),
        signature: None,
        line: line.parse().ok().filter(|_| file.is_some()),
        file,
    })
}
