//! Logic, comparison and arithmetic, with Java's types and MAT's two truth values.

use datafusion::logical_expr::{self as plan, Expr, binary_expr, lit};

use super::attributes::Attribute;
use super::expression::{ID_HINT, mismatch};
use super::methods::joined;
use super::scope::{Scope, and_then, or_else};
use super::typed::{Nulls, Type, Typed};
use super::{Context, Result};
use crate::oql::functions::{Reading, checked, numbers};
use crate::oql::syntax::ast::{self, Operator};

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

/// Cuts a long to Java's 32 bits.
fn wrapped(value: Expr, of: &Type) -> Expr {
    if *of == Type::Int { (value << lit(32i64)) >> lit(32i64) } else { value }
}

impl<'a> Scope<'a> {
    pub fn binary(&mut self, left: &'a ast::Expr, operator: Operator, right: &'a ast::Expr) -> Result<Typed> {
        let test = match operator {
            Operator::And | Operator::Or => self.logic(left, operator, right)?,
            Operator::Equal | Operator::Unequal => {
                let (one, other) = (self.lower(left)?, self.lower(right)?);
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

    /// Brings a value as near to the type of the one beside it as it can come.
    pub fn beside(&self, value: Typed, other: &Type) -> Result<Typed> {
        match (&value.of, other.reading()) {
            (Type::Object, _) if *other == Type::Address => self.object_attribute(value, Attribute::ObjectAddress),
            (Type::Open(readings), Some(Reading::Long))
                if readings.iter().any(|&one| Type::from(one).is_fraction()) =>
            {
                Ok(value.read_as(Reading::Double))
            }
            (Type::Open(_), Some(reading)) => Ok(value.read_as(reading)),
            _ => Ok(value),
        }
    }

    fn pair(&self, left: Typed, right: Typed) -> Result<(Typed, Typed)> {
        let (left, right) = (self.settle(left)?.entry_as_object(), self.settle(right)?.entry_as_object());
        let (of_left, of_right) = (left.of.clone(), right.of.clone());
        Ok((self.beside(left, &of_right)?, self.beside(right, &of_left)?))
    }

    /// `written` is the right side.
    pub fn equal(&self, left: Typed, right: Typed, written: &ast::Expr) -> Result<Expr> {
        let has_null = left.of == Type::Null || right.of == Type::Null;
        let (left, right) = if has_null { (left, right) } else { self.pair(left, right)? };
        let nulls = [left.nulls, right.nulls].map(|nulls| nulls != Nulls::Never);
        let common = match (&left.of, &right.of) {
            (Type::Null, _) => return Ok(is_null(right)),
            (_, Type::Null) => return Ok(is_null(left)),
            (one, other) => self.common_type(one, other, written)?,
        };
        let Some(common) = common else {
            return Ok(if nulls == [true; 2] { is_null(left).and(is_null(right)) } else { lit(false) });
        };
        let [left, right] = [left, right].map(|side| self.context.comparable(&side, &common));
        Ok(match nulls {
            [true, true] => binary_expr(left, plan::Operator::IsNotDistinctFrom, right),
            [false, false] if !common.is_fraction() => left.eq(right),
            _ => left.eq(right).is_true(),
        })
    }

    /// `None`, with a warning, for types whose values are never equal.
    pub fn common_type(&self, one: &Type, other: &Type, written: &ast::Expr) -> Result<Option<Type>> {
        let common = one.common(other);
        if common.is_some() {
            return Ok(common);
        }
        let (one_in_words, other_in_words) = (one.in_words(), other.in_words());
        let sides = [one, other];
        if sides.contains(&&Type::Other) {
            return Ok(Some(Type::Other));
        }
        if sides.contains(&&Type::Id) || sides.iter().all(|of| matches!(of, Type::Open(_) | Type::List(_))) {
            let problem =
                written.place.problem(format!("{written} is {other_in_words}, and the other side {one_in_words}"));
            return Err(if sides.contains(&&Type::Id) { problem.hint(ID_HINT) } else { problem }.into());
        }
        let advice =
            if sides.contains(&&Type::Object) { "; compare toString(x), or a field of the object" } else { "" };
        self.context.warn(format!(
            "{written} is {other_in_words} and the other side {one_in_words}, so they are never equal{advice}"
        ));
        Ok(None)
    }

    fn order(&mut self, left: &'a ast::Expr, operator: plan::Operator, right: &'a ast::Expr) -> Result<Expr> {
        let (one, other) = (self.lower(left)?, self.lower(right)?);
        let (one, other) = self.pair(one, other)?;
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
        let value = self.lower(operand)?;
        let value = self.number(self.settle_exactly(value)?, operand)?.required(operand, '-');
        // A product wraps at the smallest long, where a negation would fail.
        let factor = if value.of.is_fraction() { lit(-1.0) } else { lit(-1i64) };
        Ok(Typed { expr: wrapped(value.expr * factor, &value.of), ..value })
    }

    fn arithmetic(&mut self, left: &'a ast::Expr, operator: plan::Operator, right: &'a ast::Expr) -> Result<Typed> {
        let (one, other) = (self.lower(left)?, self.lower(right)?);
        let can_wrap = !matches!(operator, plan::Operator::Divide | plan::Operator::Modulo) && one.of != Type::Text;
        let settle = |side| if can_wrap { self.settle_exactly(side) } else { self.settle(side) };
        let (one, other) = (settle(one)?, settle(other)?);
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
        let result = binary_expr(one.held_as(&of), operator, other.held_as(&of));
        let result = if operator == plan::Operator::Modulo { checked(result) } else { wrapped(result, &of) };
        Ok(Typed::new(result, of, one.nulls.max(other.nulls)))
    }
}
