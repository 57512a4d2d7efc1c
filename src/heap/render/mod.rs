//! The text of the JDK's value classes, composed from their fields as their `toString` would.

mod numbers;
mod places;
mod reflection;
mod time;

pub(crate) use numbers::primitive;

use super::{ClassId, Lookup, Object, Value};

pub(super) type Render = fn(Fields) -> Option<String>;

pub(super) fn for_class(name: &str) -> Option<Render> {
    Some(match name {
        "java.math.BigInteger" => |fields| Some(numbers::big_integer(fields)?.to_string()),
        "java.math.BigDecimal" => numbers::big_decimal,
        "java.util.UUID" => numbers::uuid,
        "java.util.concurrent.atomic.AtomicInteger" | "java.util.concurrent.atomic.AtomicLong" => {
            |fields| primitive(fields.value("value")?)
        }
        "java.util.concurrent.atomic.AtomicBoolean" => |fields| Some((fields.integer("value")? != 0).to_string()),
        "java.time.Instant" => time::instant,
        "java.time.Duration" => time::duration,
        "java.time.LocalDate" => time::local_date,
        "java.time.LocalTime" => time::local_time,
        "java.time.LocalDateTime" => time::local_date_time,
        "java.time.OffsetDateTime" | "java.time.ZonedDateTime" => time::zoned_date_time,
        "java.util.Date" => time::date,
        "java.net.URL" => places::url,
        "java.net.Inet4Address" => places::inet4_address,
        "sun.nio.fs.UnixPath" => places::unix_path,
        "java.lang.StackTraceElement" => places::stack_trace_element,
        "java.lang.reflect.Method" => reflection::method,
        "java.lang.reflect.Constructor" => reflection::constructor,
        "java.lang.reflect.Field" => reflection::field,
        _ => return None,
    })
}

/// An object's fields as code in `class` sees them, which a subclass cannot hide.
#[derive(Clone, Copy)]
pub(super) struct Fields<'a> {
    lookup: Lookup<'a>,
    object: Object<'a>,
    class: ClassId,
}

impl<'a> Fields<'a> {
    pub fn new(lookup: Lookup<'a>, object: Object<'a>, class: ClassId) -> Self {
        Self { lookup, object, class }
    }

    fn value(&self, name: &str) -> Option<Value> {
        self.lookup.heap().read(&self.object, self.lookup.heap().find_field(self.class, name)?)
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.value(name)?.integer()
    }

    pub fn object(&self, name: &str) -> Option<Object<'a>> {
        self.lookup.object(self.value(name)?.address()?)
    }

    fn follow(&self, name: &str) -> Option<Self> {
        self.object(name).map(|object| Self::new(self.lookup, object, object.class))
    }

    fn text(&self, name: &str) -> Option<String> {
        Some(self.lookup.stored_text(&self.object(name)?)?.to_string())
    }
}
