//! From the syntax tree to a logical plan.

mod attributes;
mod calls;
mod expression;
mod from;
mod grouping;
mod methods;
mod operators;
mod paths;
mod predicates;
mod query;
mod scope;
mod typed;

use std::cell::Cell;

use datafusion::arrow::array::RecordBatch;
use datafusion::common::DataFusionError;
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};

use super::problem::Problem;
use super::syntax::ast::{Explain, Statement};
use crate::error::SnapshotError;
use crate::heap::Heap;
use crate::sql::functions::Function;
use crate::sql::{Parameters, Session};

/// Why there is no plan yet.
pub(super) enum Stop {
    /// Lowering goes on once the rows of this plan are among the answers.
    Probe(Box<LogicalPlan>),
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

/// `answers` are the rows of the probes so far, in the order in which lowering stopped with them.
pub(super) fn statement(
    statement: &Statement,
    parameters: &Parameters,
    session: &Session,
    answers: &[Vec<RecordBatch>],
) -> Result<LogicalPlan> {
    let heap = session.snapshots().main().heap();
    let context = Context { session, heap, parameters, answers, probes: Cell::new(0), names: Cell::new(0) };
    let plan = context.query(&statement.query, &[])?.into_result(statement.query.place)?;
    Ok(match statement.explain {
        Some(explain) => LogicalPlanBuilder::new(plan).explain(false, explain == Explain::Analyze)?.build()?,
        None => plan,
    })
}

/// What all queries of a statement share.
struct Context<'a> {
    session: &'a Session,
    heap: &'a Heap,
    parameters: &'a Parameters,
    answers: &'a [Vec<RecordBatch>],
    probes: Cell<usize>,
    names: Cell<usize>,
}

impl<'a> Context<'a> {
    fn probe(&self, plan: LogicalPlanBuilder) -> Result<&'a [RecordBatch]> {
        match self.answers.get(self.probes.replace(self.probes.get() + 1)) {
            Some(answer) => Ok(answer),
            None => Err(Stop::Probe(Box::new(plan.build()?))),
        }
    }

    /// A name for a column or table that nothing else in the plan has.
    fn fresh_name(&self) -> String {
        format!("c{}", self.names.replace(self.names.get() + 1))
    }

    fn call(&self, function: &'static Function, arguments: impl Into<Vec<Expr>>) -> Expr {
        function.call(self.session.snapshots(), arguments.into())
    }

    fn call_sql(&self, function: &str, arguments: impl Into<Vec<Expr>>) -> Result<Expr> {
        Ok(self.session.context().udf(function)?.call(arguments.into()))
    }

    fn warn(&self, text: impl Into<String>) {
        self.heap.monitor().warn(text);
    }
}
