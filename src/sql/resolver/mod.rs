//! Types the references of one statement while DataFusion plans it.
//!
//! The dialect marks each place that needs a look as a `Site`. Where a type depends on the rows, as that of `o.id` or
//! `age + 1` can, the plan gets a pending expression. Its input is [probed](super::probes), and the statement is
//! planned again.

mod branches;
mod calls;
mod conversions;
mod dots;
mod operands;
mod pending;
mod sites;

use std::sync::Arc;

use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::execution::{FunctionRegistry, SessionStateDefaults};
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawBinaryExpr, RawFieldAccessExpr};
use datafusion::logical_expr::{Expr, GetFieldAccess, LogicalPlan};
use datafusion::sql::parser::Statement;
use datafusion::sql::sqlparser::ast::BinaryOperator;
use parking_lot::Mutex;
pub(super) use pending::origin;
pub(super) use sites::{Site, Sites, UsingColumn};

use self::branches::SetOperations;
use super::probes::{Probes, Scope};
use super::values::Comparisons;
use super::{Session, Snapshots};

#[derive(Debug)]
struct Resolver {
    snapshots: Snapshots,
    comparisons: Comparisons,
    sites: Sites,
    probes: Probes,
    set_operations: Mutex<SetOperations>,
}

/// The resolver at one place in the statement.
#[derive(Clone, Copy)]
struct Place<'a> {
    resolver: &'a Resolver,
    scope: Scope,
    schema: &'a DFSchema,
}

/// The session must have no planners of expressions, since the first to answer wins.
pub(super) async fn plan(statement: Statement, sites: Sites, session: &Session) -> Result<LogicalPlan> {
    let (snapshots, mut state) = (session.snapshots(), session.context().state());
    let resolver = Arc::new(Resolver {
        snapshots: snapshots.clone(),
        comparisons: Comparisons(snapshots.clone()),
        sites,
        probes: Probes::default(),
        set_operations: Mutex::default(),
    });
    state.register_relation_planner(resolver.clone())?;
    state.register_expr_planner(resolver.clone())?;
    for planner in SessionStateDefaults::default_expr_planners() {
        state.register_expr_planner(planner)?;
    }
    loop {
        let plan = state.statement_to_plan(statement.clone()).await;
        if resolver.set_operations.lock().take_change() {
            continue;
        }
        let plan = plan?;
        if !resolver.answer_first_question(&plan, session).await? {
            return Ok(plan);
        }
    }
}

impl ExprPlanner for Resolver {
    fn plan_field_access(
        &self,
        access: RawFieldAccessExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawFieldAccessExpr>> {
        let GetFieldAccess::NamedStructField { name } = &access.field_access else {
            return Ok(PlannerResult::Original(access));
        };
        let Some((scope, site)) = name.try_as_str().flatten().and_then(|mark| self.sites.get(mark)) else {
            return Ok(PlannerResult::Original(access));
        };
        let (place, expr) = (Place { resolver: self, scope, schema }, access.expr);
        Ok(PlannerResult::Planned(match site {
            Site::Step(name) if place.type_of(&expr).is_nested() => {
                let field_access = GetFieldAccess::NamedStructField { name: ScalarValue::from(name.as_str()) };
                return Ok(PlannerResult::Original(RawFieldAccessExpr { expr, field_access }));
            }
            Site::Step(name) => place.step(expr, name)?,
            Site::List => place.list(expr)?,
            Site::Condition => place.condition(expr),
            Site::Number => place.number(expr)?,
            Site::Operation => place.operation(expr)?,
            Site::UsingColumn(column) => place.using_column(column)?,
            Site::Branch { .. } => expr,
        }))
    }

    /// `AND` and `OR` have no site, as chains of them are long and need no scope.
    fn plan_binary_op(&self, raw: RawBinaryExpr, schema: &DFSchema) -> Result<PlannerResult<RawBinaryExpr>> {
        let (RawBinaryExpr { op, left, right }, place) =
            (raw, Place { resolver: self, scope: Scope::default(), schema });
        let operand = |expr: Expr| match op {
            BinaryOperator::And | BinaryOperator::Or => place.condition(expr),
            _ => expr,
        };
        let (left, right) = (operand(left), operand(right));
        Ok(PlannerResult::Original(RawBinaryExpr { op, left, right }))
    }
}
