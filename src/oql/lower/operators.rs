//! Logic, comparison and arithmetic, with MAT's two truth values.

use datafusion::common::ScalarValue;
use datafusion::logical_expr::{self as plan, Expr, binary_expr, lit};

use super::attributes::Attribute;
use super::expression::{ID_HINT, OBJECT_HINT, mismatch};
use super::methods::joined;
use super::scope::{Scope, and_then, or_else};
use super::typed::{Nulls, Type, Typed};
use super::{Context, Result};
use crate::oql::functions::{Reading, checked, numbers};
use crate::oql::syntax::ast::{self, Kind, Literal, Operator};

impl Context<'_> {
    /// The value as one of type `common`, for Arrow to compare as Java does.
    pub(super) fn comparable(&self, value: &Typed, common: &Type) -> Expr {
        match (value.of.is_fraction(), common.is_fraction()) {
            (true, _) => self.call(&numbers::ORDERED, [value.expr.clone()]),
            (false, true) => value.held_as(common),
            (false, false) => value.expr.clone(),
        }
    }
}

fn is_null(value: Typed) -> Expr {
    match value.of {
        Type::Open(_) => value.read_as(Reading::Type).expr.is_null(),
        _ => value.expr.is_null(),
    }
}

/// `toString` gives a word for null, so a test of it for null is about its argument.
fn tested_for_null<'a>(side: &'a ast::Expr, other: &ast::Expr) -> &'a ast::Expr {
    match (&*side.kind, &*other.kind) {
        (Kind::Call(call), Kind::Literal(Literal::Null)) if call.name == "toString" => {
            match call.arguments.as_deref() {
                Some([argument]) => argument,
                _ => side,
            }
        }
        _ => side,
    }
}

/// A constant such as 0.1 as the float that is written so, unless it is out of a float's range.
fn narrowed(value: Typed) -> Typed {
    match value.expr.as_literal() {
        Some(&ScalarValue::Float64(Some(number))) if (number as f32).is_normal() => {
            Typed::never_null(lit(f64::from(number as f32)), Type::Float)
        }
        _ => value,
    }
}

impl<'a> Scope<'a> {
    pub fn binary(&mut self, left: &'a ast::Expr, operator: Operator, right: &'a ast::Expr) -> Result<Typed> {
        let test = match operator {
            Operator::And | Operator::Or => self.logic(left, operator, right)?,
            Operator::Equal | Operator::Unequal => {
                let (one, other) = self.operands(tested_for_null(left, right), tested_for_null(right, left))?;
                let is_equal = self.equal(one, other, right)?;
                if operator == Operator::Equal { is_equal } else { !is_equal }
            }
            Operator::Less => self.order(left, plan::Operator::Lt, right)?,
            Operator::AtMost => self.order(left, plan::Operator::LtEq, right)?,
            Operator::Greater => self.order(left, plan::Operator::Gt, right)?,
            Operator::AtLeast => self.order(left, plan::Operator::GtEq, right)?,
            Operator::Plus => return self.arithmetic(left, plan::Operator::Plus, right),
            Operator::Minus => return self.arithmetic(left, plan::Operator::Minus, right),
            Operator::Times => return self.arithmetic(left, plan::Operator::Multiply, right),
            Operator::Divide => return self.arithmetic(left, plan::Operator::Divide, right),
            Operator::Remainder => return self.arithmetic(left, plan::Operator::Modulo, right),
        };
        Ok(Typed::never_null(test, Type::Boolean))
    }

    fn logic(&mut self, left: &'a ast::Expr, operator: Operator, right: &'a ast::Expr) -> Result<Expr> {
        let left = self.condition(left)?;
        self.guards.push(if operator == Operator::And { left.clone() } else { !left.clone() });
        let right = self.condition(right)?;
        self.guards.pop();
        if operator == Operator::And { and_then(left, right) } else { or_else(left, right) }
    }

