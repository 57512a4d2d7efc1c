//! From the syntax tree to a logical plan.

mod aggregates;
mod attributes;
mod calls;
mod expression;
mod fields;
mod from;
mod grouping;
mod methods;
mod mistakes;
mod operators;
mod predicates;
mod query;
mod scope;
mod subscripts;
mod typed;

use std::cell::Cell;
use std::sync::Arc;

use datafusion::common::DataFusionError;
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, ScalarUDF};

use super::problem::{Place, Problem};
use super::syntax::ast::{Explain, Statement};
use crate::diagnostic::{Diagnostic, Hint};
use crate::error::SnapshotError;
use crate::heap::{Address, Heap, Object};
use crate::snapshot::Part;
use crate::sql::functions::{self, Function};
use crate::sql::probes::{Answer, Probes, Question, Scope, Unanswered};
use crate::sql::{Parameters, Session, Snapshots};

pub(crate) const ATTRIBUTE_NAMES: &[&str] = <attributes::Attribute as strum::VariantNames>::VARIANTS;
/// Those that SQL lacks.
pub(crate) const FUNCTION_NAMES: &[&str] = <calls::Builtin as strum::VariantNames>::VARIANTS;

/// Why there is no plan yet.
pub(super) enum Stop {
    /// Lowering goes on once the rows of this plan have answered the question.
    Probe(Unanswered, Box<LogicalPlan>),
    Problem(Problem),
    Failed(DataFusionError),
}

type Result<T> = std::result::Result<T, Stop>;

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Problem(problem)
    }
}

impl From<DataFusionError> for Stop {
    fn from(error: DataFusionError) -> Self {
        Self::Failed(error)
    }
}

impl From<SnapshotError> for Stop {
    fn from(error: SnapshotError) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) fn statement(
    statement: &Statement,
    parameters: &Parameters,
    session: &Session,
    snapshots: &Snapshots,
    probes: &Probes,
) -> Result<LogicalPlan> {
    let heap = snapshots.main().heap();
    let is_explained = statement.explain == Some(Explain::Plan);
    let context = Context {
        session,
        snapshots,
        heap,
        parameters,
        is_explained,
        probes,
        scopes: Cell::new(0),
        names: Cell::new(0),
    };
    let plan = context.query(&statement.query, &[])?.into_result(statement.query.place)?;
    Ok(match statement.explain {
        Some(explain) => LogicalPlanBuilder::new(plan).explain(false, explain == Explain::Analyze)?.build()?,
        None => plan,
    })
}

/// What all queries of a statement share.
struct Context<'a> {
    session: &'a Session,
    /// They have the query's objects in view, which may be fewer than the session's.
    snapshots: &'a Snapshots,
    heap: &'a Heap,
    parameters: &'a Parameters,
    /// The plan is only shown, so nothing is to build the graph for it.
    is_explained: bool,
    probes: &'a Probes,
    scopes: Cell<usize>,
    names: Cell<usize>,
}

impl<'a> Context<'a> {
    fn probe(&self, scope: Scope, plan: LogicalPlan) -> Result<Answer> {
        let plan = Box::new(plan);
        self.probes.ask(Question::Rows(scope, plan.clone())).map_err(|open| Stop::Probe(open, plan))
    }

    /// Each attempt meets the queries in the same order, so each gets the same number again.
    fn fresh_scope(&self) -> Scope {
        Scope(self.scopes.replace(self.scopes.get() + 1))
    }

    /// A name for a column or table that nothing else in the plan has.
    fn fresh_name(&self) -> String {
        format!("c{}", self.names.replace(self.names.get() + 1))
    }

    fn call(&self, function: &'static Function, arguments: impl Into<Vec<Expr>>) -> Expr {
        function.call(self.snapshots, arguments.into())
    }

    fn sql_function(&self, name: &str) -> Result<Arc<ScalarUDF>> {
        Ok(match heap_function(name) {
            Some(function) => Arc::new(function.udf(self.snapshots)),
            None => self.session.context().udf(name)?,
        })
    }

    fn call_sql(&self, name: &str, arguments: impl Into<Vec<Expr>>) -> Result<Expr> {
        Ok(self.sql_function(name)?.call(arguments.into()))
    }

    /// The object at an address that the query spells out.
    fn object_at(&self, number: u64, place: Place) -> Result<Object<'a>> {
        let parts: &[Part] = if self.is_explained { &[Part::Addresses] } else { &[Part::Addresses, Part::View] };
        let snapshot = self.snapshots.prepared(self.snapshots.main_id(), parts)?;
        let lookup = self.heap.lookup()?;
        let object = Address::new(number).and_then(|address| lookup.object(address));
        let object = object.ok_or_else(|| place.problem(format!("there is no object at {number:#x}")))?;
        if !self.is_explained && !snapshot.view()?.has(object.address) {
            return Err(place
                .problem(format!("the object at {number:#x} is garbage"))
                .with_hint(Hint::AllObjects)
                .into());
        }
        Ok(object)
    }
}

/// One of SQL's functions that read the heap.
fn heap_function(name: &str) -> Option<&'static Function> {
    functions::all().find(|function| function.name == name)
}

/// Puts a complaint from SQL's side at a place in the script.
fn at(place: Place) -> impl Fn(DataFusionError) -> Problem {
    move |error| {
        let diagnostic = Diagnostic::from(error);
        diagnostic.hints().iter().cloned().fold(place.problem(diagnostic.message()), Problem::with_hint)
    }
}
