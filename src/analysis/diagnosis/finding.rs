//! One cause of memory that is not freed.

use crate::analysis::case::Size;
use crate::heap::Address;

const MAX_SUMMARY: usize = 400;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Verdict {
    Leak,
    Suspect,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum Kind {
    Collection,
    Listener,
    Queue,
    ThreadLocal,
    ClassLoader,
    Threads,
    Native,
    Finalizer,
    Stack,
    Chain,
    Buffer,
    InnerClass,
    Object,
}

#[derive(Clone, Debug)]
pub(crate) struct Evidence {
    pub fact: String,
    /// SQL that shows it.
    pub query: String,
}

#[derive(Clone, Debug)]
pub(crate) struct Finding {
    pub verdict: Verdict,
    pub kind: Kind,
    pub culprit: String,
    pub summary: String,
    /// What the fix would free.
    pub size: Size,
    /// The class and the number of the objects, where they are not the entries of a structure.
    pub entries: Option<(String, u64)>,
    pub holders: Vec<String>,
    pub evidence: Vec<Evidence>,
    pub address: Option<Address>,
    /// One for each holder, where there is one.
    pub paths: Vec<String>,
    pub fix: String,
}

impl Kind {
    pub(super) fn usual_fix(self) -> &'static str {
        match self {
            Self::Collection => "Remove each entry when it is done with, or give the collection a bound.",
            Self::Listener => "Unregister each listener from every holder when its owner is done with.",
            Self::Queue => "Give the queue a capacity, and find out why its consumers do not keep up.",
            Self::ThreadLocal => "Call ThreadLocal.remove in a finally block when the task ends.",
            Self::ClassLoader => "When a loader's work ends, undo what its code registered, and stop its threads.",
            Self::Threads => "Share one pool or timer, or shut each down when its owner is closed.",
            Self::Native => "Drop or release each buffer when it is done with, or give their holder a bound.",
            Self::Finalizer => "Close the objects explicitly, and keep finalize from blocking, or remove it.",
            Self::Stack => "Work through the data in parts, or clear the variable as the loop goes on.",
            Self::Chain => "Cut the chain after the links that are needed.",
            Self::Buffer => "Flush and reset the buffer, or write to a stream.",
            Self::InnerClass => "Make the class static, and give it only the values that it needs.",
            Self::Object => "Clear the reference when the object's life ends, or hold it weakly.",
        }
    }
}

impl Evidence {
    pub(super) fn new(fact: impl Into<String>, query: impl Into<String>) -> Self {
        Self { fact: fact.into(), query: query.into() }
    }
}

/// Text for SQL, between single quotes.
pub(super) fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

/// A name for SQL, between double quotes.
pub(super) fn quoted(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

/// One row for each culprit. The findings must be in order, and none inside another.
pub(super) fn merged(findings: Vec<Finding>) -> Vec<Finding> {
    let mut kept: Vec<Finding> = Vec::new();
    for mut finding in findings {
        if let Some((cut, _)) = finding.summary.char_indices().nth(MAX_SUMMARY - 1) {
            finding.summary.replace_range(cut.., "…");
        }
        match kept.iter_mut().find(|first| first.culprit == finding.culprit) {
            Some(first) if first.verdict == finding.verdict && first.kind == finding.kind => {
                first.size = first.size + finding.size;
                first.evidence.extend(finding.evidence);
            }
            Some(_) => {}
            None => kept.push(finding),
        }
    }
    kept.sort_by_key(|finding| (finding.verdict, std::cmp::Reverse(finding.size.total())));
    kept
}
