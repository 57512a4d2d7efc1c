//! The rows that an expression is evaluated on, and what its names refer to.

use std::collections::BTreeSet;

use datafusion::arrow::datatypes::DataType;
use datafusion::logical_expr::{Expr, LogicalPlanBuilder, cast, lit, when};

use super::typed::{Type, Typed};
use super::{Context, Result};
use crate::heap::ClassId;
use crate::oql::functions::Reading;
use crate::oql::subjects::FACTS;
use crate::oql::syntax::ast;
use crate::sql::probes::{self, distinct_values};

pub(super) struct Scope<'a> {
    pub context: &'a Context<'a>,
    pub number: probes::Scope,
    /// The rows before `guards` are applied.
    pub input: LogicalPlanBuilder,
    /// What holds for the rows that reach the expression at hand, in the order of testing.
    pub guards: Vec<Expr>,
    pub subject: Subject,
    pub alias: Option<&'a str>,
    /// Those of the queries around this one.
    pub outer_aliases: Vec<&'a str>,
    /// After grouping, the keys and aggregates, which are then all that there is.
    pub grouped: Option<Vec<(&'a ast::Expr, Typed)>>,
    /// Whether the expression at hand is only shown, and so has no say in which rows there are.
    pub is_listing: bool,
}

/// What each row is about.
pub(super) enum Subject {
    /// An object of `Subjects`, whose columns are at hand.
    Scanned(Scanned),
    Value(Typed),
    /// A row of a subquery.
    Row(Vec<(String, Typed)>),
}

pub(super) struct Scanned {
    /// Those that `FROM` names, without the subclasses of `INSTANCEOF`.
    pub named: Vec<ClassId>,
    /// All whose instances are wanted.
    pub wanted: Vec<ClassId>,
    /// Those of `wanted` that have instances, if any has.
    pub classes: Vec<ClassId>,
    /// Those that have a column.
    pub fields: Vec<(String, Reading)>,
    /// Leaves out the primitive types, whose `Class` instances are no classes to MAT.
    pub only_classes: bool,
}

/// `left AND right`, with `right` computed only where `left` holds, if it can fail.
pub(super) fn and_then(left: Expr, right: Expr) -> Result<Expr> {
    if right.is_volatile() { choose(left, right, lit(false)) } else { Ok(left.and(right)) }
}

pub(super) fn or_else(left: Expr, right: Expr) -> Result<Expr> {
    if right.is_volatile() { choose(left, lit(true), right) } else { Ok(left.or(right)) }
}

/// Goes by way of integers, as the optimizer would turn a `CASE` of booleans back into `AND` and `OR`.
fn choose(test: Expr, then: Expr, otherwise: Expr) -> Result<Expr> {
    let case = when(test, cast(then, DataType::Int8)).otherwise(cast(otherwise, DataType::Int8))?;
    Ok(cast(case, DataType::Boolean))
}

pub(super) fn all_of(tests: impl IntoIterator<Item = Expr>) -> Result<Option<Expr>> {
    let mut tests = tests.into_iter();
    tests.next().map(|first| tests.try_fold(first, and_then)).transpose()
}

impl<'a> Scope<'a> {
    /// The rows that pass all guards.
    pub fn rows(&self) -> Result<LogicalPlanBuilder> {
        // The scan applies these itself, and so before the others.
        let is_for_scan = |guard: &Expr| {
            let columns = guard.column_refs();
            !guard.is_volatile() && !columns.is_empty() && columns.iter().all(|column| FACTS.contains(&column.name()))
        };
        let (for_scan, others): (Vec<_>, Vec<_>) = self.guards.iter().cloned().partition(is_for_scan);
        let filter = for_scan.into_iter().chain(all_of(others)?).reduce(Expr::and);
        Ok(filter.into_iter().try_fold(self.input.clone(), LogicalPlanBuilder::filter)?)
    }

    /// Keeps the rows for which the condition holds.
    pub fn filter(&mut self, condition: &'a ast::Expr) -> Result<()> {
        if let ast::Kind::Binary(left, ast::Operator::And, right) = &*condition.kind
            && self.grouped.is_none()
        {
            return [left, right].into_iter().try_for_each(|part| self.filter(part));
        }
        let guard = self.condition(condition)?;
        self.guards.push(guard);
        Ok(())
    }

    /// The aliases that a subquery of this one is within.
    pub fn aliases(&self) -> Vec<&'a str> {
        self.outer_aliases.iter().copied().chain(self.alias).collect()
    }

    /// Gives an open value the type that it has in the rows at hand. It stays open if it has several.
    pub fn settle(&self, value: Typed) -> Result<Typed> {
        match &value.of {
            Type::Open(readings) if readings.iter().all(|&reading| Type::from(reading).is_integer()) => {
                Ok(value.read_as(Reading::Long))
            }
            _ => self.settle_exactly(value),
        }
    }

    /// Like `settle`, and also tells an int from a long.
    pub fn settle_exactly(&self, value: Typed) -> Result<Typed> {
        if !matches!(value.of, Type::Open(_) | Type::OpenList) {
            return Ok(value);
        }
        let types = value.clone().read_as(Reading::Type).expr;
        let names = self.context.probe(self.number, distinct_values(self.rows()?.build()?, [types])?)?.texts(0)?;
        let found: BTreeSet<Reading> = names.iter().filter_map(|name| name.parse().ok()).collect();
        let are_all = |test: fn(&Type) -> bool| found.iter().all(|&reading| test(&reading.into()));
        Ok(match (found.len(), found.first()) {
            (0, _) if value.of == Type::OpenList => value.read_as(Reading::Object),
            (0, _) => Typed::null(),
            (1, Some(&only)) => value.read_as(only),
            _ if are_all(Type::is_integer) => value.read_as(Reading::Long),
            _ if are_all(Type::is_number) => value.read_as(Reading::Double),
            _ if value.of == Type::OpenList => value.read_as(Reading::Shown),
            _ => Typed { of: Type::Open(found), ..value },
        })
    }
}