    fn operands(&mut self, left: &'a ast::Expr, right: &'a ast::Expr) -> Result<(Typed, Typed)> {
        let (one, other) = (self.lower(left)?, self.lower(right)?);
        let one = self.context.parameter_beside(left, &other.of).unwrap_or(one);
        let other = self.context.parameter_beside(right, &one.of).unwrap_or(other);
        Ok((one, other))
    }

    /// Brings a value as near to the type of the one beside it as it can come.
    pub fn beside(&self, value: Typed, other: &Type, written: &ast::Expr) -> Result<Typed> {
        match (&value.of, other) {
            (Type::Object, Type::Address) => self.object_attribute(value, Attribute::ObjectAddress),
            (Type::Address, Type::Object | Type::Id) => {
                Ok(Typed::new(self.context.call_sql("object_at", [value.expr])?, Type::Object, Nulls::Pass))
            }
            (Type::Object, Type::Text | Type::Char) => self.text(value, written),
            (Type::Double, Type::Float) => Ok(narrowed(value)),
            (Type::Open(readings), Type::Address | Type::Text) if readings.contains(&Reading::Object) => {
                self.beside(value.read_as(Reading::Object), other, written)
            }
            (Type::Open(readings), _) => Ok(match other.reading() {
                Some(Reading::Long) if readings.iter().any(|&one| Type::from(one).is_fraction()) => {
                    value.read_as(Reading::Double)
                }
                Some(reading) => value.read_as(reading),
                None => value,
            }),
            _ => Ok(value),
        }
    }

    fn pair(&self, left: Typed, right: Typed, written: &ast::Expr) -> Result<(Typed, Typed)> {
        let (left, right) = (self.settle(left)?.entry_as_object(), self.settle(right)?.entry_as_object());
        // The side that is not spelt out goes first: the address of an object is what a scan can look up.
        if left.expr.as_literal().is_some() {
            let right = self.beside(right, &left.of, written)?;
            return Ok((self.beside(left, &right.of, written)?, right));
        }
        let left = self.beside(left, &right.of, written)?;
        let right = self.beside(right, &left.of, written)?;
        Ok((left, right))
    }

    /// `written` is the right side.
    pub fn equal(&self, left: Typed, right: Typed, written: &ast::Expr) -> Result<Expr> {
        let has_null = left.of == Type::Null || right.of == Type::Null;
        let (left, right) = if has_null { (left, right) } else { self.pair(left, right, written)? };
        let nulls = [left.nulls, right.nulls].map(|nulls| nulls != Nulls::Never);
        let common = match (&left.of, &right.of) {
            (Type::Null, _) => return Ok(is_null(right)),
            (_, Type::Null) => return Ok(is_null(left)),
            (one, other) => self.common_type(one, other, written)?,
        };
        let [left, right] = [left, right].map(|side| self.context.comparable(&side, &common));
        Ok(match nulls {
            [true, true] => binary_expr(left, plan::Operator::IsNotDistinctFrom, right),
            [false, false] if !common.is_fraction() => left.eq(right),
            _ => left.eq(right).is_true(),
        })
    }

    /// Fails for types whose values are never equal.
    pub fn common_type(&self, one: &Type, other: &Type, written: &ast::Expr) -> Result<Type> {
        let sides = [one, other];
        if let Some(common) = one.common(other).or(sides.contains(&&Type::Other).then_some(Type::Other)) {
            return Ok(common);
        }
        let message = format!("{written} is {}, and the other side {}", other.in_words(), one.in_words());
        let problem = written.place.problem(message);
        Err(match sides {
            _ if sides.contains(&&Type::Id) => problem.hint(ID_HINT),
            [Type::Entry, _] | [_, Type::Entry] => problem.hint("an entry has a @key, which in a set is the element"),
            [Type::Object, _] | [_, Type::Object] => problem.hint(OBJECT_HINT),
            _ => problem,
        }
        .into())
    }

