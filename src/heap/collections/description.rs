//! How a class of collection stores its content, as a TOML file says it.

use serde::Deserialize;

use super::letter_case::in_lower_case;
use super::path::{Constant, Constants, Path};
use super::shapes::Storage;
use crate::quotes;

/// The content of one or more files. Of two descriptions that fit a class, the earlier counts.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Descriptions {
    #[serde(default, rename = "collection")]
    pub(super) all: Vec<Description>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum DescriptionError {
    #[error(transparent)]
    Toml(toml::de::Error),
    #[error("{cause}hint: the line has a curly quote {quote}: {}", quotes::ADVICE)]
    CurlyQuote { cause: Box<toml::de::Error>, quote: String },
    #[error("the description of {class} {complaint}")]
    Inconsistent { class: String, complaint: &'static str },
}

impl DescriptionError {
    fn in_toml(cause: toml::de::Error, text: &str) -> Self {
        let before = cause.span().and_then(|span| text.get(..span.start));
        let line = before.and_then(|before| text.lines().nth(before.matches('\n').count()));
        match line.and_then(quotes::find_curly) {
            Some((_, quote)) => Self::CurlyQuote { cause: cause.into(), quote: quote.into() },
            None => Self::Toml(cause),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub(crate) enum CollectionKind {
    List,
    Set,
    Map,
    Queue,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    pub classes: Vec<String>,
    /// A wrapper may leave it to what it wraps.
    pub kind: Option<CollectionKind>,
    pub shape: Storage,
    pub size: Option<Path>,
    /// An array whose length is the capacity, where the shape has none.
    pub capacity: Option<Path>,
    /// Another map, for the keys that this one lacks.
    pub defaults: Option<Path>,
    /// This and the next two start at a node.
    #[serde(alias = "element")]
    pub key: Option<Path>,
    pub value: Option<Path>,
    pub only_if: Option<Path>,
    pub skip_null: Option<Part>,
    /// The object that is stored in place of null.
    pub null: Option<Constant>,
    /// The objects that mark a free place.
    #[serde(default)]
    pub absent: Constants,
    #[serde(default)]
    pub unwrap: Vec<Unwrap>,
}

/// A key or value of one of these classes stands for what the path leads to.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Unwrap {
    pub of: Vec<String>,
    pub at: Path,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Part {
    #[serde(alias = "element")]
    Key,
    Value,
}

/// Keys, and the keywords among the values, may be in any case.
pub(crate) fn parse_toml<T: serde::de::DeserializeOwned>(text: &str) -> Result<T, DescriptionError> {
    toml::from_str(&in_lower_case(text)).map_err(|cause| DescriptionError::in_toml(cause, text))
}

impl Descriptions {
    pub fn parse(text: &str) -> Result<Self, DescriptionError> {
        let parsed: Self = parse_toml(text)?;
        for description in &parsed.all {
            if let Some(complaint) = description.complaint() {
                let class = description.classes.first().map_or("a collection", String::as_str).into();
                return Err(DescriptionError::Inconsistent { class, complaint });
            }
        }
        Ok(parsed)
    }

    pub fn append(&mut self, later: Self) {
        self.all.extend(later.all);
    }
}

impl Description {
    fn complaint(&self) -> Option<&'static str> {
        let is_map = self.kind == Some(CollectionKind::Map);
        let has_values = self.value.is_some()
            || match &self.shape {
                Storage::Array(array) => {
                    array.values.is_some() || (array.pairs && (is_map || array.swapped_if.is_none()))
                }
                Storage::Wrapper(wrapper) => wrapper.values.is_some(),
                Storage::Trie(_) => is_map,
                _ => false,
            };
        Some(match &self.shape {
            _ if self.classes.is_empty() => "names no class",
            _ if has_values && !is_map => "has values, so it needs kind = \"map\"",
            _ if self.value.is_some() && self.key.is_none() => "has a value, so it needs a key",
            Storage::Wrapper(wrapper) if wrapper.swapped && !is_map => "is swapped, so it needs kind = \"map\"",
            Storage::Wrapper(_) => return None,
            Storage::Array(array) if array.swapped_if.is_some() && !array.pairs => "has swapped_if, so it needs pairs",
            _ if self.kind.is_none() => "needs a kind: list, set, map or queue",
            Storage::Fields(fields) if is_map && fields.len() % 2 == 1 => "needs a value field for each key field",
            Storage::Empty | Storage::Fields(_) => return None,
            Storage::Trie(_) if self.key.is_some() => "is a trie, so its branches must name the keys",
            Storage::Array(array) if array.end.is_some() && array.count.is_some() => "has both an end and a count",
            _ if is_map && !has_values => "is a map, so it needs a key and a value",
            Storage::Chain(_) | Storage::Buckets(_) | Storage::Tree(_) if self.key.is_none() => "needs an element",
            _ => return None,
        })
    }

    /// The paths that start at the collection itself.
    pub fn own_paths(&self) -> impl Iterator<Item = &Path> {
        let (needed, optional): (Vec<&Path>, Vec<&Option<Path>>) = match &self.shape {
            Storage::Empty => (vec![], vec![]),
            Storage::Fields(fields) => (fields.iter().collect(), vec![]),
            Storage::Array(array) => {
                let links = array.links.iter().flat_map(|links| [&links.first, &links.next, &links.count]);
                let needed = [&array.at].into_iter().chain(array.states.iter().map(|states| &states.at)).chain(links);
                let range = [&array.start, &array.end, &array.count];
                (needed.collect(), [range, [&array.values, &array.swapped_if, &array.zero_key_if]].concat())
            }
            Storage::Counters(counters) => (vec![&counters.at, &counters.start, &counters.end], vec![]),
            Storage::Trie(branches) => {
                (branches.iter().filter(|branch| branch.of.is_empty()).flat_map(|branch| &branch.at).collect(), vec![])
            }
            Storage::Bits { at, universe } => (vec![at, universe], vec![]),
            Storage::Chain(chain) => match &chain.first {
                Some(first) => (vec![first], vec![&chain.stop]),
                None => (vec![&chain.next], vec![&chain.stop]),
            },
            Storage::Buckets(buckets) => {
                (vec![buckets.segments.as_ref().unwrap_or(&buckets.table)], vec![&buckets.extra])
            }
            Storage::Tree(tree) => (vec![&tree.root], vec![]),
            Storage::Wrapper(wrapper) => {
                let needed = [&wrapper.inner].into_iter().chain(&wrapper.if_set).chain(&wrapper.if_unset).collect();
                (needed, vec![&wrapper.values, &wrapper.start, &wrapper.count, &wrapper.reversed_if])
            }
        };
        needed.into_iter().chain(optional.into_iter().chain([&self.size, &self.capacity, &self.defaults]).flatten())
    }

    /// Whether every place that the shape gives holds an item.
    pub fn is_dense(&self) -> bool {
        let has_free_places = matches!(&self.shape, Storage::Array(array)
            if array.zero_key_if.is_some() || array.states.is_some() || array.links.is_some());
        let skips = self.skip_null.is_some() || !self.absent.0.is_empty() || self.only_if.is_some();
        !has_free_places && !skips && self.key.is_none()
    }

    /// Whether the parts of an instance are instances too, as the tail of a Scala list is.
    pub fn is_recursive(&self) -> bool {
        match &self.shape {
            Storage::Chain(chain) => chain.first.is_none(),
            Storage::Trie(branches) => branches.iter().all(|branch| !branch.of.is_empty()),
            _ => false,
        }
    }
}
