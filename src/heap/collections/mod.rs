//! Lists, sets, maps and queues, decoded from their fields as the files in `collections/` describe them.

mod arrays;
mod catalog;
mod contents;
mod description;
mod keys;
mod letter_case;
mod names;
mod path;
mod shapes;
mod tails;
mod trie;
mod visited;
mod walk;

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use catalog::Binding;
pub(super) use catalog::Catalog;
pub(crate) use contents::{Contents, Item};
pub(crate) use description::{CollectionKind, DescriptionError, Descriptions, parse_toml};
pub(super) use keys::KeptIndexes;
pub(crate) use keys::Key;
pub(super) use names::is_shaded_copy;
pub(crate) use path::Path;
use shapes::{Array, Storage, Wrapper};

use super::{Address, ClassSet, Heap, Lookup, Object, Value, ValueType};

/// An object that is made of more wrappers than this is no known collection. This bounds all recursion here.
const MAX_WRAPPERS: u32 = 64;

/// An object that is known to be a collection.
pub(crate) struct Collection<'a> {
    lookup: Lookup<'a>,
    object: Object<'a>,
    binding: &'a Binding,
    kind: CollectionKind,
    /// What a wrapper wraps, then its second collection if it has one.
    wrapped: Vec<Collection<'a>>,
}

impl Heap {
    /// Puts a user's descriptions before the built-in ones. It has no effect once a collection has been read.
    pub fn add_collections(&self, added: Descriptions) {
        self.added_collections.get_or_init(|| added);
    }

    #[inline]
    fn catalog(&self) -> &Catalog {
        let added = || self.added_collections.get_or_init(Descriptions::default);
        let catalog = self.collections.get_or_init(|| Catalog::new(self, added()));
        if !catalog.misfits.is_empty() && !self.knows_misfits.load(Relaxed) {
            catalog.misfits.iter().for_each(|misfit| self.monitor().warn(misfit));
            self.knows_misfits.store(true, Relaxed);
        }
        catalog
    }

    /// The classes whose instances can be collections of a wanted kind. Those whose parts are instances too are left
    /// out, since a listing would have each element many times.
    pub fn collection_classes(&self, wanted: impl Fn(CollectionKind) -> bool) -> ClassSet {
        let fits =
            |binding: &Binding| binding.description.kind.is_none_or(&wanted) && !binding.description.is_recursive();
        self.classes().map(|(id, _)| id).filter(|&id| self.catalog().binding(id).is_some_and(fits)).collect()
    }
}

impl<'a> Lookup<'a> {
    /// `None` for an array, an unknown collection, a wrapper of one, and any other object.
    pub fn collection(&self, object: &Object<'a>) -> Option<Collection<'a>> {
        Collection::open(*self, *object, &mut { MAX_WRAPPERS })
    }

    /// The number of elements in an array or a known collection.
    pub fn size(&self, object: &Object<'a>) -> Option<u64> {
        object.length().map(u64::from).or_else(|| self.collection(object)?.size())
    }
}

impl<'a> Collection<'a> {
    fn open(lookup: Lookup<'a>, object: Object<'a>, wrappers_left: &mut u32) -> Option<Self> {
        let binding = lookup.heap().catalog().binding(object.class)?;
        let kind = binding.description.kind;
        let mut opened =
            Self { lookup, object, binding, kind: kind.unwrap_or(CollectionKind::List), wrapped: Vec::new() };
        let Storage::Wrapper(wrapper) = &binding.description.shape else { return Some(opened) };
        *wrappers_left = wrappers_left.checked_sub(1)?;
        let all_are = |paths: &[Path], wanted| paths.iter().all(|path| opened.is_set(path) == Some(wanted));
        (all_are(&wrapper.if_set, true) && all_are(&wrapper.if_unset, false)).then_some(())?;
        for path in [&wrapper.inner].into_iter().chain(&wrapper.values) {
            opened.wrapped.push(Self::open(lookup, opened.follow(path)??, wrappers_left)?);
        }
        let inner = opened.wrapped[0].kind;
        opened.kind = kind.unwrap_or(inner);
        let has_values =
            inner == CollectionKind::Map || wrapper.values.is_some() || binding.description.value.is_some();
        (has_values || !opened.is_map()).then_some(opened)
    }

    pub fn kind(&self) -> CollectionKind {
        self.kind
    }

    pub fn is_map(&self) -> bool {
        self.kind == CollectionKind::Map
    }

    /// Whether its parts are collections of the same class, which keeps it out of `collection_classes`.
    pub fn is_recursive(&self) -> bool {
        self.binding.description.is_recursive()
    }

    /// Whether it stores its elements, keys or values as primitives.
    pub fn has_primitives(&self) -> bool {
        let Storage::Array(shape) = &self.binding.description.shape else {
            return self.wrapped.iter().any(Self::has_primitives);
        };
        let mut arrays = [&shape.at].into_iter().chain(&shape.values).filter_map(|path| self.follow(path)?);
        arrays.any(|array| self.lookup.heap().class(array.class).element != Some(ValueType::Object))
    }

    /// The collection that holds the content, if this one is a wrapper or a view.
    pub fn wraps(&self) -> Option<Address> {
        Some(self.wrapped.first()?.object.address)
    }

