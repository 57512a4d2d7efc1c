//! Names, fields and subscripts.

use std::collections::BTreeSet;

use datafusion::logical_expr::{Expr, ident, lit};

use super::Result;
use super::expression::mismatch;
use super::scope::{Scanned, Scope, Subject};
use super::typed::{Nulls, Type, Typed};
use crate::heap::{ClassId, Facet, Heap};
use crate::oql::functions::{ENTRY_KEY, ENTRY_VALUE, Reading, checked, model, steps};
use crate::oql::problem::Place;
use crate::oql::subjects::{self, field_column};
use crate::oql::syntax::ast;
use crate::sql::error::suggestion;

const ELEMENT_READINGS: [Reading; 8] = {
    use Reading::*;
    [Object, Entry, Boolean, Char, Int, Long, Float, Double]
};

/// The objects that a field may be read from.
#[derive(Clone, Copy)]
enum Holders<'a> {
    Any,
    Classes,
    Instances(&'a [ClassId]),
}

impl Holders<'_> {
    /// The names and types of their fields. A class object has its statics.
    fn fields(self, heap: &Heap) -> Box<dyn Iterator<Item = (&str, Reading)> + '_> {
        let statics = heap.classes().flat_map(|(_, class)| &class.statics);
        let statics = statics.map(|field| (field.name.as_str(), field.value.value_type().into()));
        let declared = |class: ClassId| {
            heap.class(class).fields.iter().map(|field| (field.name.as_str(), field.value_type.into()))
        };
        match self {
            Self::Classes => Box::new(statics),
            Self::Instances(classes) if !classes.contains(&heap.class_class()) => {
                let lineages: Vec<ClassId> = classes.iter().flat_map(|&class| heap.lineage(class)).collect();
                Box::new(lineages.into_iter().flat_map(declared))
            }
            _ => Box::new(heap.classes().map(|(id, _)| id).flat_map(declared).chain(statics)),
        }
    }
}

impl<'a> Scope<'a> {
    /// The object or value that the row is about.
    pub fn this(&self, place: Place) -> Result<Typed> {
        self.refuse_after_grouping(place)?;
        match &self.subject {
            Subject::Scanned(_) => Ok(Typed::never_null(ident(subjects::ADDRESS), Type::Object)),
            Subject::Value(value) => Ok(value.clone()),
            Subject::Row(columns) => {
                let names: Vec<_> = columns.iter().map(|(name, _)| name.as_str()).collect();
                let problem =
                    place.problem(format!("this is a row of the subquery, with the columns {}", names.join(", ")));
                Err(problem.hint("name a column, or write SELECT OBJECTS in the subquery").into())
            }
        }
    }

    /// What is known of the value, if it is the scanned object itself.
    pub fn scanned(&self, value: &Typed) -> Option<&Scanned> {
        match &self.subject {
            Subject::Scanned(scanned) if value.expr == ident(subjects::ADDRESS) => Some(scanned),
            _ => None,
        }
    }

    /// Whether the value is the scanned object, and each of its possible classes passes the test.
    pub fn is_always(&self, value: &Typed, test: impl Fn(ClassId) -> bool) -> bool {
        self.scanned(value).is_some_and(|scanned| scanned.classes.iter().copied().all(test))
    }

    pub fn is_class(&self, value: &Typed) -> bool {
        self.scanned(value).is_some_and(|scanned| scanned.only_classes)
            || value.expr == ident(subjects::CLASS)
            || matches!(&value.expr, Expr::ScalarFunction(call) if call.name() == model::CLASS_OF.name)
    }

    fn refuse_after_grouping(&self, place: Place) -> Result<()> {
        if self.grouped.is_none() {
            return Ok(());
        }
        let problem = place.problem("this differs between the rows of a group");
        Err(problem.hint("add it to GROUP BY, or put it in an aggregate such as min or sum").into())
    }

    pub fn name(&mut self, name: &str, place: Place) -> Result<Typed> {
        if Some(name) == self.alias {
            return self.this(place);
        }
        if self.outer_aliases.contains(&name) {
            let problem = place.problem(format!("a subquery cannot use {name}, which belongs to the query around it"));
            return Err(problem.hint("compare with IN (SELECT …), or use a join in SQL").into());
        }
        self.own_field(name, place)
    }

    /// A field of the row's object, or a column of the subquery.
    pub fn own_field(&mut self, name: &str, place: Place) -> Result<Typed> {
        self.refuse_after_grouping(place)?;
        let Subject::Row(columns) = &self.subject else { return self.field(self.this(place)?, name, place) };
        let column = columns.iter().find(|(heading, _)| heading == name).ok_or_else(|| {
            let close = suggestion(name, columns.iter().map(|(heading, _)| heading.as_str()));
            let problem = place.problem(format!("the subquery has no column {name}{close}"));
            problem.hint("name its columns with AS; to get objects and not rows, write SELECT OBJECTS there")
        });
        Ok(column?.1.clone())
    }

    pub fn member(&mut self, receiver: &'a ast::Expr, name: &str, place: Place) -> Result<Typed> {
        if self.is_row(receiver) {
            return self.own_field(name, place);
        }
        let receiver = self.lower(receiver)?;
        self.field(receiver, name, place)
    }

