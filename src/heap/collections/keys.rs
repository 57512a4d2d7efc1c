//! Finds a map's value by its key.

use std::borrow::Cow;
use std::collections::VecDeque;
use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use parking_lot::Mutex;

use super::Collection;
use crate::heap::{Address, Lookup, Object, Value};

/// A query may ask one large map once for each of its rows, so the indexes of a few are kept.
const KEPT_INDEXES: usize = 16;
const MIN_KEPT_KEYS: usize = 2048;

/// What makes two keys the same.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Key<'a> {
    Identity(Address),
    Text(Cow<'a, str>),
    Integer(i64),
    /// The bits of a number that is not whole.
    Fraction(u64),
    Boolean(bool),
}

/// The entries of a map and of its defaults, by their keys' identities and values.
pub(crate) struct KeyIndex {
    hasher: RandomState,
    /// Sorted by hash; for one hash, in the order of iteration.
    entries: Vec<Entry>,
}

struct Entry {
    hash: u64,
    key: Value,
    value: Value,
}

#[derive(Default)]
pub(in crate::heap) struct KeptIndexes(Mutex<VecDeque<(Address, Arc<KeyIndex>)>>);

impl Key<'_> {
    pub fn number(number: f64) -> Self {
        let is_whole = number.fract() == 0.0 && number.abs() < i64::MAX as f64;
        if is_whole { Self::Integer(number as i64) } else { Self::Fraction(number.to_bits()) }
    }
}

impl<'a> Lookup<'a> {
    /// The number or boolean in a box, or else the object's text.
    pub fn value_key(&self, object: &Object<'a>) -> Option<Key<'a>> {
        match self.heap().boxed(object) {
            None | Some(Value::Object(_)) => self.text(object).map(Key::Text),
            Some(primitive) => self.stored_key(primitive),
        }
    }

    /// The same for what a map stores as a key, which may be a primitive.
    fn stored_key(&self, key: Value) -> Option<Key<'a>> {
        match key {
            Value::Object(address) => self.value_key(&self.object(address?)?),
            Value::Char(unit) => Some(Key::Text(String::from_utf16_lossy(&[unit]).into())),
            Value::Boolean(value) => Some(Key::Boolean(value)),
            number => number.integer().map(Key::Integer).or(number.fraction().map(Key::number)),
        }
    }

    /// `None` unless the object is a known map.
    pub fn key_index(&self, map: &Object<'a>) -> Option<Arc<KeyIndex>> {
        let collection = self.collection(map).filter(Collection::is_map)?;
        let kept = || self.heap().key_indexes.0.lock();
        if let Some((_, index)) = kept().iter().find(|(address, _)| *address == map.address) {
            return Some(index.clone());
        }
        let index = Arc::new(KeyIndex::new(*self, collection));
        if index.entries.len() >= MIN_KEPT_KEYS {
            let mut kept = kept();
            kept.push_front((map.address, index.clone()));
            kept.truncate(KEPT_INDEXES);
        }
        Some(index)
    }
}

impl KeyIndex {
    fn new<'a>(lookup: Lookup<'a>, map: Collection<'a>) -> Self {
        let (hasher, mut entries) = (RandomState::default(), Vec::new());
        for [key, value] in map.with_defaults().flat_map(|map| map.contents().into_values()) {
            let forms = key.address().map(Key::Identity).into_iter().chain(lookup.stored_key(key));
            entries.extend(forms.map(|form| Entry { hash: hasher.hash_one(form), key, value }));
        }
        entries.sort_by_key(|entry| entry.hash);
        Self { hasher, entries }
    }

    /// The value of the first entry with this key.
    pub fn get<'a>(&self, lookup: Lookup<'a>, key: &Key<'a>) -> Option<Value> {
        let hash = self.hasher.hash_one(key);
        let candidates = &self.entries[self.entries.partition_point(|entry| entry.hash < hash)..];
        let has_key = |entry: &&Entry| match key {
            Key::Identity(address) => entry.key.address() == Some(*address),
            _ => lookup.stored_key(entry.key).as_ref() == Some(key),
        };
        Some(candidates.iter().take_while(|entry| entry.hash == hash).find(has_key)?.value)
    }
}
