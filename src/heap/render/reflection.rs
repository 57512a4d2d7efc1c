//! Reflective methods, constructors and fields, as Java declares them.

use super::Fields;
use crate::heap::{Facet, Modifiers, Object, Shape};

/// The class object of a primitive type is known only as the `TYPE` of its box.
const PRIMITIVES: [(&str, &str); 9] = [
    ("java.lang.Boolean", "boolean"),
    ("java.lang.Byte", "byte"),
    ("java.lang.Character", "char"),
    ("java.lang.Double", "double"),
    ("java.lang.Float", "float"),
    ("java.lang.Integer", "int"),
    ("java.lang.Long", "long"),
    ("java.lang.Short", "short"),
    ("java.lang.Void", "void"),
];
/// The JVM's own limit for parameters.
const MAX_TYPES: u32 = 255;
const PUBLIC: i64 = 0x1;
/// `static`, `final`, `synchronized`, `native` and `abstract`.
const NEVER_DEFAULT: i64 = 0x538;

pub(super) fn method(fields: Fields) -> Option<String> {
    let name = format!("{} {}.{}", type_in(fields, "returnType")?, type_in(fields, "clazz")?, fields.text("name")?);
    executable(fields, &if is_default(fields)? { format!("default {name}") } else { name })
}

/// HPROF does not mark interfaces. There, a class without fields, instances and subclasses is taken for one.
fn is_default(method: Fields) -> Option<bool> {
    let heap = method.lookup.heap();
    let Shape::Class(id) = method.object("clazz")?.shape else { return None };
    let is_interface = || match heap.offers(Facet::Methods) {
        true => heap.class(id).methods.iter().all(|method| method.name != "<init>"),
        false => heap.lineage(id).nth(2).is_none() && heap.may_be_interface(id),
    };
    Some(method.integer("modifiers")? & (PUBLIC | NEVER_DEFAULT) == PUBLIC && is_interface())
}

pub(super) fn constructor(fields: Fields) -> Option<String> {
    executable(fields, type_in(fields, "clazz")?)
}

pub(super) fn field(fields: Fields) -> Option<String> {
    let modifiers = Modifiers::of_field(fields.integer("modifiers")? as u16);
    let text =
        format!("{modifiers} {} {}.{}", type_in(fields, "type")?, type_in(fields, "clazz")?, fields.text("name")?);
    Some(text.trim_start().into())
}

fn executable(fields: Fields, name: &str) -> Option<String> {
    let modifiers = Modifiers::of_method(fields.integer("modifiers")? as u16);
    let (parameters, exceptions) = (types_in(fields, "parameterTypes")?, types_in(fields, "exceptionTypes")?);
    let throws = if exceptions.is_empty() { "" } else { " throws " };
    Some(format!("{modifiers} {name}({parameters}){throws}{exceptions}").trim_start().into())
}

fn type_in<'a>(fields: Fields<'a>, name: &str) -> Option<&'a str> {
    type_name(fields, &fields.object(name)?)
}

fn types_in(fields: Fields, name: &str) -> Option<String> {
    let (lookup, array) = (fields.lookup, fields.object(name)?);
    let types = lookup.heap().elements(&array, 0..array.length().filter(|&length| length <= MAX_TYPES)?);
    let names: Option<Vec<&str>> = types.map(|class| type_name(fields, &lookup.object(class.address()?)?)).collect();
    Some(names?.join(","))
}

fn type_name<'a>(fields: Fields<'a>, class_object: &Object) -> Option<&'a str> {
    let heap = fields.lookup.heap();
    if let Shape::Class(class) = class_object.shape {
        return Some(&heap.class(class).name);
    }
    let primitive = |boxed: &str| heap.class(*heap.classes_named(boxed).first()?).static_value("TYPE")?.address();
    PRIMITIVES.iter().find(|(boxed, _)| primitive(boxed) == Some(class_object.address)).map(|&(_, name)| name)
}
