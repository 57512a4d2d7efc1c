//! What an object amounts to as one value: its text, or the content of its box.

use std::borrow::Cow;

use super::render::{self, Render};
use super::{Address, ClassId, FieldSlot, Heap, Lookup, Object, Shape, Text, Value, ValueType};

const BOXES: [&str; 8] = ["Boolean", "Character", "Float", "Double", "Byte", "Short", "Integer", "Long"];
/// Classes whose text, and that of their subclasses, is the string or `char[]` in one field.
const NAMED: [(&str, &str); 11] = [
    ("java.lang.Thread", "name"),
    ("java.lang.ThreadGroup", "name"),
    ("java.lang.Module", "name"),
    ("java.io.File", "path"),
    ("java.net.URI", "string"),
    ("java.nio.charset.Charset", "name"),
    ("java.time.ZoneOffset", "id"),
    ("java.time.ZoneRegion", "id"),
    ("java.util.Currency", "currencyCode"),
    ("java.util.regex.Pattern", "pattern"),
    ("sun.nio.fs.WindowsPath", "path"),
];

/// Where the instances of a class have their text.
#[derive(Clone, Copy)]
pub(super) enum TextForm {
    None,
    String,
    Chars,
    Box(FieldSlot),
    Enum(FieldSlot),
    Named(FieldSlot),
    Builder(ClassId),
    /// Composed from the fields of this class or superclass.
    Rendered(ClassId, Render),
}

impl Heap {
    #[inline]
    pub(super) fn text_form(&self, class: ClassId) -> TextForm {
        *self.text_forms[class.index()].get_or_init(|| {
            self.lineage(class).find_map(|ancestor| self.own_text_form(ancestor)).unwrap_or(TextForm::None)
        })
    }

    fn own_text_form(&self, class: ClassId) -> Option<TextForm> {
        let field = |name| self.find_field(class, name);
        let name = self.class(class).name.as_str();
        match name.strip_prefix("java.lang.") {
            _ if self.is_string(class) => Some(TextForm::String),
            _ if self.class(class).element == Some(ValueType::Char) => Some(TextForm::Chars),
            Some("Enum") => field("name").map(TextForm::Enum),
            Some("AbstractStringBuilder") => Some(TextForm::Builder(class)),
            Some(simple) if BOXES.contains(&simple) => field("value").map(TextForm::Box),
            _ => match NAMED.iter().find(|named| named.0 == name) {
                Some((_, name)) => field(name).map(TextForm::Named),
                None => render::for_class(name).map(|render| TextForm::Rendered(class, render)),
            },
        }
    }

    /// Whether two instances with the same text are equal, as strings and boxes are, but threads are not.
    pub fn is_value(&self, class: ClassId) -> bool {
        matches!(self.text_form(class), TextForm::String | TextForm::Box(_) | TextForm::Rendered(..))
    }

    /// Whether `stored_text` can give anything for an instance.
    pub fn has_stored_text(&self, class: ClassId) -> bool {
        !matches!(self.text_form(class), TextForm::None | TextForm::Box(_) | TextForm::Rendered(..))
    }

    /// The primitive in an `Integer`, a `Double` or another box.
    #[inline]
    pub fn boxed(&self, object: &Object) -> Option<Value> {
        if let TextForm::Box(slot) = self.text_form(object.class) { self.read(object, slot) } else { None }
    }
}

