//! Tells from an object's own fields that its life has ended.

use foldhash::HashMap;

use super::bounds::is_any_of;
use super::finding::{Evidence, Finding, Kind, Verdict, quoted};
use crate::analysis::case::{Case, Found};
use crate::analysis::code::Origin;
use crate::analysis::knowledge::{Finished, State};
use crate::analysis::native::subtypes_of_any;
use crate::analysis::survey::{Short, Survey};
use crate::analysis::words::{self, plain, simple_name};
use crate::error::Result;
use crate::heap::{ClassId, FieldSlot, Object, Value, ValueType};

/// The holders of so many objects are looked for, where each is a leak by itself.
const MAX_SURVIVORS: usize = 16;

#[derive(Clone)]
pub(super) struct Ending {
    /// Such as `closed`.
    pub word: String,
    /// A program may well keep such an object as a record.
    pub is_mild: bool,
    /// The names that lead to the value that tells.
    fields: String,
}

impl Ending {
    pub fn query(&self, class: &str) -> String {
        let steps: Vec<_> = self.fields.split('.').map(|step| quoted(step.split('|').next().unwrap_or(step))).collect();
        format!(
            "select x.{} as state, count(*) as objects from {} x group by 1 order by 2 desc limit 10",
            steps.join("."),
            quoted(class)
        )
    }
}

enum Test<'c> {
    Known(&'c Finished),
    /// A flag, and the value that it has at the end.
    Flag(FieldSlot, bool, Ending),
    State(FieldSlot),
}

/// Reads the states of objects, and keeps for each class which of its fields tell.
pub(super) struct States<'c, 'a> {
    case: &'c Case<'a>,
    tests: HashMap<ClassId, Vec<Test<'c>>>,
}

impl<'c, 'a> States<'c, 'a> {
    pub fn new(case: &'c Case<'a>) -> Self {
        Self { case, tests: HashMap::default() }
    }

    pub fn ending(&mut self, object: &Object<'a>) -> Option<Ending> {
        let case = self.case;
        let tests = self.tests.entry(object.class).or_insert_with(|| tests(case, object));
        tests.iter().filter_map(|test| test.run(case, object)).min_by_key(|ending| ending.is_mild)
    }

    /// Whether an instance of the object's class can say that it has ended.
    pub fn can_end(&mut self, object: &Object<'a>) -> bool {
        !self.tests.entry(object.class).or_insert_with(|| tests(self.case, object)).is_empty()
    }
}

/// What is known of a class overrules what its names suggest.
fn tests<'c>(case: &'c Case, object: &Object) -> Vec<Test<'c>> {
    let known = case.knowledge.finished.iter().filter(|rule| is_any_of(case, object, &rule.classes));
    let mut tests: Vec<Test> = known.map(Test::Known).collect();
    let (names, is_known) = (&case.knowledge.names, !tests.is_empty());
    let fields = case.heap.fields_of(object.class).iter().copied();
    for slot in fields.filter(|slot| !is_known || case.code.origin(slot.declared_in) == Origin::Application) {
        let (field, name) = (&case.heap.field(slot).name, plain(&case.heap.field(slot).name));
        let flag = |end, word, is_mild| Test::Flag(slot, end, Ending { word, is_mild, fields: field.clone() });
        tests.extend(match slot.value_type {
            ValueType::Object if ["state", "status", "phase", "lifecycle"].iter().any(|end| name.ends_with(end)) => {
                Some(Test::State(slot))
            }
            ValueType::Object | ValueType::Boolean if names.finished.contains(&name) => Some(flag(true, name, false)),
            ValueType::Object | ValueType::Boolean if names.done.contains(&name) => Some(flag(true, name, true)),
            ValueType::Object | ValueType::Boolean if names.alive.contains(&name) => {
                Some(flag(false, format!("not {name}"), true))
            }
            _ => None,
        });
    }
    tests
}

