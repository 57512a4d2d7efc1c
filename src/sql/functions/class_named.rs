//! `class_named` and `class_pattern`, which keep a misspelt class from passing for one without instances.

use datafusion::common::{Result, plan_datafusion_err, plan_err};
use regex::Regex;

use super::{Function, Parameter, Returns};
use crate::heap::Heap;
use crate::sql::class_names::resolve;
use crate::sql::error::suggestion;
use crate::sql::types::{SqlType, text_array};

pub(super) const CLASS_NAMED: Function = Function {
    name: "class_named",
    usage: "'class'",
    description: "The full name of a class, from a short one or one with `.` for `$`. It fails if there is no such class.",
    parameters: &[Parameter::Text],
    returns: Returns::Computed(|heap, literals| resolve(heap, literal(literals)?).map(|_| SqlType::Text.arrow())),
    parts: &[],
    evaluate: |call| {
        // Planning has found the class, but of several snapshots the first may lack it.
        let name = call.constant_text(0)?.map(|written| resolve(call.heap, written).unwrap_or(written));
        Ok(text_array(std::iter::repeat_n(name, call.rows)))
    },
    ..Function::OF_REFERENCE
};

pub(super) const CLASS_PATTERN: Function = Function {
    name: "class_pattern",
    usage: "'regex'",
    description: "The regular expression itself. It fails if no class's name matches.",
    returns: Returns::Computed(|heap, literals| {
        check_pattern(heap, literal(literals)?).map(|()| SqlType::Text.arrow())
    }),
    evaluate: |call| Ok(text_array(std::iter::repeat_n(call.constant_text(0)?, call.rows))),
    ..CLASS_NAMED
};

fn literal<'a>(literals: &[Option<&'a str>]) -> Result<&'a str> {
    literals.first().copied().flatten().ok_or_else(|| plan_datafusion_err!("a class must be given as literal text"))
}

fn check_pattern(heap: &Heap, pattern: &str) -> Result<()> {
    let regex = Regex::new(pattern).map_err(|error| plan_datafusion_err!("{error}"))?;
    let names = || heap.classes().map(|(_, class)| class.name.as_str());
    if names().any(|name| regex.is_match(name)) {
        return Ok(());
    }
    let advice = match pattern.trim_end_matches('$').contains('$') {
        true => r"; in a regular expression, write \$ for a dollar sign".to_owned(),
        false => suggestion(pattern, names()),
    };
    plan_err!("no class matches the pattern {pattern}{advice}")
}
