//! Looks for a text in strings and arrays, where they lie in the snapshot.

use memchr::memmem::Finder;

use super::{ByteOrder, Lookup, Object, Text};

/// An excerpt has up to so many characters or bytes on each side of the text.
const MARGIN: usize = 40;

/// A text in each encoding that a heap may have it in.
pub(crate) struct Needle {
    utf8: Finder<'static>,
    /// `None` if the text has other characters.
    latin1: Option<Finder<'static>>,
    little_endian: Finder<'static>,
    big_endian: Finder<'static>,
}

/// Where a needle was found.
pub(crate) struct Occurrence<'a> {
    /// In UTF-16 units for text, and in bytes for a `byte[]`.
    pub position: usize,
    surroundings: Surroundings<'a>,
}

enum Surroundings<'a> {
    Text(Text<'a>),
    Utf8(&'a [u8]),
}

impl Needle {
    pub fn new(text: &str) -> Self {
        let finder = |bytes: Vec<u8>| Finder::new(&bytes).into_owned();
        Self {
            utf8: finder(text.into()),
            latin1: text.chars().map(|letter| u8::try_from(letter).ok()).collect::<Option<_>>().map(finder),
            little_endian: finder(text.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            big_endian: finder(text.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        }
    }

    /// Searches an object's stored text, or else its bytes.
    pub fn find<'a>(&self, lookup: Lookup<'a>, object: &Object<'a>) -> Option<Occurrence<'a>> {
        match lookup.stored_text(object) {
            Some(text) => self.in_text(text),
            None => self.in_bytes(lookup.bytes(object)?),
        }
    }

    fn in_text<'a>(&self, text: Text<'a>) -> Option<Occurrence<'a>> {
        let (position, length) = match text {
            Text::Latin1(bytes) => {
                let finder = self.latin1.as_ref()?;
                (finder.find(bytes)?, finder.needle().len())
            }
            Text::Utf16(bytes, order) => {
                let finder = if order == ByteOrder::Big { &self.big_endian } else { &self.little_endian };
                (find_aligned(finder, bytes)? / 2, finder.needle().len() / 2)
            }
        };
        let start = position.saturating_sub(MARGIN);
        let surroundings = text.slice(start, text.length().min(position + length + MARGIN) - start)?;
        Some(Occurrence { position, surroundings: Surroundings::Text(surroundings) })
    }

    fn in_bytes<'a>(&self, bytes: &'a [u8]) -> Option<Occurrence<'a>> {
        if let Some(position) = self.utf8.find(bytes) {
            let end = bytes.len().min(position + self.utf8.needle().len() + MARGIN);
            let surroundings = Surroundings::Utf8(&bytes[position.saturating_sub(MARGIN)..end]);
            return Some(Occurrence { position, surroundings });
        }
        let latin1 = (!self.utf8.needle().is_ascii()).then(|| self.in_text(Text::Latin1(bytes)));
        latin1.flatten().or_else(|| self.in_utf16_bytes(bytes))
    }

    /// In a buffer, text can start at an odd byte. But there it may be text of the other byte order, so that comes last.
    fn in_utf16_bytes<'a>(&self, bytes: &'a [u8]) -> Option<Occurrence<'a>> {
        self.little_endian.find(bytes).or_else(|| self.big_endian.find(bytes))?;
        let mut ways = [0, 1].into_iter().flat_map(|skipped| [(skipped, ByteOrder::Little), (skipped, ByteOrder::Big)]);
        ways.find_map(|(skipped, order)| {
            let found = self.in_text(Text::Utf16(bytes.get(skipped..)?, order))?;
            Some(Occurrence { position: skipped + 2 * found.position, ..found })
        })
    }
}

/// The first occurrence that does not start in the middle of a unit.
fn find_aligned(finder: &Finder, bytes: &[u8]) -> Option<usize> {
    let mut start = 0;
    loop {
        start += finder.find(bytes.get(start..)?)?;
        if start % 2 == 0 {
            return Some(start);
        }
        start += 1;
    }
}

impl Occurrence<'_> {
    /// The text with what is around it.
    pub fn excerpt(&self) -> String {
        match self.surroundings {
            Surroundings::Text(text) => text.to_string(),
            Surroundings::Utf8(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        }
    }
}
