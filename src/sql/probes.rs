//! What a statement must learn from the rows before it can be planned. SQL and OQL both ask here.
//!
//! A snapshot does not say what class a field was declared with, so the type of `o.id` can depend on the objects that
//! it reaches. Planning asks a question and goes no further. A probe runs the rows in question, and planning starts
//! again with the answer.

use std::collections::BTreeSet;

use datafusion::arrow::array::{AsArray, RecordBatch};
use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder};
use futures::TryStreamExt;
use parking_lot::Mutex;

use super::Session;
use super::nested::map_leaves;

/// One query of a statement. Expressions that read alike within it are the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Scope(pub usize);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Question {
    /// The distinct values of an expression over the rows of its query. The finished plan tells which those are.
    Values(Scope, Expr),
    /// The rows of a plan. Two plans over different classes can look alike, so the scope counts too.
    Rows(Scope, Box<LogicalPlan>),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Answer {
    pub batches: Vec<RecordBatch>,
    /// Rows that a filter drops for another reason were left out.
    pub is_filtered: bool,
}

impl Answer {
    /// The texts in a column, also those within lists. They are mostly the names of types.
    pub fn texts(&self, column: usize) -> Result<BTreeSet<String>> {
        let mut texts = BTreeSet::new();
        for batch in &self.batches {
            map_leaves(batch.column(column), &|of| *of == DataType::Utf8View, &mut |leaf| {
                texts.extend(leaf.as_string_view().iter().flatten().map(str::to_owned));
                Ok(leaf.clone())
            })?;
        }
        Ok(texts)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Unanswered(pub usize);

/// The questions of one statement.
#[derive(Debug, Default)]
pub(crate) struct Probes(Mutex<Vec<(Question, Option<Answer>)>>);

impl Probes {
    pub fn ask(&self, question: Question) -> std::result::Result<Answer, Unanswered> {
        let mut asked = self.0.lock();
        let number = asked.iter().position(|(known, _)| *known == question).unwrap_or_else(|| {
            asked.push((question, None));
            asked.len() - 1
        });
        asked[number].1.clone().ok_or(Unanswered(number))
    }

    pub fn settle(&self, open: Unanswered, answer: Answer) {
        self.0.lock()[open.0].1 = Some(answer);
    }
}

/// The plan for the distinct values of some expressions.
pub(crate) fn distinct_values(rows: LogicalPlan, exprs: impl IntoIterator<Item = Expr>) -> Result<LogicalPlan> {
    let named = exprs.into_iter().enumerate().map(|(position, expr)| expr.alias(format!("probed{position}")));
    LogicalPlanBuilder::from(rows).project(named)?.distinct()?.build()
}

impl Session {
    pub(crate) async fn probe(&self, plan: LogicalPlan) -> Result<Answer> {
        Ok(Answer { batches: self.start(plan).await?.try_collect().await?, is_filtered: false })
    }
}
