//! Methods. As in MAT, they run on text, on lists and on its model, never on the heap's own objects.

use datafusion::logical_expr::{Expr, Operator, binary_expr, ident, lit, when};

use super::Result;
use super::attributes::Attribute;
use super::expression::mismatch;
use super::scope::Scope;
use super::typed::{Nulls, Type, Typed};
use crate::oql::functions::{ENTRY_KEY, ENTRY_VALUE, checked, model, names, strings};
use crate::oql::problem::{Place, Problem};
use crate::oql::subjects;
use crate::oql::syntax::{JAVASCRIPT_HINT, ast};
use crate::sql::functions::Function;

const MAX_STEPS: usize = 8;

impl<'a> Scope<'a> {
    pub fn method(
        &mut self,
        written: &'a ast::Expr,
        name: &str,
        arguments: &'a [ast::Expr],
        place: Place,
    ) -> Result<Typed> {
        if !self.is_alias(written) && written.to_string() == "heap" {
            return Err(written.place.problem("there is no object heap").hint(JAVASCRIPT_HINT).into());
        }
        if let ("get", [column], true) = (name, arguments, self.is_row(written)) {
            return self.own_field(&self.context.constant_text(column)?, place);
        }
        let receiver = self.lower(written)?;
        let receiver = self.pasted(receiver, written.place)?;
        self.method_of(receiver, written, name, arguments, place)
    }

    /// A method without a receiver is one of the object that the row is about. `None` if the name is no method's.
    pub fn own_method(&mut self, name: &str, arguments: &'a [ast::Expr], call: &ast::Expr) -> Result<Option<Typed>> {
        let is_method = match arguments {
            [] => matches!(name, "toString" | "hasSuperClass") || attribute_of_getter(name).is_some(),
            [_] => matches!(name, "getValueAt" | "equals" | "doesExtend" | "resolveValue"),
            _ => false,
        };
        is_method.then(|| self.method_of(self.this(call.place)?, call, name, arguments, call.place)).transpose()
    }

    fn method_of(
        &mut self,
        receiver: Typed,
        written: &ast::Expr,
        name: &str,
        arguments: &'a [ast::Expr],
        place: Place,
    ) -> Result<Typed> {
        if let ("getValueAt", [index]) = (name, arguments) {
            return self.element(receiver, written, index);
        }
        if let Some(attribute) = attribute_of_getter(name).filter(|_| arguments.is_empty() && receiver.of != Type::Text)
        {
            return self.attribute(receiver, &attribute, place);
        }
        let receiver = self.settle(receiver)?.entry_as_object();
        let of = receiver.of.clone();
        let result = match (&of, name, arguments) {
            (Type::Null, ..) => Some(receiver),
            (Type::Text, ..) => self.text_method(receiver, name, arguments)?,
            (Type::List(_), ..) => self.list_method(receiver, name, arguments)?,
            (Type::Object, ..) => self.object_method(receiver, name, arguments, place)?,
            (_, "toString", []) => {
                let nulls = receiver.nulls;
                Some(Typed::new(self.context.as_text(receiver, written)?, Type::Text, nulls))
            }
            _ => None,
        };
        Ok(result.ok_or_else(|| unknown(&of, name, arguments.len(), place))?)
    }

    fn object_method(
        &mut self,
        object: Typed,
        name: &str,
        arguments: &'a [ast::Expr],
        place: Place,
    ) -> Result<Option<Typed>> {
        let nulls = object.nulls;
        if name == "toString" {
            self.context.heap.require_contents()?;
        }
        let (expr, of) = match (name, arguments) {
            ("toString", []) if self.is_string(&object) => (ident(subjects::TEXT), Type::Text),
            ("toString", []) => (self.context.call(&names::BEST_NAME, [object.into_link()]), Type::Text),
            ("equals", [other]) => (self.equals(object, other)?, Type::Boolean),
            ("hasSuperClass", []) => {
                (checked(self.context.call(&model::HAS_SUPER_CLASS, [object.expr])), Type::Boolean)
            }
            ("doesExtend", [class]) => {
                let class = match self.context.constant(class)? {
                    Some(ast::Literal::Text(name)) => lit(self.context.supertype(&name, class.place)?),
                    _ => self.text_argument(class)?.expr,
                };
                (checked(self.context.call(&model::DOES_EXTEND, [object.into_link(), class])), Type::Boolean)
            }
            ("resolveValue", [path]) => {
                let path = self.context.constant_text(path)?;
                if path.split('.').count() > MAX_STEPS {
                    return Err(place.problem(format!("this path has more than {MAX_STEPS} steps")).into());
                }
                return path.split('.').try_fold(object, |object, step| self.field(object, step, place)).map(Some);
            }
            _ => return Ok(None),
        };
        Ok(Some(Typed::new(expr, of, nulls)))
    }

    pub fn is_string(&self, object: &Typed) -> bool {
        self.is_always(object, |class| self.context.heap.is_string(class))
    }

    /// NULL where the receiver is, as for any method.
    fn equals(&mut self, receiver: Typed, other: &'a ast::Expr) -> Result<Expr> {
        let argument = self.context.parameter_beside(other, &receiver.of).map_or_else(|| self.value(other), Ok)?;
        if receiver.of == Type::Object {
            self.refuse_values(&argument, other, "equals")?;
        }
        if argument.nulls == Nulls::Never && argument.of == receiver.of {
            return Ok(receiver.expr.eq(argument.expr));
        }
        let is_there = receiver.repeated(other.place)?.is_not_null();
        let is_equal = self.equal(receiver, argument, other)?;
        Ok(when(is_there, is_equal).end()?)
    }