    fn order(&mut self, left: &'a ast::Expr, operator: plan::Operator, right: &'a ast::Expr) -> Result<Expr> {
        let (one, other) = self.operands(left, right)?;
        let (one, other) = (self.settle(one)?, self.settle(other)?);
        // By its text, a box with 100 would come before "30".
        let is_text = |side: &Typed| matches!(side.of, Type::Text | Type::Char);
        let (one, other) = if is_text(&one) || is_text(&other) { (one, other) } else { self.pair(one, other, right)? };
        let is_ordered = |of: &Type| {
            of.is_number() || matches!(of, Type::Text | Type::Char | Type::Boolean | Type::Null | Type::Other)
        };
        if let Some((side, written)) =
            [(&one, left), (&other, right)].into_iter().find(|(side, _)| !is_ordered(&side.of))
        {
            return Err(mismatch(written, &side.of, "a number or text").into());
        }
        let common = one.of.common(&other.of).or([&one.of, &other.of].contains(&&Type::Other).then_some(Type::Other));
        let common = common.ok_or_else(|| mismatch(right, &other.of, one.of.in_words()))?;
        let [one, other] = [(one, left), (other, right)].map(|(side, written)| {
            let side = if side.of == Type::Null { Typed { expr: side.held_as(&common), ..side } } else { side };
            side.required(written, operator)
        });
        let test =
            binary_expr(self.context.comparable(&one, &common), operator, self.context.comparable(&other, &common));
        Ok(if one.nulls.max(other.nulls) == Nulls::Never && !common.is_fraction() { test } else { test.is_true() })
    }

    pub fn negative(&mut self, operand: &'a ast::Expr) -> Result<Typed> {
        if let Kind::Literal(Literal::Long(i64::MIN)) = *operand.kind {
            return Ok(Typed::never_null(lit(i64::MIN), Type::Long));
        }
        let value = self.value(operand)?;
        let value = self.number(value, operand)?.required(operand, '-');
        let expr = match value.expr {
            // It stays a constant, to be narrowed beside a float.
            Expr::Literal(ScalarValue::Float64(Some(number)), _) => lit(-number),
            fraction if value.of.is_fraction() => -fraction,
            whole => self.context.call(&numbers::SUBTRACT, [lit(0i64), whole]),
        };
        Ok(Typed::new(expr, if value.of == Type::Address { Type::Long } else { value.of }, value.nulls))
    }

    fn arithmetic(&mut self, left: &'a ast::Expr, operator: plan::Operator, right: &'a ast::Expr) -> Result<Typed> {
        let (one, other) = (self.value(left)?, self.value(right)?);
        if operator == plan::Operator::Plus && one.of == Type::Text {
            let one = one.required(left, operator);
            return Ok(Typed { expr: joined(one.expr, self.context.spelled(other, right)?), ..one });
        }
        let (one, other) =
            (self.number(one, left)?.required(left, operator), self.number(other, right)?.required(right, operator));
        let of = match (&one.of, &other.of) {
            (Type::Int, Type::Int) if operator != plan::Operator::Divide => Type::Int,
            (a, b) if a.is_integer() && b.is_integer() && operator != plan::Operator::Divide => Type::Long,
            _ => Type::Double,
        };
        let nulls = one.nulls.max(other.nulls);
        let [one, other] = [one, other].map(|side| match side.of {
            Type::Float => self.context.call(&numbers::WIDENED, [side.expr]),
            _ => side.held_as(&of),
        });
        let result = match operator {
            plan::Operator::Modulo => checked(one % other),
            _ if of.is_fraction() => binary_expr(one, operator, other),
            plan::Operator::Plus => self.context.call(&numbers::ADD, [one, other]),
            plan::Operator::Minus => self.context.call(&numbers::SUBTRACT, [one, other]),
            _ => self.context.call(&numbers::MULTIPLY, [one, other]),
        };
        Ok(Typed::new(result, of, nulls))
    }
}
