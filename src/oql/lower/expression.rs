//! Lowers an expression by its kind, and converts values to what their place needs.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, cast, ident, lit};

use super::scope::{Scope, Subject};
use super::typed::{Nulls, Type, Typed};
use super::{Context, Result};
use crate::diagnostic::Hint;
use crate::heap::Facet;
use crate::oql::functions::{Reading, checked, model, names};
use crate::oql::problem::{Place, Problem};
use crate::oql::subjects;
use crate::oql::syntax::ast::{self, Kind, Literal};
use crate::sql::Parameter;
use crate::sql::error::suggestion;
use crate::sql::types::SqlType;

pub(super) const OBJECT_HINT: &str = "toString(x) gives an object's text, and x.value the content of a box";
pub(super) const ID_HINT: &str = "only MAT's own index knows object ids: use @objectAddress";

pub(super) fn mismatch(written: &ast::Expr, found: &Type, needed: &str) -> Problem {
    let problem = written.place.problem(format!("{written} is {}, where {needed} is needed", found.in_words()));
    match found {
        Type::Object => problem.hint(OBJECT_HINT),
        Type::Id => problem.hint(ID_HINT),
        Type::Open(_) => problem.hint("narrow the rows in WHERE, or name the type, as in field(x, \"name\", \"int\")"),
        _ => problem,
    }
}

fn literal(literal: &Literal) -> Typed {
    let (expr, of) = match literal {
        Literal::Null => return Typed::null(),
        Literal::Boolean(value) => (lit(*value), Type::Boolean),
        Literal::Int(value) => (lit(i64::from(*value)), Type::Int),
        Literal::Long(value) => (lit(*value), Type::Long),
        Literal::Address(value) => (lit(*value as i64), Type::Address),
        Literal::Float(value) => (lit(f64::from(*value)), Type::Float),
        Literal::Double(value) => (lit(*value), Type::Double),
        Literal::Char(value) => (lit(value.to_string()), Type::Char),
        Literal::Text(value) => (lit(value), Type::Text),
    };
    Typed::never_null(expr, of)
}

fn literal_of(parameter: Parameter) -> Literal {
    match parameter {
        Parameter::Integer(value) => Literal::Long(value),
        Parameter::Fraction(value) => Literal::Double(value),
        Parameter::Boolean(value) => Literal::Boolean(value),
        Parameter::Address(value) => Literal::Address(value),
        Parameter::Text(value) | Parameter::Numeral(value) => Literal::Text(value),
    }
}

impl Context<'_> {
    /// The value of a literal or a parameter.
    pub(super) fn constant(&self, expr: &ast::Expr) -> Result<Option<Literal>> {
        Ok(match &*expr.kind {
            Kind::Literal(literal) => Some(literal.clone()),
            Kind::Parameter(name) => Some(self.parameter(name, expr.place)?),
            _ => None,
        })
    }

    pub(super) fn constant_text(&self, expr: &ast::Expr) -> Result<String> {
        match self.readings(expr).map(|(_, text)| Literal::Text(text)).or(self.constant(expr)?) {
            Some(Literal::Text(text)) => Ok(text),
            Some(Literal::Char(character)) => Ok(character.into()),
            _ => Err(expr.place.problem(format!("{expr} must be text in quotes, or a parameter with text")).into()),
        }
    }

    fn parameter(&self, name: &str, place: Place) -> Result<Literal> {
        let Some(value) = self.parameters.get(name) else {
            let close = suggestion(name, self.parameters.keys().map(String::as_str));
            let problem = place.problem(format!("${name} has no value{close}"));
            return Err(problem.with_hint(Hint::GiveParameter(name.into())).into());
        };
        Ok(literal_of(value.on_its_own()))
    }

    /// A parameter such as 007 is the text as typed beside text, and a number beside a number.
    pub(super) fn parameter_beside(&self, expr: &ast::Expr, other: &Type) -> Option<Typed> {
        let (typed, text) = self.readings(expr)?;
        match other {
            Type::Text | Type::Char => Some(literal(&Literal::Text(text))),
            _ => other.is_number().then(|| literal(&literal_of(typed))),
        }
    }

    fn readings(&self, expr: &ast::Expr) -> Option<(Parameter, String)> {
        let Kind::Parameter(name) = &*expr.kind else { return None };
        self.parameters.get(name)?.readings()
    }

    /// A value as Java's `String.valueOf` gives it, but NULL for null.
    pub(super) fn as_text(&self, value: Typed, written: &ast::Expr) -> Result<Expr> {
        Ok(match value.of {
            Type::Text | Type::Char => value.expr,
            Type::Object => self.call(&names::AS_TEXT, [value.into_link()]),
            Type::Float => self.call(&names::FRACTION_TEXT, [value.expr, lit(<&str>::from(Reading::Float))]),
            Type::Double => self.call(&names::FRACTION_TEXT, [value.expr, lit(<&str>::from(Reading::Double))]),
            Type::Null | Type::Boolean | Type::Int | Type::Long | Type::Address => {
                cast(value.expr, SqlType::Text.arrow())
            }
            _ => return Err(mismatch(written, &value.of, "text").into()),
        })
    }

    /// Like `as_text`, and the word for null.
    pub(super) fn spelled(&self, value: Typed, written: &ast::Expr) -> Result<Expr> {
        let nulls = value.nulls;
        let text = self.as_text(value, written)?;
        // Unlike `coalesce`, this computes the text once.
        if nulls == Nulls::Never { Ok(text) } else { Ok(self.call(&names::OR_NULL_WORD, [text])) }
    }
}