    fn list_method(&mut self, list: Typed, name: &str, arguments: &'a [ast::Expr]) -> Result<Option<Typed>> {
        Ok(Some(match (name, arguments) {
            ("size", []) => self.list_size(list)?,
            ("isEmpty", []) => {
                let size = self.list_size(list)?;
                Typed::new(size.expr.eq(lit(0i64)), Type::Boolean, size.nulls)
            }
            ("get", [index]) => {
                let index = self.integer(index)?.expr;
                self.list_element(list, index)?
            }
            _ => return Ok(None),
        }))
    }

    fn text_argument(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        let value = self.context.parameter_beside(expr, &Type::Text).map_or_else(|| self.value(expr), Ok)?;
        match value.of {
            Type::Text | Type::Char | Type::Null => Ok(value.required(expr, "a method")),
            _ => Err(mismatch(expr, &value.of, "text").into()),
        }
    }

    fn text_method(&mut self, text: Typed, name: &str, arguments: &'a [ast::Expr]) -> Result<Option<Typed>> {
        let (context, mut nulls) = (self.context, text.nulls);
        match (name, arguments) {
            ("equals", [other]) => return Ok(Some(Typed::new(self.equals(text, other)?, Type::Boolean, nulls))),
            ("matches", [pattern]) => {
                let test = context.matches(text.expr, &context.constant_text(pattern)?, pattern.place)?;
                return Ok(Some(Typed::new(test, Type::Boolean, nulls)));
            }
            _ => {}
        }
        let mut operands = vec![text.expr];
        for (position, argument) in arguments.iter().enumerate() {
            let is_position = matches!((name, position), ("substring" | "charAt", _) | ("indexOf", 1));
            let value = if is_position {
                self.integer(argument)?.required(argument, "a method")
            } else {
                self.text_argument(argument)?
            };
            nulls = nulls.max(value.nulls);
            operands.push(value.expr);
        }
        let own = |function: &'static Function| context.call(function, operands.clone());
        let sql = |function| context.call_sql(function, operands.clone());
        let lower = |expr: &Expr| context.call_sql("lower", [expr.clone()]);
        let (expr, of) = match (name, &operands[..]) {
            ("toString" | "intern", [text]) => (text.clone(), Type::Text),
            ("length", [_]) => (own(&strings::LENGTH), Type::Int),
            ("hashCode", [_]) => (own(&strings::HASH_CODE), Type::Int),
            ("isEmpty", [text]) => (text.clone().eq(lit("")), Type::Boolean),
            ("trim", [_]) => (own(&strings::TRIM), Type::Text),
            ("toLowerCase", [_]) => (sql("lower")?, Type::Text),
            ("toUpperCase", [_]) => (sql("upper")?, Type::Text),
            ("startsWith", [_, _]) => (sql("starts_with")?, Type::Boolean),
            ("endsWith", [_, _]) => (sql("ends_with")?, Type::Boolean),
            ("contains", [_, _]) => (sql("contains")?, Type::Boolean),
            ("equalsIgnoreCase", [text, other]) => (lower(text)?.eq(lower(other)?), Type::Boolean),
            ("compareTo", [_, _]) => (own(&strings::COMPARE_TO), Type::Int),
            ("indexOf", [_, _] | [_, _, _]) => (own(&strings::INDEX_OF), Type::Int),
            ("lastIndexOf", [_, _]) => (own(&strings::LAST_INDEX_OF), Type::Int),
            ("substring", [_, _] | [_, _, _]) => (checked(own(&strings::SUBSTRING)), Type::Text),
            ("charAt", [_, _]) => (checked(own(&strings::CHAR_AT)), Type::Char),
            ("concat", [text, other]) => (joined(text.clone(), other.clone()), Type::Text),
            ("replace", [_, _, _]) => (sql("replace")?, Type::Text),
            _ => return Ok(None),
        };
        Ok(Some(Typed::new(expr, of, nulls)))
    }
}

pub(super) fn joined(left: Expr, right: Expr) -> Expr {
    binary_expr(left, Operator::StringConcat, right)
}

/// The attribute that a getter such as `getUsedHeapSize` is for.
fn attribute_of_getter(method: &str) -> Option<String> {
    let (initial, rest) = method.strip_prefix("get").or_else(|| method.strip_prefix("is"))?.split_at_checked(1)?;
    let is_known = |name: &str| name.parse::<Attribute>().is_ok() || [ENTRY_KEY, ENTRY_VALUE].contains(&name);
    Some(initial.to_ascii_lowercase() + rest).filter(|name| !name.starts_with(initial) && is_known(name))
}

fn unknown(of: &Type, name: &str, arguments: usize, place: Place) -> Problem {
    let plural = if arguments == 1 { "" } else { "s" };
    let message = format!("this is {}, which has no method {name} with {arguments} argument{plural}", of.in_words());
    place.problem(message).hint(match (of, name) {
        (Type::Object, "size" | "isEmpty") => {
            "an object's own methods cannot run: size(x) counts a collection's elements"
        }
        (Type::Object, "get") => "an object's own methods cannot run: write x[i], or map_get(x, key)",
        (Type::Object, _) => "an object's own methods cannot run: read its fields, or work on toString(x)",
        (_, "test" | "match") => "for a regular expression, write x LIKE \"pattern\"",
        _ => "SQL's functions work here too, such as split_part and regexp_replace",
    })
}
