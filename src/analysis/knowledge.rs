//! What is known of libraries, as the files in `knowledge/` and a user's own say it.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::heap::{DescriptionError, Path, parse_toml};

static BUILT_IN: LazyLock<[Knowledge; 2]> = LazyLock::new(|| {
    [include_str!("../../knowledge/jdk.toml"), include_str!("../../knowledge/libraries.toml")]
        .map(|text| Knowledge::parse(text).expect("tests parse the built-in knowledge"))
});

/// The content of one or more files. Of two entries that fit, the earlier counts.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Knowledge {
    /// The starts of the names of classes that are not the application's.
    pub(super) libraries: Vec<String>,
    /// The same, for classes that only carry memory for others.
    pub(super) containers: Vec<String>,
    /// The same, for those among the containers that hold memory in their own right. Subclasses count.
    pub(super) owners: Vec<String>,
    pub(super) names: Names,
    pub(super) finished: Vec<Finished>,
    pub(super) bound: Vec<Bound>,
    pub(super) holder: Vec<HolderRule>,
    pub(super) native: Vec<Allocation>,
    pub(super) pool: Vec<Pool>,
    pub(super) variable: Vec<Variable>,
}

/// The words that programs use by convention, in lower case.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Names {
    /// Flags and states of an object that is of no more use.
    pub finished: Vec<String>,
    /// The same, where a program may well keep the object as a record.
    pub done: Vec<String>,
    /// Flags that mean the same when they are false.
    pub alive: Vec<String>,
    /// Fields and classes of what is kept only while it is in use. Here and below, a word may be part of a name.
    pub in_progress: Vec<String>,
    /// Fields that keep on purpose what has ended.
    pub records: Vec<String>,
    /// Classes whose state is that of a business matter, which is still data when it is closed.
    pub documents: Vec<String>,
    pub listeners: Vec<String>,
    /// Fields and classes of what waits to be worked on.
    pub messages: Vec<String>,
    pub resources: Vec<String>,
    pub pools: Vec<String>,
    pub bounds: Vec<String>,
    pub not_bounds: Vec<String>,
    /// The whole names of fields that say how much of an array is in use.
    pub counts: Vec<String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Finished {
    pub classes: Vec<String>,
    pub field: Path,
    pub is: Vec<State>,
    pub word: String,
    /// One such object is a leak, whatever holds it.
    #[serde(default)]
    pub alone: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub(super) enum State {
    Flag(bool),
    Number(i64),
    /// An enum constant, or else `set` or `null`.
    Name(String),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Bound {
    pub classes: Vec<String>,
    /// Without one, the class cannot grow.
    pub field: Option<Path>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct HolderRule {
    pub fields: Vec<String>,
    pub role: HolderRole,
    /// Fewer are no evidence.
    pub entries: Option<u64>,
    pub why: Option<String>,
    pub fix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum HolderRole {
    Leak,
    Listeners,
    /// Tasks that wait for a thread.
    Backlog,
    /// Data that is kept by design. It is a suspect only where nothing else is found.
    Store,
    Ignore,
}

/// Memory outside the heap, whose size an object records.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Allocation {
    pub classes: Vec<String>,
    pub bytes: Path,
    /// The object that keeps the memory, if it is another.
    pub owner: Option<Path>,
    /// The direct buffer that the memory is a part of.
    pub from: Option<Path>,
}

/// A chunk of memory that is lent out in parts.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Pool {
    pub classes: Vec<String>,
    pub size: Path,
    pub free: Path,
    pub memory: Path,
    pub leases: Vec<Lease>,
    pub fix: String,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Lease {
    pub classes: Vec<String>,
    pub bytes: Path,
    pub chunk: Path,
}

/// An object that another language has where Java has a static field.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Variable {
    pub classes: Vec<String>,
    /// The field that has its value.
    pub field: String,
    pub scope: Path,
    pub name: Path,
}

impl Knowledge {
    pub fn parse(text: &str) -> Result<Self, DescriptionError> {
        parse_toml(text)
    }

    pub fn append(&mut self, later: Self) {
        macro_rules! extend {
            ($own:expr, $later:expr, $($list:ident),*) => { $($own.$list.extend($later.$list);)* };
        }
        extend!(self, later, libraries, containers, owners, finished, bound, holder, native, pool, variable);
        extend!(
            self.names,
            later.names,
            finished,
            done,
            alive,
            in_progress,
            records,
            documents,
            listeners,
            resources,
            pools
        );
        extend!(self.names, later.names, messages, bounds, not_bounds, counts);
    }

    pub(super) fn with_built_in(&self) -> Self {
        let mut all = self.clone();
        BUILT_IN.iter().for_each(|file| all.append(file.clone()));
        all
    }
}

/// Whether one of the words is part of the name, in any case.
pub(super) fn mentions(name: &str, words: &[String]) -> bool {
    let name = name.replace('_', "").to_lowercase();
    words.iter().any(|word| name.contains(word.as_str()))
}
