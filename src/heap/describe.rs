//! What an object amounts to as one value: its text, or the content of its box.

use std::borrow::Cow;

use super::{Address, Lookup, Object, Shape, Value};

const BOXES: [&str; 8] = ["Boolean", "Character", "Float", "Double", "Byte", "Short", "Integer", "Long"];

impl<'a> Lookup<'a> {
    /// The primitive in an `Integer`, a `Double` or another box.
    pub fn boxed(&self, object: &Object) -> Option<Value> {
        let name = self.class(object.class).name.strip_prefix("java.lang.")?;
        BOXES.contains(&name).then(|| self.get(object, "value"))?
    }

    /// The text of each object, where it has one.
    pub fn texts(&self, objects: &[Option<Object<'a>>]) -> Vec<Option<Cow<'a, str>>> {
        let text = |object: &Object| {
            let is_enum = self.descends_from(object.class, "java.lang.Enum");
            let string = if is_enum { self.follow(object, "name")? } else { *object };
            Some(self.string(&string)?.to_str())
        };
        objects.iter().map(|object| text(object.as_ref()?)).collect()
    }

    /// A few words on what is at an address: the text of a string, box or enum, else the class.
    pub fn label(&self, address: Address) -> String {
        let Some(object) = self.object(address) else { return "(not in the snapshot)".into() };
        match (object.shape, self.texts(&[Some(object)]).pop().flatten()) {
            (Shape::Class(class), _) => format!("class {}", self.class(class).name),
            (_, Some(text)) if self.is_string(object.class) => format!("\"{text}\""),
            (Shape::Instance, Some(text)) => text.into_owned(),
            _ => self.class(object.class).name.clone(),
        }
    }

    /// From the constant that the JDK itself sets the `java.version` property from.
    pub fn java_version(&self) -> Option<Cow<'a, str>> {
        const CONSTANTS: [(&str, &str); 2] =
            [("java.lang.VersionProps", "JAVA_VERSION"), ("sun.misc.Version", "java_version")];
        let constants = CONSTANTS.into_iter().chain([("java.lang.VersionProps", "VERSION_SHORT")]);
        let mut values =
            constants.filter_map(|(class, name)| self.class(*self.classes_named(class).first()?).static_value(name));
        values.find_map(|value| Some(self.string(&self.object(value.address()?)?)?.to_str()))
    }
}