impl Test<'_> {
    fn run<'a>(&self, case: &Case<'a>, object: &Object<'a>) -> Option<Ending> {
        let names = &case.knowledge.names;
        match self {
            Self::Known(rule) => {
                let is_mild = names.done.contains(&rule.word);
                has_ended(case, rule, object).then(|| Ending {
                    word: rule.word.clone(),
                    is_mild,
                    fields: rule.field.to_string(),
                })
            }
            Self::Flag(slot, end, ending) => {
                let value = case.heap.read(object, *slot)?;
                let Some(atomic) = value.address().and_then(|address| case.lookup.object(address)) else {
                    return (value.boolean()? == *end).then(|| ending.clone());
                };
                let value = case.heap.get(&atomic, "value").filter(|_| case.name(atomic.class).ends_with("Boolean"))?;
                let is_set = value.boolean().or_else(|| Some(value.integer()? != 0))?;
                (is_set == *end).then(|| Ending { fields: format!("{}.value", ending.fields), ..ending.clone() })
            }
            // An enum is as often the state of a record, such as an order, as that of a resource.
            Self::State(slot) => {
                let word = plain(&constant(case, case.heap.read(object, *slot)?)?);
                let fields = case.heap.field(*slot).name.clone();
                let word = [&names.finished, &names.done].into_iter().flatten().find(|known| **known == word)?.clone();
                let is_mild = names.done.contains(&word) || names.records.contains(&word);
                Some(Ending { word, is_mild, fields })
            }
        }
    }
}

/// The name of an enum constant, also in an `AtomicReference`.
fn constant(case: &Case, value: Value) -> Option<String> {
    let mut object = case.lookup.object(value.address()?)?;
    if case.name(object.class) == "java.util.concurrent.atomic.AtomicReference" {
        object = case.lookup.follow(&object, "value")?;
    }
    case.heap
        .descends_from(object.class, "java.lang.Enum")
        .then(|| Some(case.lookup.stored_text(&object)?.to_string()))?
}

fn has_ended(case: &Case, rule: &Finished, object: &Object) -> bool {
    let Some(value) = rule.field.read(case.lookup, object) else { return false };
    rule.is.iter().any(|state| match state {
        State::Flag(flag) => value.boolean() == Some(*flag),
        State::Number(number) => value.integer() == Some(*number),
        State::Name(name) if name == "set" || name == "null" => value.address().is_some() == (name == "set"),
        State::Name(name) => constant(case, value).as_ref() == Some(name),
    })
}

/// The objects that are each a leak once they have ended, such as Android's activities, by their holders.
pub(super) fn survivors(survey: &Survey) -> Result<Vec<Finding>> {
    let (case, mut findings) = (survey.case, Vec::<(Finding, u64)>::new());
    for rule in case.knowledge.finished.iter().filter(|rule| rule.alone) {
        let has_survived = |found: &Found| case.is_held(found.number) && has_ended(case, rule, &found.object);
        let mut all =
            case.scan(&subtypes_of_any(case.heap, &rule.classes), |found| Some(found).filter(has_survived))?;
        all.sort_by_key(|found| std::cmp::Reverse(case.weight(found.number)));
        let scale = all.len() as f64 / all.len().min(MAX_SURVIVORS) as f64;
        for found in super::sample::spread(&all, MAX_SURVIVORS) {
            let keepers = survey.keepers(found.number, |_| false)?;
            let Some(keeper) = keepers.first() else { continue };
            let (culprit, class) = (keeper.place.name(), case.name(found.object.class));
            let at = findings.iter().position(|(finding, _)| finding.culprit == culprit).unwrap_or(findings.len());
            if at == findings.len() {
                let ending = Ending { word: rule.word.clone(), is_mild: false, fields: rule.field.to_string() };
                let mut holders: Vec<_> = keepers.iter().map(|keeper| keeper.place.name()).collect();
                holders.dedup();
                let finding = Finding {
                    verdict: Verdict::Leak,
                    kind: Kind::Object,
                    culprit,
                    summary: String::new(),
                    size: Default::default(),
                    entries: None,
                    holders,
                    evidence: vec![Evidence::new(
                        format!("a {} is {}", simple_name(class), rule.word),
                        ending.query(class),
                    )],
                    address: Some(found.object.address),
                    paths: vec![survey.path_through(keeper)],
                    fix: Kind::Object.usual_fix().into(),
                };
                findings.push((finding, 0));
            }
            let (finding, count) = &mut findings[at];
            (finding.size, *count) = (finding.size + case.size(found.number).times(scale), *count + 1);
            let (holder, kept) = (Short(keeper.place.culprit()), words::number((*count as f64 * scale) as u64));
            finding.entries = Some((class.into(), (*count as f64 * scale) as u64));
            let size = super::wording::size(finding.size);
            finding.summary = format!("{holder} keeps {kept} {} {} ({size}).", rule.word, simple_name(class));
        }
    }
    Ok(findings.into_iter().map(|(finding, _)| finding).collect())
}
