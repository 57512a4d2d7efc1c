//! How a class of collection stores its content, as a TOML file says it.

use serde::Deserialize;

use super::letter_case::in_lower_case;
use super::path::{Constant, Path};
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
    /// The object that marks a free place.
    pub absent: Option<Constant>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Part {
    #[serde(alias = "element")]
    Key,
    Value,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "lowercase", deny_unknown_fields)]
pub(super) enum Storage {
    Empty,
    /// For a map, keys and values in turn.
    Fields(Vec<Path>),
    Array(Array),
    Bits {
        at: Path,
        universe: Path,
    },
    Chain(Chain),
    Buckets(Buckets),
    Tree(Tree),
    Wrapper(Wrapper),
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Array {
    pub at: Path,
    pub start: Option<Path>,
    pub end: Option<Path>,
    pub count: Option<Path>,
    /// Keys and values take turns.
    #[serde(default)]
    pub pairs: bool,
    /// Where this field is set, the value of each pair comes first. With it, a list or set can show the keys alone.
    pub swapped_if: Option<Path>,
    /// A second array, with the value of each key at the same index.
    pub values: Option<Path>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Chain {
    pub first: Path,
    pub next: Path,
    /// The node at which a ring closes.
    pub stop: Option<Path>,
    /// Leads back to the true start, where `first` may lag behind it.
    pub rewind: Option<Path>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Buckets {
    /// An array of objects that each have a `table`.
    pub segments: Option<Path>,
    pub table: Path,
    pub next: Path,
    /// Leads from a bucket's head to its chain, in a head that has this field.
    pub bin: Option<Path>,
    /// Leads from a bucket's head to the doubled table that it moved to, in a head that has this field.
    pub forward: Option<Path>,
    /// A node that is kept outside the table, and comes first.
    pub extra: Option<Path>,
    #[serde(default)]
    pub reversed: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Tree {
    pub root: Path,
    pub left: Path,
    pub right: Path,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wrapper {
    pub inner: Path,
    /// The side of an inner map that a list, set or queue shows; its keys if left out.
    pub view: Option<Part>,
    /// A second collection, with the value of each key at the same index.
    pub values: Option<Path>,
    pub start: Option<Path>,
    pub count: Option<Path>,
    #[serde(default)]
    pub reversed: bool,
    /// A boolean field that says so for each instance.
    pub reversed_if: Option<Path>,
    /// The keys of the inner map are the values of this one.
    #[serde(default)]
    pub swapped: bool,
    /// An instance is a known collection only if these fields are set, as in a range without bounds.
    #[serde(default)]
    pub if_set: Vec<Path>,
    /// The same, for fields that must be null, false or 0.
    #[serde(default)]
    pub if_unset: Vec<Path>,
}

impl Descriptions {
    pub fn parse(text: &str) -> Result<Self, DescriptionError> {
        let parsed: Self =
            toml::from_str(&in_lower_case(text)).map_err(|cause| DescriptionError::in_toml(cause, text))?;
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
                (vec![&array.at], vec![&array.start, &array.end, &array.count, &array.values, &array.swapped_if])
            }
            Storage::Bits { at, universe } => (vec![at, universe], vec![]),
            Storage::Chain(chain) => (vec![&chain.first], vec![&chain.stop]),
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
        self.skip_null.is_none() && self.absent.is_none() && self.only_if.is_none() && self.key.is_none()
    }
}