impl<'a> Lookup<'a> {
    /// The text of each object, where it has one.
    pub fn texts(&self, objects: &[Option<Object<'a>>]) -> Vec<Option<Cow<'a, str>>> {
        let arrays = self.objects(objects.iter().map(|object| self.heap().string_array(object.as_ref()?)));
        // The few constants of an enum come again and again.
        let mut recent: [Option<(Address, Cow<'a, str>)>; 31] = Default::default();
        let mut text = |object: &Object<'a>, array: Option<Object<'a>>| match array {
            Some(array) => Some(self.heap().string_text(object, &array)?.to_str()),
            None if matches!(self.heap().text_form(object.class), TextForm::Enum(_)) => {
                match &mut recent[object.address.get() as usize % 31] {
                    Some((address, name)) if *address == object.address => Some(name.clone()),
                    other => Some(other.insert((object.address, self.text(object)?)).1.clone()),
                }
            }
            None => self.text(object),
        };
        objects.iter().zip(arrays).map(|(object, array)| text(object.as_ref()?, array)).collect()
    }

    /// The text of one object. For many, `texts` is faster.
    pub fn text(&self, object: &Object<'a>) -> Option<Cow<'a, str>> {
        if let Shape::Class(class) = object.shape {
            return Some(self.heap().class(class).name.as_str().into());
        }
        match self.heap().text_form(object.class) {
            TextForm::Box(slot) => render::primitive(self.heap().read(object, slot)?).map(Cow::Owned),
            TextForm::Rendered(class, render) => render(render::Fields::new(*self, *object, class)).map(Cow::Owned),
            _ => self.stored_text(object).map(Text::to_str),
        }
    }

    /// An object's text, if the snapshot has it as characters.
    pub fn stored_text(&self, object: &Object<'a>) -> Option<Text<'a>> {
        match self.heap().text_form(object.class) {
            TextForm::String => self.string(object),
            TextForm::Chars => self.heap().array_text(object, None),
            TextForm::Enum(slot) | TextForm::Named(slot) => {
                let name = self.object(self.heap().read(object, slot)?.address()?)?;
                self.string(&name).or_else(|| self.heap().array_text(&name, None))
            }
            TextForm::Builder(class) => {
                let fields = render::Fields::new(*self, *object, class);
                let characters = self.heap().array_text(&fields.object("value")?, fields.integer("coder"))?;
                characters.slice(0, fields.integer("count")?.try_into().ok()?)
            }
            TextForm::None | TextForm::Box(_) | TextForm::Rendered(..) => None,
        }
    }

    /// A few words on what is at an address: the text of a string, box or enum, else the class and any text.
    pub fn label(&self, address: Address) -> String {
        let Some(object) = self.object(address) else { return "(not in the snapshot)".into() };
        let class = &self.heap().class(object.class).name;
        let text = || object.length().is_none().then(|| self.text(&object)).flatten();
        match (object.shape, self.heap().text_form(object.class), text()) {
            (_, _, None) => class.clone(),
            (Shape::Class(_), _, Some(name)) => format!("class {name}"),
            (_, TextForm::String, Some(text)) => format!("\"{text}\""),
            (_, TextForm::Box(_) | TextForm::Enum(_), Some(text)) => text.into_owned(),
            (_, _, Some(text)) => format!("{class} \"{text}\""),
        }
    }

    /// The system property `java.version`, or else the constant that the JDK sets it from.
    pub fn java_version(&self) -> Option<Cow<'a, str>> {
        const CONSTANTS: [(&str, &str); 3] = [
            ("java.lang.VersionProps", "JAVA_VERSION"),
            ("sun.misc.Version", "java_version"),
            ("java.lang.VersionProps", "VERSION_SHORT"),
        ];
        let constant = || CONSTANTS.iter().find_map(|(class, name)| self.text(&self.static_object(class, name)?));
        self.system_property("java.version").or_else(constant)
    }

    fn system_property(&self, name: &str) -> Option<Cow<'a, str>> {
        let text = |address: Option<Address>| Some(self.string(&self.object(address?)?)?.to_str());
        // Android had the second name before version 7.
        let properties =
            ["props", "systemProperties"].iter().find_map(|name| self.static_object("java.lang.System", name));
        let properties = self.collection(&properties?)?;
        let mut entries = properties.with_defaults().flat_map(|map| map.first(usize::MAX).items);
        text(entries.find(|entry| text(entry.key).is_some_and(|key| key == name))?.value)
    }

    fn static_object(&self, class: &str, name: &str) -> Option<Object<'a>> {
        self.object(self.heap().class(*self.heap().classes_named(class).first()?).static_value(name)?.address()?)
    }
}
