//! The objects that SQL treats as values: strings, boxes and enum constants.

use std::borrow::Cow;

use super::describe::TextForm;
use super::{ClassId, Lookup, Object, Text, Value};

#[derive(Clone, Copy, Debug)]
pub(crate) enum Plain<'a> {
    String(Text<'a>),
    /// An enum constant's name, and its class.
    Constant(Text<'a>, ClassId),
    /// The primitive in a box.
    Boxed(Value),
}

impl<'a> Lookup<'a> {
    /// Like `texts`, but a longer text may be cut to so many UTF-16 units.
    pub fn texts_up_to(self, objects: &[Option<Object<'a>>], units: usize) -> Vec<Option<Cow<'a, str>>> {
        if units == usize::MAX {
            return self.texts(objects);
        }
        let start = |object: &Object<'a>| match self.stored_text(object) {
            Some(text) => Some(text.slice(0, units.min(text.length()))?.to_str()),
            None => self.text(object),
        };
        objects.iter().map(|object| start(object.as_ref()?)).collect()
    }

    /// One result for each object: `None` for any other kind of object, and where the snapshot lacks the text.
    pub fn plain_values(self, objects: &[Option<Object<'a>>]) -> impl Iterator<Item = Option<Plain<'a>>> {
        let arrays = self.objects(objects.iter().map(|object| self.heap().string_array(object.as_ref()?)));
        objects.iter().zip(arrays).map(move |(object, array)| {
            let object = object.as_ref()?;
            if let Some(array) = array {
                return self.heap().string_text(object, &array).map(Plain::String);
            }
            match self.heap().text_form(object.class) {
                TextForm::Box(slot) => self.heap().read(object, slot).map(Plain::Boxed),
                TextForm::Enum(_) => Some(Plain::Constant(self.stored_text(object)?, object.class)),
                _ => None,
            }
        })
    }
}
