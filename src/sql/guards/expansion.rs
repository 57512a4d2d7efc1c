//! Refuses expressions that the planner would blow up: it copies the value before `BETWEEN`, for one,
//! so each level of such nesting doubles the plan.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, plan_datafusion_err};
use datafusion::sql::sqlparser::ast::{Expr, FunctionArg, FunctionArgExpr, FunctionArguments, VisitorMut};
use foldhash::HashSet;

const MAX_PARTS: usize = 100_000;
/// The planner turns each into a `CASE` that tests an argument and then gives it.
const COPYING_FUNCTIONS: [&str; 4] = ["coalesce", "nvl", "ifnull", "nullif"];
/// These use an argument twice in another way.
const DOUBLING_FUNCTIONS: [&str; 7] =
    ["arg_min", "arg_max", "min_by", "max_by", "array_agg", "array_distinct", "list_distinct"];

#[derive(Default)]
pub(super) struct Expansion {
    /// The expressions that are planned twice, by their place.
    doubled: HashSet<*const Expr>,
    /// How many of those the visit is within.
    doublings: u32,
    parts: usize,
}

fn copied_parts(expr: &Expr) -> Vec<&Expr> {
    match expr {
        Expr::Between { expr, .. } => vec![expr],
        Expr::Case { conditions, .. } => conditions.iter().map(|branch| &branch.condition).collect(),
        Expr::Subquery(_) | Expr::Exists { .. } | Expr::InSubquery { .. } => vec![expr],
        Expr::Function(call) if COPYING_FUNCTIONS.contains(&&*call.name.to_string().to_lowercase()) => {
            let FunctionArguments::List(list) = &call.args else { return Vec::new() };
            list.args.iter().rev().skip(1).filter_map(plain_argument).collect()
        }
        Expr::Function(call) if DOUBLING_FUNCTIONS.contains(&&*call.name.to_string().to_lowercase()) => vec![expr],
        _ => Vec::new(),
    }
}

fn plain_argument(argument: &FunctionArg) -> Option<&Expr> {
    if let FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) = argument { Some(expr) } else { None }
}

/// A `CUBE` stands for every subset of its columns.
fn grouping_sets(expr: &Expr) -> usize {
    if let Expr::Cube(columns) = expr { 2usize.saturating_pow(columns.len() as u32) } else { 1 }
}

impl VisitorMut for Expansion {
    type Break = DataFusionError;

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        self.doubled.extend(copied_parts(expr).into_iter().map(std::ptr::from_ref));
        self.doublings += u32::from(self.doubled.contains(&std::ptr::from_ref(expr)));
        self.parts = self.parts.saturating_add(grouping_sets(expr).saturating_mul(1 << self.doublings));
        if self.parts <= MAX_PARTS {
            return ControlFlow::Continue(());
        }
        ControlFlow::Break(plan_datafusion_err!(
            "the plan would have more than {MAX_PARTS} parts: each level of COALESCE, BETWEEN, WHEN or a subquery \
             doubles it, and so does each column of a CUBE"
        ))
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        self.doublings -= u32::from(self.doubled.remove(&std::ptr::from_ref(expr)));
        ControlFlow::Continue(())
    }
}
