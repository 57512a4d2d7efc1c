//! What a user can set to get a snapshot read. Each client words it, since only the client knows its own options.

use serde::{Deserialize, Serialize};
use strum::VariantArray;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, VariantArray)]
pub(crate) enum Remedy {
    RaiseUnpackedLimit,
    /// An archive holds several snapshots. A numbered list of them follows the words.
    ChooseFromArchive,
    /// A file holds several dumps, and the first was read.
    ChooseDump,
    LocateJvm,
    /// The JVM's library that was found is not the one that the core needs.
    MatchJvm,
}

/// A client's words for the remedies. They are data, so that they can travel to the executors of a cluster.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Wording(Vec<(Remedy, String)>);

impl Wording {
    pub fn new(words: impl Fn(Remedy) -> &'static str) -> Self {
        Self(Remedy::VARIANTS.iter().map(|&remedy| (remedy, words(remedy).into())).collect())
    }

    pub(super) fn of(&self, remedy: Remedy) -> &str {
        self.0.iter().find(|(known, _)| *known == remedy).map_or(remedy.in_plain_words(), |(_, words)| words)
    }
}

impl Remedy {
    /// The words for a client that has none of its own.
    fn in_plain_words(self) -> &'static str {
        match self {
            Self::RaiseUnpackedLimit => "if that is right, raise the limit on the unpacked size",
            Self::ChooseFromArchive => "choose one by its number",
            Self::ChooseDump => "choose another by its number",
            Self::LocateJvm => "name the home of the same JDK, or the root of a copy of the process's files",
            Self::MatchJvm => "name the home of the very same JDK, or the root of a copy of the process's files",
        }
    }
}
