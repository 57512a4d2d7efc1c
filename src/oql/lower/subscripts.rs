//! Elements and slices of arrays, collections and lists.

use datafusion::logical_expr::{Expr, lit};

use super::Result;
use super::expression::mismatch;
use super::scope::Scope;
use super::typed::{Nulls, Type, Typed};
use crate::oql::functions::{Reading, checked, steps};
use crate::oql::syntax::ast;

const ELEMENT_READINGS: [Reading; 8] = {
    use Reading::*;
    [Object, Entry, Boolean, Char, Int, Long, Float, Double]
};

impl<'a> Scope<'a> {
    pub fn element(&mut self, receiver: Typed, written: &ast::Expr, index: &'a ast::Expr) -> Result<Typed> {
        let (sequence, index) = (self.sequence(receiver, written)?, self.integer(index)?.expr);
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
        let value = self.lower(receiver)?;
        let (sequence, bounds) =
            (self.sequence(value, receiver)?, vec![self.integer(first)?.expr, self.integer(last)?.expr]);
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

    fn sequence(&self, value: Typed, written: &ast::Expr) -> Result<Typed> {
        let value = self.pasted(value, written.place)?;
        match value.of {
            Type::OpenList => self.settle(value),
            Type::Null | Type::Object | Type::Open(_) | Type::List(_) => Ok(value),
            _ => Err(mismatch(written, &value.of, "an array or a collection").into()),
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
