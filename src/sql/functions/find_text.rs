//! `find_text` and `excerpt`

use datafusion::common::Result;

use super::{Call, Function, Parameter, Returns};
use crate::heap::{Needle, Occurrence};
use crate::sql::types::{SqlType, integer_array, text_array};

pub(super) const FIND_TEXT: Function = Function {
    name: "find_text",
    usage: "r, text",
    description: "Where a text first is in a string, a builder or a `char[]`, from 0; NULL if it is not there. \
                  In `bytes(r)` it looks for UTF-8, Latin-1 and UTF-16.",
    parameters: &[Parameter::Reference, Parameter::Text],
    returns: Returns::Always(SqlType::Integer),
    evaluate: |call| Ok(integer_array(occurrences(call)?.iter().map(|found| Some(found.as_ref()?.position as i64)))),
    ..Function::OF_REFERENCE
};

pub(super) const EXCERPT: Function = Function {
    name: "excerpt",
    description: "What `find_text` finds, with up to 40 characters on each side.",
    returns: Returns::Always(SqlType::Text),
    evaluate: |call| Ok(text_array(occurrences(call)?.iter().map(|found| Some(found.as_ref()?.excerpt())))),
    ..FIND_TEXT
};

fn occurrences<'a>(call: &Call<'a>) -> Result<Vec<Option<Occurrence<'a>>>> {
    let (lookup, objects, texts) = (call.values()?, call.objects(0)?, call.texts(1)?);
    let (mut last, mut needle) = ("", Needle::new(""));
    let found = objects.iter().zip(&texts).map(|(object, text)| {
        if last != text? {
            (last, needle) = (text?, Needle::new(text?));
        }
        needle.find(lookup, object.as_ref()?)
    });
    Ok(found.collect())
}
