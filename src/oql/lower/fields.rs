//! Names and fields.

use std::collections::BTreeSet;

use datafusion::logical_expr::{Expr, ident, lit};

use super::Result;
use super::attributes::Attribute;
use super::scope::{Scanned, Scope, Subject};
use super::typed::{Nulls, Type, Typed};
use crate::heap::{ClassId, Contents, Facet, Heap};
use crate::oql::functions::{ENTRY_KEY, ENTRY_VALUE, Reading, model, steps};
use crate::oql::problem::{Place, Problem};
use crate::oql::subjects::{self, field_column};
use crate::oql::syntax::ast;
use crate::sql::error::suggestion;
use crate::sql::types::SqlType;

/// The objects that a field may be read from.
#[derive(Clone, Copy)]
enum Holders<'a> {
    Any,
    Classes,
    Instances(&'a [ClassId]),
}

impl Holders<'_> {
    /// The names and types of their fields. A class object has its statics, and an array its length.
    fn fields(self, heap: &Heap) -> Box<dyn Iterator<Item = (&str, Reading)> + '_> {
        let statics = heap.classes().flat_map(|(_, class)| &class.statics);
        let statics = statics.map(|field| (field.name.as_str(), field.value.value_type().into()));
        let declared = |class: ClassId| {
            let length = heap.class(class).element.map(|_| (steps::ARRAY_LENGTH, Reading::Int));
            heap.class(class).fields.iter().map(|field| (field.name.as_str(), field.value_type.into())).chain(length)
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
            _ => self.pasted(receiver, place)?,
        };
        // On anything but an object, MAT takes a name for an attribute.
        if !matches!(receiver.of, Type::Object | Type::Open(_)) {
            return self.attribute(receiver, name, place);
        }
        if let Some(attribute) = self.attribute_meant(&receiver, name)? {
            return self.object_attribute(receiver, attribute);
        }
        let heap = self.context.heap;
        heap.require(Facet::FieldValues)?;
        let scanned = self.scanned(&receiver).filter(|_| !self.is_class(&receiver));
        let holders = match scanned {
            Some(scanned) => {
                self.refuse_hidden(scanned, name, place)?;
                if let Some(&(_, reading)) = scanned.fields.iter().find(|(field, _)| field == name) {
                    return Ok(self.field_column(scanned, name, reading));
                }
                Holders::Instances(&scanned.classes)
            }
            None if self.is_class(&receiver) => Holders::Classes,
            None => Holders::Any,
        };
        let readings: BTreeSet<_> = holders.fields(heap).filter(|field| field.0 == name).map(|field| field.1).collect();
        let Some(&first) = readings.first() else {
            let holders = scanned.map_or(holders, |scanned| Holders::Instances(&scanned.wanted));
            let is_known =
                matches!(holders, Holders::Instances([])) || holders.fields(heap).any(|field| field.0 == name);
            return if is_known { Ok(Typed::null()) } else { Err(self.unknown_field(name, holders, place).into()) };
        };
        if scanned.is_none()
            && let Some(class) = self.misfit(&receiver, |object| self.has_field(object, name))?
        {
            let holders =
                if self.is_class(&receiver) { holders } else { Holders::Instances(heap.classes_named(&class)) };
            return Err(self.unknown_field(name, holders, place).into());
        }
        let read = self.context.call(&steps::FIELD, [receiver.into_link(), lit(name), lit(<&str>::from(first))]);
        Ok(Typed::new(read, if readings.len() == 1 { first.into() } else { Type::Open(readings) }, Nulls::Fail))
    }

    fn field_column(&self, scanned: &Scanned, name: &str, reading: Reading) -> Typed {
        let (column, heap) = (ident(field_column(name)), self.context.heap);
        if reading == Reading::Object {
            return Typed::new(self.context.call(&model::PRESENT, [column]), Type::Object, Nulls::Fail);
        }
        if heap.info().contents == Contents::Blanked {
            return Typed::new(column, reading.into(), Nulls::Fail);
        }
        let is_everywhere = scanned.classes.iter().all(|&class| heap.find_field(class, name).is_some());
        Typed::new(column, reading.into(), if is_everywhere { Nulls::Never } else { Nulls::Fail })
    }

    fn has_field(&self, object: Expr, name: &str) -> Expr {
        self.context.call(&steps::HAS_FIELD, [object, lit(name)])
    }

    /// jhat writes `a.length` and `classof(x).name` without an `@`.
    fn attribute_meant(&self, receiver: &Typed, name: &str) -> Result<Option<Attribute>> {
        let heap = self.context.heap;
        Ok(match name {
            steps::ARRAY_LENGTH if self.is_always(receiver, |class| heap.class(class).element.is_some()) => {
                Some(Attribute::Length)
            }
            "name" if self.is_class(receiver) || self.is_always(receiver, |class| class == heap.class_class()) => {
                let is_static_of_all = self.misfit(receiver, |class| !self.has_field(class, name))?.is_some();
                (!is_static_of_all).then_some(Attribute::Name)
            }
            _ => None,
        })
    }

    /// Of two fields with one name, MAT reads the superclass's, and Java that of the class in `FROM`.
    fn refuse_hidden(&self, scanned: &Scanned, name: &str, place: Place) -> Result<()> {
        let heap = self.context.heap;
        if scanned.classes.contains(&heap.class_class()) {
            return Ok(());
        }
        let has_rows = |named| scanned.classes.iter().any(|&class| heap.lineage(class).any(|one| one == named));
        let twins = scanned.named.iter().find_map(|&class| {
            let (own, inherited) = heap.find_field(class, name).zip(steps::find_field(heap, class, name))?;
            (own != inherited && has_rows(class)).then_some((own, inherited))
        });
        let Some((own, inherited)) = twins else { return Ok(()) };
        let [below, above] = [own, inherited].map(|slot| &heap.class(slot.declared_in).name);
        let of = <&str>::from(SqlType::from(own.value_type));
        let problem = place.problem(format!("{below} and its superclass {above} both have a field {name}"));
        let hint = format!("field(x, \"{name}\", \"{of}\") reads the first, and FROM INSTANCEOF {above} the second");
        Err(problem.hint(hint).into())
    }

    fn unknown_field(&self, name: &str, holders: Holders, place: Place) -> Problem {
        let heap = self.context.heap;
        let close = suggestion(name, holders.fields(heap).map(|field| field.0).chain(self.alias));
        let (message, classes) = match holders {
            Holders::Classes => (format!("there is no static field {name}"), &[][..]),
            Holders::Instances(classes @ [only]) => {
                (format!("{} has no field {name}", heap.class(*only).name), classes)
            }
            Holders::Instances(classes) => (format!("none of these classes has a field {name}"), classes),
            Holders::Any => (format!("no class has a field {name}"), &[][..]),
        };
        let problem = place.problem(message + &close);
        let mut lineages = classes.iter().flat_map(|&class| heap.lineage(class));
        if lineages.any(|class| heap.class(class).static_value(name).is_some()) {
            problem.hint(format!("a static is read from its class: classof(x).{name}"))
        } else if matches!(name, steps::ARRAY_LENGTH | "count" | "size") {
            problem.hint("toString(s).length() counts characters, and size(x) the elements of an array or collection")
        } else if name.parse::<Attribute>().is_ok() {
            problem.hint(format!("for the attribute, write @{name}"))
        } else {
            problem
        }
    }
}