    pub fn field(&mut self, receiver: Typed, name: &str, place: Place) -> Result<Typed> {
        let is_of_entry = [ENTRY_KEY, ENTRY_VALUE].contains(&name);
        let receiver = match &receiver.of {
            Type::Open(readings) if is_of_entry && readings.contains(&Reading::Entry) => self.settle(receiver)?,
            Type::Entry if !is_of_entry => receiver.entry_as_object(),
            _ => receiver,
        };
        // On anything but an object, MAT takes a name for an attribute.
        if !matches!(receiver.of, Type::Object | Type::Open(_)) {
            return self.attribute(receiver, name, place);
        }
        let heap = self.context.heap;
        heap.require(Facet::FieldValues)?;
        let holders = match self.scanned(&receiver) {
            _ if self.is_class(&receiver) => Holders::Classes,
            Some(scanned) => match scanned.fields.iter().find(|(field, _)| field == name) {
                Some(&(_, reading)) => return Ok(self.field_column(scanned, name, reading)),
                None => Holders::Instances(&scanned.classes),
            },
            None => Holders::Any,
        };
        let readings: BTreeSet<_> = holders.fields(heap).filter(|field| field.0 == name).map(|field| field.1).collect();
        self.warn_of_mistake(name, holders, readings.is_empty());
        let Some(&first) = readings.first() else { return Ok(Typed::null()) };
        let read = self.context.call(&steps::FIELD, [receiver.into_link(), lit(name), lit(<&str>::from(first))]);
        Ok(Typed::new(read, if readings.len() == 1 { first.into() } else { Type::Open(readings) }, Nulls::Fail))
    }

    fn field_column(&self, scanned: &Scanned, name: &str, reading: Reading) -> Typed {
        let (column, heap) = (ident(field_column(name)), self.context.heap);
        if scanned.classes.iter().any(|&class| heap.find_field(class, name) != steps::find_field(heap, class, name)) {
            let advice = "for that of the subclass, use field(x, \"name\", \"type\")";
            self.context.warn(format!("as in MAT, {name} is the superclass's field of that name; {advice}"));
        }
        if reading == Reading::Object {
            return Typed::new(self.context.call(&model::PRESENT, [column]), Type::Object, Nulls::Fail);
        }
        let is_everywhere = scanned.classes.iter().all(|&class| heap.find_field(class, name).is_some());
        Typed::new(column, reading.into(), if is_everywhere { Nulls::Never } else { Nulls::Fail })
    }

    fn warn_of_mistake(&self, name: &str, holders: Holders, is_unknown: bool) {
        self.context.warn(match (holders, name) {
            (Holders::Instances([]), _) => return,
            (Holders::Classes, "name") => "name is read as a static field; for the name of a class, write @name".into(),
            _ if !is_unknown => return,
            (_, "length") => "there is no field length, so it is null; for an array's, write @length".into(),
            _ => {
                let close = suggestion(name, holders.fields(self.context.heap).map(|field| field.0).chain(self.alias));
                format!("there is no field {name}, so it is null{close}")
            }
        });
    }

    pub fn element(&mut self, receiver: &'a ast::Expr, index: &'a ast::Expr) -> Result<Typed> {
        let (sequence, index) = (self.sequence(receiver)?, self.integer(index)?.expr);
        match sequence.of {
            Type::Null | Type::List(_) => self.list_element(sequence, index),
            _ => Ok(self.subscript(sequence, vec![index])),
        }
    }

    pub fn list_element(&self, list: Typed, index: Expr) -> Result<Typed> {
        let Type::List(item) = list.of else { return Ok(Typed::null()) };
        let position = self.context.call(&steps::LIST_POSITION, [index]);
        Ok(Typed::new(self.context.call_sql("array_element", [list.expr, position])?, *item, Nulls::Fail))
    }

    pub fn slice(&mut self, receiver: &'a ast::Expr, first: &'a ast::Expr, last: &'a ast::Expr) -> Result<Typed> {
        let (sequence, bounds) = (self.sequence(receiver)?, vec![self.integer(first)?.expr, self.integer(last)?.expr]);
        Ok(match sequence.of {
            Type::Null => sequence,
            Type::List(_) => {
                let problem = receiver.place.problem(format!("{receiver} is a computed list, which cannot be sliced"));
                return Err(problem
                    .hint("slice the array or collection itself, or use array_slice(list, from, to)")
                    .into());
            }
            _ => self.subscript(sequence, bounds),
        })
    }

    fn sequence(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        let value = self.lower(expr)?;
        match value.of {
            Type::OpenList => self.settle(value),
            Type::Null | Type::Object | Type::Open(_) | Type::List(_) => Ok(value),
            _ => Err(mismatch(expr, &value.of, "an array or a collection").into()),
        }
    }

    /// The element at one position of an array or collection, or the slice between two.
    pub fn subscript(&self, sequence: Typed, positions: Vec<Expr>) -> Typed {
        let element = |class| self.context.heap.class(class).element.map(Reading::from);
        let known = self.scanned(&sequence).and_then(|scanned| element(*scanned.classes.first()?));
        let known = known.filter(|_| self.is_always(&sequence, |class| element(class) == known));
        let (function, open) = match positions.len() {
            1 => (&steps::ELEMENT, Type::Open(ELEMENT_READINGS.into())),
            _ => (&steps::SLICE, Type::OpenList),
        };
        let arguments = [vec![sequence.into_link()], positions, vec![lit(<&str>::from(Reading::Shown))]];
        let read = Typed::new(self.context.call(function, arguments.concat()), open, Nulls::Fail);
        match known {
            Some(reading) => read.read_as(reading),
            None => Typed { expr: checked(read.expr), ..read },
        }
    }
}