impl<'a> Scope<'a> {
    /// The value may have an open type.
    pub fn lower(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        if let Some((_, known)) = self.grouped.iter().flatten().find(|(key, _)| *key == expr) {
            return Ok(known.clone());
        }
        match &*expr.kind {
            // It stands for the number that is one too large, which only a minus sign makes a long.
            Kind::Literal(Literal::Long(i64::MIN)) => Err(expr.place.problem("no Java type holds this number").into()),
            Kind::Literal(value) => Ok(literal(value)),
            Kind::Parameter(name) => Ok(literal(&self.context.parameter(name, expr.place)?)),
            Kind::Name(name) => self.name(name, expr.place),
            Kind::Field(receiver, name) => self.member(receiver, name, expr.place),
            Kind::Attribute(Some(receiver), name) if self.is_row(receiver) => self.own_field(name, expr.place),
            Kind::Attribute(receiver, name) => {
                let receiver = match receiver {
                    Some(receiver) => self.lower(receiver)?,
                    None => self.this(expr.place)?,
                };
                self.attribute(receiver, name, expr.place)
            }
            Kind::Method(receiver, name, arguments) => self.method(receiver, name, arguments, expr.place),
            Kind::Call(call) => self.call(call, expr),
            Kind::Index(written, index) => {
                let receiver = self.lower(written)?;
                self.element(receiver, written, index)
            }
            Kind::Slice(receiver, first, last) => self.slice(receiver, first, last),
            Kind::Not(operand) => Ok(Typed::never_null(!self.condition(operand)?, Type::Boolean)),
            Kind::Negative(operand) => self.negative(operand),
            Kind::Binary(left, operator, right) => self.binary(left, *operator, right),
            Kind::Like { value, negated, pattern } => self.like(value, *negated, pattern),
            Kind::In { value, negated, set } => self.membership(value, *negated, set),
            Kind::Implements(value, name) => self.implements(value, name, expr.place),
        }
    }

    /// The value, whose type is open only if it really varies.
    pub fn value(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        let value = self.lower(expr)?;
        self.settle(value)
    }

    /// The value as a column holds it.
    pub fn column(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        let value = self.value(expr)?;
        Ok(if matches!(value.of, Type::Open(_)) { value.read_as(Reading::Shown) } else { value })
    }

    /// The object that a hex number stands for. Any other value stays as it is.
    pub fn pasted(&self, value: Typed, place: Place) -> Result<Typed> {
        if value.of != Type::Address {
            return Ok(value);
        }
        let object = self.context.call(&model::OBJECT_AT, [value.expr.clone()]);
        let Some(&ScalarValue::Int64(Some(number))) = value.expr.as_literal() else {
            return Ok(Typed::new(checked(object), Type::Object, Nulls::Fail));
        };
        self.context.object_at(number as u64, place)?;
        Ok(Typed::never_null(object, Type::Object))
    }

    /// A value that is compared with text, or matched against a pattern.
    pub fn text(&self, value: Typed, written: &ast::Expr) -> Result<Typed> {
        if value.of == Type::Object {
            self.context.heap.require(Facet::FieldValues)?;
            self.context.heap.require_contents()?;
        }
        if self.is_string(&value) {
            return Ok(Typed::never_null(ident(subjects::TEXT), Type::Text));
        }
        self.require_text(&value, written.place)?;
        let nulls = value.nulls;
        Ok(Typed::new(self.context.as_text(value, written)?, Type::Text, nulls))
    }

    pub fn object(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        let value = self.lower(expr)?.entry_as_object();
        let value = self.pasted(value, expr.place)?;
        match &value.of {
            Type::Null => Ok(Typed::new(value.held_as(&Type::Object), Type::Object, value.nulls)),
            Type::Object | Type::Id => Ok(Typed { of: Type::Object, ..value }),
            Type::Open(readings) if readings.contains(&Reading::Object) => Ok(value.read_as(Reading::Object)),
            other => Err(mismatch(expr, other, "an object").into()),
        }
    }

    pub fn number(&self, value: Typed, written: &ast::Expr) -> Result<Typed> {
        match &value.of {
            Type::Null => Ok(Typed::new(value.held_as(&Type::Long), Type::Long, value.nulls)),
            of if of.is_number() => Ok(value),
            other => Err(mismatch(written, other, "a number").into()),
        }
    }

    pub fn integer(&mut self, expr: &'a ast::Expr) -> Result<Typed> {
        let value = self.value(expr)?;
        match self.number(value, expr)? {
            value if value.of.is_integer() => Ok(value),
            _ => Err(expr.place.problem(format!("{expr} is a fraction, where a whole number is needed")).into()),
        }
    }

    /// True or false, never NULL. As in MAT, null, 0 and empty text are false, and all else is true.
    pub fn condition(&mut self, expr: &'a ast::Expr) -> Result<Expr> {
        let value = self.value(expr)?;
        self.refuse_boolean_boxes(&value, expr)?;
        let test = match value.of {
            Type::Boolean => value.expr,
            Type::Text => value.expr.not_eq(lit("")),
            Type::Open(_) | Type::Other => return Err(mismatch(expr, &value.of, "a condition").into()),
            _ if value.of.is_number() => self.context.comparable(&value, &Type::Double).not_eq(lit(0.0)).is_true(),
            _ => return Ok(value.expr.is_not_null()),
        };
        Ok(if value.nulls == Nulls::Never { test } else { test.is_true() })
    }

    /// Whether the expression is the alias of a subquery's rows.
    pub fn is_row(&self, expr: &ast::Expr) -> bool {
        matches!(self.subject, Subject::Row(_)) && self.is_alias(expr)
    }

    pub fn is_alias(&self, expr: &ast::Expr) -> bool {
        matches!(&*expr.kind, Kind::Name(name) if Some(name.as_str()) == self.alias)
    }
}
