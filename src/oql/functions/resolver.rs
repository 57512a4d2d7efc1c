//! The text that MAT has for objects of certain classes, which it calls their class-specific name.

use std::borrow::Cow;
use std::net::Ipv4Addr;

use crate::heap::{ClassId, Heap, Lookup, Modifiers, Object, Shape, Value, primitive_text};
use crate::sql::field_values::PerClass;

/// An atomic reference may hold itself.
const MAX_DELEGATIONS: usize = 8;
const MAX_PARAMETERS: u32 = 255;

#[derive(Clone, Copy)]
enum Rule {
    /// The text that SQL's `to_string` gives.
    Common,
    /// The name of the object at the end of this path.
    Delegate(&'static str),
    Own(fn(Named) -> Option<String>),
}

fn rule_for(class: &str) -> Option<Rule> {
    let name = class.strip_prefix("java.").unwrap_or(class);
    Some(match name {
        "lang.String" | "lang.StringBuilder" | "lang.StringBuffer" | "lang.Enum" | "lang.Thread" | "char[]"
        | "lang.Byte" | "lang.Short" | "lang.Integer" | "lang.Long" | "lang.Boolean" | "lang.Character"
        | "lang.Float" | "lang.Double" | "lang.ThreadGroup" | "lang.Module" | "math.BigInteger" => Rule::Common,
        "util.concurrent.atomic.AtomicInteger" | "util.concurrent.atomic.AtomicLong" => {
            Rule::Own(|of| java_text(of.get("value")?))
        }
        "util.concurrent.atomic.AtomicBoolean" => Rule::Own(|of| Some((of.integer("value")? != 0).to_string())),
        "util.concurrent.atomic.AtomicReference" => Rule::Delegate("value"),
        "util.concurrent.atomic.AtomicStampedReference" => Rule::Delegate("pair.reference"),
        "lang.Package" => Rule::Delegate("name"),
        "lang.ProcessEnvironment$ExternalData" => Rule::Delegate("str"),
        "net.InetAddress" | "net.InetSocketAddress" => Rule::Delegate("holder"),
        "net.Inet6Address" => Rule::Delegate("holder6"),
        "net.InetAddress$InetAddressHolder" => Rule::Own(inet4_address),
        "net.Inet6Address$Inet6AddressHolder" => Rule::Own(inet6_address),
        "net.InetSocketAddress$InetSocketAddressHolder" => Rule::Own(socket_address),
        "net.URL" => Rule::Own(url),
        "math.BigDecimal" => Rule::Own(plain_decimal),
        "util.Locale" => Rule::Own(|of| of.text("languageTag").filter(|tag| !tag.is_empty()).or(of.text("baseLocale"))),
        "sun.util.locale.BaseLocale" => Rule::Own(locale),
        "lang.StackTraceElement" => Rule::Own(stack_frame),
        "lang.invoke.MemberName" => Rule::Own(|of| Some(format!("{}.{}", of.class("clazz")?, of.text("name")?))),
        "lang.reflect.Field" | "lang.reflect.Method" | "lang.reflect.Constructor" => Rule::Own(member),
        "byte[]" => Rule::Own(|of| Some(of.lookup.heap().array_text(&of.object, None)?.to_string())),
        _ => return None,
    })
}

fn rule(heap: &Heap, class: ClassId) -> Option<Rule> {
    heap.lineage(class).find_map(|class| rule_for(&heap.class(class).name))
}

pub(super) fn specific_names<'a>(lookup: Lookup<'a>, objects: &[Option<Object<'a>>]) -> Vec<Option<Cow<'a, str>>> {
    let mut rules = PerClass::new(|class| rule(lookup.heap(), class));
    let mut is_other = |object: &Object| !matches!(rules.get(object.class), Some(Rule::Common));
    if !objects.iter().flatten().any(&mut is_other) {
        return lookup.texts(objects);
    }
    let common: Vec<_> = objects.iter().map(|object| object.filter(|object| !is_other(object))).collect();
    let mut other = |object: Object<'a>| match rules.get(object.class)? {
        Rule::Common => None,
        rule => Some(Named { lookup, object, depth: 0 }.by(rule)?.into()),
    };
    lookup.texts(&common).into_iter().zip(objects).map(|(text, object)| text.or_else(|| other((*object)?))).collect()
}

/// MAT's text for each object, or else the one that SQL knows, as for a `UUID`, a date or a class.
pub(super) fn texts<'a>(lookup: Lookup<'a>, objects: &[Option<Object<'a>>]) -> Vec<Option<Cow<'a, str>>> {
    let names = specific_names(lookup, objects).into_iter().zip(objects);
    names.map(|(name, object)| name.or_else(|| lookup.text(object.as_ref()?))).collect()
}

/// An object whose name is being put together.
#[derive(Clone, Copy)]
struct Named<'a> {
    lookup: Lookup<'a>,
    object: Object<'a>,
    depth: usize,
}

impl<'a> Named<'a> {
    fn by(self, rule: Rule) -> Option<String> {
        match rule {
            Rule::Common => self.common_text(),
            Rule::Delegate(path) => self.text(path),
            Rule::Own(name) => name(self),
        }
    }

