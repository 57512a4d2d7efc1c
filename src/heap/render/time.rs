//! Dates, times and durations in ISO 8601.

use chrono::{DateTime, Datelike};

use super::Fields;

const NANOS_PER_SECOND: i128 = 1_000_000_000;
/// The Gregorian calendar repeats after 400 years.
const CYCLE_YEARS: i64 = 400;
const CYCLE_SECONDS: i64 = 146_097 * 86_400;

pub(super) fn instant(fields: Fields) -> Option<String> {
    in_utc(i128::from(fields.integer("seconds")?) * NANOS_PER_SECOND + i128::from(fields.integer("nanos")?))
}

/// Java's years reach far beyond those of `chrono`, so whole cycles are counted apart.
fn in_utc(nanos: i128) -> Option<String> {
    let seconds = i64::try_from(nanos.div_euclid(NANOS_PER_SECOND)).ok()?;
    let time = DateTime::from_timestamp(seconds.rem_euclid(CYCLE_SECONDS), nanos.rem_euclid(NANOS_PER_SECOND) as u32)?;
    let year = i64::from(time.year()) + seconds.div_euclid(CYCLE_SECONDS) * CYCLE_YEARS;
    Some(format!("{}-{}", iso_year(year), time.format("%m-%dT%H:%M:%S%.fZ")))
}

fn iso_year(year: i64) -> String {
    if (0..=9999).contains(&year) { format!("{year:04}") } else { format!("{year:+05}") }
}

/// In UTC, since a `Date` has no zone.
pub(super) fn date(fields: Fields) -> Option<String> {
    // A deprecated setter leaves `fastTime` behind; a `Timestamp` keeps its fraction apart.
    let millis = fields.follow("cdate").map_or(fields.integer("fastTime"), |calendar| {
        let is_normalized = calendar.value("normalized")?.boolean()?;
        fields.integer("fastTime").filter(|_| is_normalized)
    })?;
    let nanos = Fields { class: fields.object.class, ..fields }
        .integer("nanos")
        .filter(|_| fields.lookup.heap().descends_from(fields.object.class, "java.sql.Timestamp"));
    in_utc(i128::from(millis) * 1_000_000 + i128::from(nanos.unwrap_or(0)))
}

pub(super) fn local_date(fields: Fields) -> Option<String> {
    let (year, month, day) = (fields.integer("year")?, fields.integer("month")?, fields.integer("day")?);
    Some(format!("{}-{month:02}-{day:02}", iso_year(year)))
}

pub(super) fn local_time(fields: Fields) -> Option<String> {
    let rest = match (fields.integer("second")?, fields.integer("nano")?) {
        (0, 0) => String::new(),
        (second, 0) => format!(":{second:02}"),
        (second, nano) if nano % 1_000_000 == 0 => format!(":{second:02}.{:03}", nano / 1_000_000),
        (second, nano) if nano % 1000 == 0 => format!(":{second:02}.{:06}", nano / 1000),
        (second, nano) => format!(":{second:02}.{nano:09}"),
    };
    Some(format!("{:02}:{:02}{rest}", fields.integer("hour")?, fields.integer("minute")?))
}

pub(super) fn local_date_time(fields: Fields) -> Option<String> {
    Some(format!("{}T{}", local_date(fields.follow("date")?)?, local_time(fields.follow("time")?)?))
}

pub(super) fn zoned_date_time(fields: Fields) -> Option<String> {
    let (local, offset) = (local_date_time(fields.follow("dateTime")?)?, fields.text("offset")?);
    Some(match fields.text("zone").filter(|zone| *zone != offset) {
        Some(zone) => format!("{local}{offset}[{zone}]"),
        None => local + &offset,
    })
}

pub(super) fn duration(fields: Fields) -> Option<String> {
    let total = i128::from(fields.integer("seconds")?) * NANOS_PER_SECOND + i128::from(fields.integer("nanos")?);
    let sign = if total < 0 { "-" } else { "" };
    let (seconds, nanos) = (total.abs() / NANOS_PER_SECOND, total.abs() % NANOS_PER_SECOND);
    let mut text = String::from("PT");
    for (amount, unit) in [(seconds / 3600, 'H'), (seconds / 60 % 60, 'M')] {
        if amount != 0 {
            text += &format!("{sign}{amount}{unit}");
        }
    }
    if seconds % 60 != 0 || nanos != 0 || total == 0 {
        let decimal = format!("{}.{nanos:09}", seconds % 60);
        text += &format!("{sign}{}S", decimal.trim_end_matches('0').trim_end_matches('.'));
    }
    Some(text)
}
