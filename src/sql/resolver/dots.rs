//! Types each step of a path such as `o.customer.country`, and each use of a Java array as a list.

use std::collections::BTreeSet;

use datafusion::common::{Result, plan_err};
use datafusion::logical_expr::{Expr, ExprSchemable, lit};

use super::pending::Ask;
use super::{Place, Resolver};
use crate::heap::{Facet, Heap, ValueType};
use crate::sql::error::suggestion;
use crate::sql::functions::elements::ELEMENTS;
use crate::sql::functions::{ARRAY_LENGTH, STEP};
use crate::sql::reference::is_reference;
use crate::sql::types::{SqlType, type_name};

impl Resolver {
    /// The field's spelling and its types, in the first snapshot that has such a field.
    fn declaration(&self, written: &str) -> Result<(String, BTreeSet<SqlType>)> {
        self.snapshots.find(|snapshot| {
            snapshot.heap().require(Facet::FieldValues)?;
            let name = spelling(snapshot.heap(), written)?;
            Ok((name.to_owned(), declared_types(snapshot.heap(), name)))
        })
    }
}

impl Place<'_> {
    /// A step is typed by its name over all classes. Only where they disagree are the rows asked.
    pub fn step(&self, object: Expr, written: &str) -> Result<Expr> {
        let object = self.pasted(object);
        let (of, heading) = (object.get_type(self.schema)?, object.schema_name().to_string());
        if !is_reference(&of) && !of.is_null() {
            return plan_err!("{heading} is {}, not a reference, so it has no field {written}", type_name(&of));
        }
        let (name, declared) = self.resolver.declaration(written)?;
        let step = |object, types: BTreeSet<String>| {
            if types.len() > 1 {
                let calls: Vec<_> = types.iter().map(|of| format!("field({heading}, '{name}', '{of}')")).collect();
                return plan_err!("{heading}.{name} has more than one type here: write {}", calls.join(" or "));
            }
            Ok(self.call(&STEP, [object, lit(&name)].into_iter().chain(types.into_iter().map(lit)).collect()))
        };
        if declared.len() == 1 {
            return step(object, declared.iter().map(ToString::to_string).collect());
        }
        self.ask(Ask::Field(&name), object, format!("{heading}.{name}"), |object, found| step(object, found.types))
    }

    /// The elements, if the expression is a reference to an array.
    pub fn list(&self, expr: Expr) -> Result<Expr> {
        let array = self.pasted(expr);
        if !is_reference(&self.type_of(&array)) {
            return Ok(array);
        }
        let heading = array.schema_name().to_string();
        self.ask(Ask::Element, array, heading, |array, found| self.elements(array, Vec::from_iter(found.types)))
    }

    fn elements(&self, array: Expr, types: Vec<String>) -> Result<Expr> {
        let heading = array.schema_name().to_string();
        if let Some(class) = types.iter().find(|name| name.parse::<ValueType>().is_err()) {
            return plan_err!(
                "{heading} holds a {class}, which is not an array: for a collection, use the table collection_elements"
            );
        }
        if types.len() > 1 {
            return plan_err!(
                "{heading} holds arrays of {}: select the rows of one type first",
                types.join(" and of ")
            );
        }
        Ok(self.call(&ELEMENTS, vec![array, lit(types.concat())]))
    }
}

/// The field name that the user means: an exact match, or else one in another letter case.
fn spelling<'a>(heap: &'a Heap, written: &str) -> Result<&'a str> {
    let names =
        || heap.classes().flat_map(|(_, class)| &class.fields).map(|field| field.name.as_str()).chain([ARRAY_LENGTH]);
    let lower = written.to_lowercase();
    let exact = [written, &lower].into_iter().find_map(|wanted| names().find(|&name| name == wanted));
    match exact.or_else(|| names().find(|name| name.eq_ignore_ascii_case(written))) {
        Some(name) => Ok(name),
        None => plan_err!("no class has a field {written}{}", suggestion(written, names())),
    }
}

fn declared_types(heap: &Heap, name: &str) -> BTreeSet<SqlType> {
    let fields = heap.classes().flat_map(|(_, class)| &class.fields).filter(|field| field.name == name);
    fields.map(|field| field.value_type.into()).chain((name == ARRAY_LENGTH).then_some(SqlType::Integer)).collect()
}