    fn common_text(self) -> Option<String> {
        Some(self.lookup.text(&self.object)?.into_owned())
    }

    fn get(self, field: &str) -> Option<Value> {
        self.lookup.heap().get(&self.object, field)
    }

    fn integer(self, field: &str) -> Option<i64> {
        self.get(field)?.integer()
    }

    fn follow(self, path: &str) -> Option<Object<'a>> {
        path.split('.').try_fold(self.object, |object, field| self.lookup.follow(&object, field))
    }

    fn text(self, path: &str) -> Option<String> {
        let object = self.follow(path).filter(|_| self.depth < MAX_DELEGATIONS)?;
        Self { object, depth: self.depth + 1, ..self }.by(rule(self.lookup.heap(), object.class)?)
    }

    /// Only a string counts, so that no name is made of many others that are.
    fn string(self, field: &str) -> Option<Cow<'a, str>> {
        Some(self.lookup.string(&self.follow(field)?)?.to_str())
    }

    /// Empty for the class of a primitive type.
    fn class_name(self, class: Object) -> &'a str {
        if let Shape::Class(class) = class.shape { &self.lookup.heap().class(class).name } else { "" }
    }

    fn class(self, field: &str) -> Option<&'a str> {
        Some(self.class_name(self.follow(field)?))
    }
}

fn url(of: Named) -> Option<String> {
    let parts =
        [("", "protocol", ":"), ("//", "authority", ""), ("", "path", ""), ("?", "query", ""), ("#", "ref", "")];
    let parts =
        parts.into_iter().filter_map(|(before, part, after)| Some(format!("{before}{}{after}", of.string(part)?)));
    parts.reduce(|all, part| all + &part)
}

fn locale(of: Named) -> Option<String> {
    let parts = ["language", "script", "region", "variant"].into_iter().filter_map(|part| of.string(part));
    Some(parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("_"))
}

fn inet4_address(of: Named) -> Option<String> {
    let address = Ipv4Addr::from(of.integer("address")? as u32);
    Some(of.string("hostName").map_or_else(|| address.to_string(), |host| format!("{host}/{address}")))
}

fn inet6_address(of: Named) -> Option<String> {
    let bytes = of.follow("ipaddress")?.data.get(..16)?;
    let groups: Vec<_> = bytes.chunks(2).map(|pair| format!("{:x}", u16::from_be_bytes([pair[0], pair[1]]))).collect();
    Some(groups.join(":"))
}

fn socket_address(of: Named) -> Option<String> {
    let address = of.text("addr").map(|address| if address.contains(':') { format!("[{address}]") } else { address });
    Some(format!("{}:{}", address.unwrap_or_default(), of.integer("port")?))
}

/// Without an exponent, unless that would take very many zeros.
fn plain_decimal(of: Named) -> Option<String> {
    let text = of.common_text()?;
    let exponent = text.split_once('E').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i16>().ok()?)));
    let Some((mantissa, exponent)) = exponent else { return Some(text) };
    let (sign, digits) = (if mantissa.starts_with('-') { "-" } else { "" }, mantissa.replace(['-', '.'], ""));
    Some(match usize::from(exponent.unsigned_abs()) {
        zeros if exponent < 0 => format!("{sign}0.{}{digits}", "0".repeat(zeros - 1)),
        _ if digits == "0" => digits,
        places => format!("{sign}{digits:0<width$}", width = places + 1),
    })
}

fn stack_frame(of: Named) -> Option<String> {
    let method = format!("{}.{}()", of.string("declaringClass")?, of.string("methodName")?);
    Some(match (of.string("fileName"), of.integer("lineNumber").filter(|&line| line > 0)) {
        (Some(file), Some(line)) => format!("{method} ({file}:{line})"),
        (Some(file), None) => format!("{method} ({file})"),
        (None, Some(line)) => format!("{method} {line}"),
        (None, None) => method,
    })
}

/// The declaration of a field, method or constructor.
fn member(of: Named) -> Option<String> {
    // MAT also spells out the flags that are no keywords on a method.
    let modifiers = Modifiers::keywords(of.integer("modifiers")? as u16);
    let words: Vec<_> =
        modifiers.chain(of.class("type").or(of.class("returnType"))).chain([of.class("clazz")?]).collect();
    let name = of.string("name").map(|name| format!(".{name}")).unwrap_or_default();
    let parameters = of.follow("parameterTypes").map(|array| {
        let classes = of
            .lookup
            .heap()
            .elements(&array, 0..MAX_PARAMETERS)
            .filter_map(|of_one| of.lookup.object(of_one.address()?));
        format!("({})", classes.map(|class| of.class_name(class)).collect::<Vec<_>>().join(","))
    });
    Some(words.join(" ") + &name + &parameters.unwrap_or_default())
}

/// A value as Java prints it, and a reference as its address. `None` for null.
pub(super) fn java_text(value: Value) -> Option<String> {
    value.address().map(|address| address.to_string()).or_else(|| primitive_text(value))
}
