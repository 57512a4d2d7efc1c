//! The object reader: an object and what it refers to, as JSON.

mod json;
mod members;

use foldhash::HashSet;
use json::Json;
use members::{Member, Members};

use super::describe::TextForm;
use super::{Address, Lookup, Object, Shape, Text};

/// So many bytes of a string are written even where the size limit is near.
const MIN_TEXT_LENGTH: usize = 64;

/// How much of an object [`Snapshot::read_object`](crate::Snapshot::read_object) reads. Each cut is marked by `$cut`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ReadLimits {
    /// Levels of objects, arrays and collections; 8 by default. Strings, boxes and enums take none.
    pub depth: usize,
    /// Nothing more is read once the JSON has this many bytes; 16 MiB by default.
    pub bytes: usize,
}

impl Default for ReadLimits {
    fn default() -> Self {
        Self { depth: 8, bytes: 16 << 20 }
    }
}

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
enum Cut {
    Depth,
    Size,
    Unreadable,
}

/// A JSON array or object that has begun.
struct Open<'a> {
    members: Members<'a>,
    depth: usize,
}

struct Reader<'a> {
    lookup: Lookup<'a>,
    limits: ReadLimits,
    json: Json,
    written: HashSet<Address>,
    /// In place of recursion, since chains can be millions deep.
    open: Vec<Open<'a>>,
}

impl Lookup<'_> {
    pub fn read_object(&self, address: Address, limits: ReadLimits) -> String {
        let mut reader =
            Reader { lookup: *self, limits, json: Json::default(), written: HashSet::default(), open: Vec::new() };
        reader.reference(address, 0);
        while reader.step().is_some() {}
        reader.json.0
    }
}

impl<'a> Reader<'a> {
    fn room(&self) -> usize {
        self.limits.bytes.saturating_sub(self.json.0.len())
    }

    /// Writes the next member of what is open, or closes it.
    fn step(&mut self) -> Option<()> {
        let room = self.room();
        let Open { members, depth } = self.open.last_mut()?;
        let (depth, is_damaged) = (*depth, members.is_damaged);
        match members.all.next() {
            None => self.close(is_damaged.then_some(Cut::Unreadable)),
            Some(_) if room == 0 => self.close(Some(Cut::Size)),
            Some(member) => self.member(member, depth),
        }
        Some(())
    }

    fn member(&mut self, member: Member<'a>, depth: usize) {
        let value = match member {
            Member::Element(value) => {
                self.json.separate();
                value
            }
            Member::Field(name, value) => {
                self.json.key(&name);
                value
            }
            Member::Property(key, value) => {
                let room = self.room();
                let is_whole = self.json.attempt(|json| {
                    json.separate();
                    json.utf16(key.units(), room)
                });
                if !is_whole {
                    return self.close(Some(Cut::Size));
                }
                self.json.raw(":");
                value
            }
            Member::Entry(entry) => {
                self.json.separate();
                return self.begin(Members::of_entry(entry), depth);
            }
        };
        match value.address() {
            Some(address) => self.reference(address, depth),
            None => self.json.primitive(value),
        }
    }

    fn begin(&mut self, members: Members<'a>, depth: usize) {
        self.json.raw(if members.are_named { "{" } else { "[" });
        self.open.push(Open { members, depth });
    }

    fn close(&mut self, cut: Option<Cut>) {
        let Some(closed) = self.open.pop() else { return };
        match (closed.members.are_named, cut) {
            (true, None) => self.json.raw("}"),
            (false, None) => self.json.raw("]"),
            (true, Some(cut)) => self.end_with(cut),
            (false, Some(cut)) => {
                self.json.separate();
                self.json.raw("{");
                self.end_with(cut);
                self.json.raw("]");
            }
        }
    }

    fn end_with(&mut self, cut: Cut) {
        self.json.member("$cut", cut.into());
        self.json.raw("}");
    }

    fn reference(&mut self, address: Address, depth: usize) {
        let lookup = self.lookup;
        let Some(object) = lookup.object(address) else { return self.mention("$missing", address) };
        if let Some(value) = lookup.heap().boxed(&object) {
            self.json.primitive(value);
        } else if let Some(text) = self.plain_text(&object) {
            self.text(&object, text);
        } else if self.written.contains(&address) {
            self.mention("$ref", address);
        } else if depth >= self.limits.depth {
            self.heading(&object);
            self.end_with(Cut::Depth);
        } else {
            self.written.insert(address);
            self.expand(&object, depth + 1);
        }
    }

    fn plain_text(&self, object: &Object<'a>) -> Option<Text<'a>> {
        let is_plain = matches!(self.lookup.heap().text_form(object.class), TextForm::String | TextForm::Enum(_));
        is_plain.then(|| self.lookup.stored_text(object))?
    }

    fn text(&mut self, object: &Object<'a>, text: Text) {
        let room = self.room().max(MIN_TEXT_LENGTH);
        if self.json.attempt(|json| text.length() <= room && json.utf16(text.units(), room)) {
            return;
        }
        self.identify(object);
        self.json.key("$text");
        self.json.utf16(text.units(), room);
        self.end_with(Cut::Size);
    }

    fn mention(&mut self, marker: &str, address: Address) {
        self.json.raw("{");
        self.json.address(marker, address);
        self.json.raw("}");
    }

    fn identify(&mut self, object: &Object) {
        self.json.raw("{");
        self.json.member("$class", &self.lookup.heap().class(object.class).name);
        self.json.address("$address", object.address);
    }

    /// Begins a JSON object with what the object is, and with its text if there is room for it.
    fn heading(&mut self, object: &Object<'a>) {
        self.identify(object);
        let (text, room) = (object.length().is_none().then(|| self.lookup.text(object)).flatten(), self.room());
        if let Some(text) = text.filter(|text| text.len() <= room) {
            self.json.attempt(|json| {
                json.key("$text");
                json.utf16(text.encode_utf16(), room)
            });
        }
    }

    fn expand(&mut self, object: &Object<'a>, depth: usize) {
        let lookup = self.lookup;
        if let Shape::Array { length } = object.shape {
            self.begin(Members::of_array(lookup, object, length), depth);
        } else if let Some(collection) = lookup.collection(object) {
            // A member takes two bytes or more, so the size limit cuts before these run out.
            self.begin(Members::of_collection(lookup, collection, self.room() / 2 + 2), depth);
        } else {
            self.heading(object);
            self.open.push(Open { members: Members::of_fields(lookup, object), depth });
        }
    }
}
