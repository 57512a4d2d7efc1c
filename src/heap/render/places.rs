//! Places in a network, a file system or a program.

use std::net::Ipv4Addr;

use super::Fields;

const NATIVE_LINE: i64 = -2;

pub(super) fn url(fields: Fields) -> Option<String> {
    let part = |prefix: &str, name| fields.text(name).map(|text| format!("{prefix}{text}")).unwrap_or_default();
    let authority = Some(part("//", "authority")).filter(|authority| authority != "//").unwrap_or_default();
    let protocol = fields.text("protocol")?;
    Some(format!("{protocol}:{authority}{}{}{}", part("", "path"), part("?", "query"), part("#", "ref")))
}

pub(super) fn inet4_address(fields: Fields) -> Option<String> {
    let holder = fields.follow("holder").unwrap_or(fields);
    let address = Ipv4Addr::from(holder.integer("address")? as u32);
    Some(format!("{}/{address}", holder.text("hostName").unwrap_or_default()))
}

pub(super) fn unix_path(fields: Fields) -> Option<String> {
    Some(String::from_utf8_lossy(fields.lookup.bytes(&fields.object("path")?)?).into_owned())
}

pub(super) fn stack_trace_element(fields: Fields) -> Option<String> {
    let place = match (fields.text("fileName"), fields.integer("lineNumber")?) {
        (_, NATIVE_LINE) => "Native Method".into(),
        (None, _) => "Unknown Source".into(),
        (Some(file), line @ 0..) => format!("{file}:{line}"),
        (Some(file), _) => file,
    };
    Some(format!("{}.{}({place})", fields.text("declaringClass")?, fields.text("methodName")?))
}