    /// `None` if it takes a count, and the collection is damaged.
    pub fn size(&self) -> Option<u64> {
        let description = &self.binding.description;
        match (&description.size, &description.shape) {
            (Some(path), _) | (_, Storage::Wrapper(Wrapper { count: Some(path), .. })) => self.number(path),
            (_, Storage::Wrapper(Wrapper { start: None, .. })) if description.is_dense() => self.wrapped[0].size(),
            (_, Storage::Array(shape)) if description.is_dense() => {
                self.follow(&shape.at)?.map_or(Some(0), |array| Some(self.places(shape, &array)?.count() as u64))
            }
            (_, Storage::Chain(shape))
                if self.is_recursive() && description.skip_null.is_none() && description.only_if.is_none() =>
            {
                self.lookup.heap().catalog().tails.length(self, shape)
            }
            _ => walk::count(self),
        }
    }

    /// The places in its array or hash table; `None` if it has neither.
    pub fn capacity(&self) -> Option<u64> {
        let length = |array: Option<Object>| array.map_or(Some(0), |array| array.length().map(u64::from));
        match (&self.binding.description.capacity, &self.binding.description.shape) {
            (Some(path), _) => length(self.follow(path)?),
            (_, Storage::Array(shape)) => Some(length(self.follow(&shape.at)?)? / if shape.pairs { 2 } else { 1 }),
            (_, Storage::Counters(shape)) if shape.jump.is_none() => {
                length(plain_array(self.lookup, self.follow(&shape.at)??))
            }
            (_, Storage::Buckets(shape)) => walk::tables(self, shape)?.into_iter().map(Some).map(length).sum(),
            (_, Storage::Wrapper(Wrapper { start: None, count: None, .. })) => self.wrapped[0].capacity(),
            _ => None,
        }
    }

    /// The bytes that one place of its capacity takes.
    pub fn place_size(&self) -> Option<u64> {
        let heap = self.lookup.heap();
        let width = |of| heap.info().layout.width(of);
        self.capacity()?;
        match &self.binding.description.shape {
            Storage::Array(shape) => {
                let (states, links) = (shape.states.iter().map(|it| &it.at), shape.links.iter().map(|it| &it.next));
                let paths = [&shape.at].into_iter().chain(&shape.values).chain(states).chain(links);
                let elements = paths.filter_map(|path| heap.class(self.follow(path)??.class).element);
                Some(elements.map(width).sum::<u64>() * if shape.pairs { 2 } else { 1 })
            }
            Storage::Wrapper(_) => self.wrapped[0].place_size(),
            _ => Some(width(ValueType::Object)),
        }
    }

    /// All elements or entries. If the collection is damaged, this warns.
    pub fn items(&self) -> Vec<Item> {
        self.contents().items
    }

    /// The same, with any primitives.
    pub fn contents(&self) -> Contents {
        self.contents_up_to(usize::MAX)
    }

    /// The same as `first`, but it warns of damage.
    pub fn contents_up_to(&self, limit: usize) -> Contents {
        let contents = self.first(limit);
        if contents.is_damaged {
            let class = &self.lookup.heap().class(self.object.class).name;
            let causes = "the snapshot lacks some of it, its links are broken, or its description does not fit";
            self.lookup.heap().monitor().warn(format!("a {class} is read in part: {causes}"));
        }
        contents
    }

    /// Up to `limit` elements or entries.
    pub fn first(&self, limit: usize) -> Contents {
        walk::contents(self, limit)
    }

    /// This map, then those that it falls back to for keys that it lacks, as a `Properties` does.
    pub fn with_defaults(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), Self::defaults).take(MAX_WRAPPERS as usize)
    }

    fn defaults(&self) -> Option<Self> {
        let path = self.binding.description.defaults.as_ref()?;
        self.lookup.collection(&self.follow(path)??).filter(Self::is_map)
    }

    fn read(&self, path: &Path) -> Option<Value> {
        path.read_as(self.lookup, &self.object, self.binding.class)
    }

    /// An integer, which may be in an `AtomicLong` or the like.
    fn number(&self, path: &Path) -> Option<u64> {
        let value = self.read(path)?;
        let inside = || self.lookup.heap().get(&self.lookup.object(value.address()?)?, "value")?.integer();
        value.integer().or_else(inside)?.try_into().ok()
    }

    /// Whether the field is other than null, false or 0.
    fn is_set(&self, path: &Path) -> Option<bool> {
        match self.read(path)? {
            Value::Object(address) => Some(address.is_some()),
            Value::Boolean(flag) => Some(flag),
            number => Some(number.integer()? != 0),
        }
    }

    fn reference(&self, path: &Path) -> Option<Option<Address>> {
        path::reference(self.read(path)?)
    }

    /// `Some(None)` for null.
    fn follow(&self, path: &Path) -> Option<Option<Object<'a>>> {
        self.reference(path)?.map_or(Some(None), |address| self.lookup.object(address).map(Some))
    }

    /// The indexes that are in use. They wrap around at the array's end.
    fn places(&self, shape: &Array, array: &Object) -> Option<std::iter::Chain<Range<u32>, Range<u32>>> {
        let length = u64::from(self.lookup.heap().readable_length(array)?) / if shape.pairs { 2 } else { 1 };
        let start = shape.start.as_ref().map_or(Some(0), |path| self.number(path)).filter(|&start| start <= length)?;
        let count = match (&shape.count, &shape.end) {
            (Some(count), _) => self.number(count)?,
            (_, Some(end)) => {
                let end = self.number(end).filter(|&end| end <= length)?;
                end.checked_sub(start).unwrap_or(length - start + end)
            }
            _ => length - start,
        };
        let end = start + count;
        (count <= length).then(|| (start as u32..end.min(length) as u32).chain(0..end.saturating_sub(length) as u32))
    }
}

/// The array itself, or the one in an `AtomicReferenceArray`.
fn plain_array<'a>(lookup: Lookup<'a>, array: Object<'a>) -> Option<Object<'a>> {
    if array.length().is_some() { Some(array) } else { lookup.follow(&array, "array") }
}
