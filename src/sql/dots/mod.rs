//! Gives a type to each step of a path such as `o.customer.country`.
//!
//! A snapshot may not say what class a reference field was declared with. So a step is typed by
//! its name over all classes. Where that leaves a choice, the statement is planned without the
//! type, the step's input is run to see which classes it reaches, and the statement is planned again.

mod probe;

use std::collections::BTreeSet;

use datafusion::common::{DFSchema, Result, plan_err};
use datafusion::execution::SessionState;
use datafusion::logical_expr::planner::{ExprPlanner, PlannerResult, RawFieldAccessExpr};
use datafusion::logical_expr::{Expr, ExprSchemable, GetFieldAccess, LogicalPlan, lit};
use datafusion::sql::parser::Statement;
use foldhash::HashMap;
use parking_lot::Mutex;

use super::Snapshots;
use super::error::suggestion;
use super::functions::{ARRAY_LENGTH, STEP};
use super::reference::REFERENCE;
use super::types::{SqlType, type_name};
use crate::heap::{Facet, Heap};

#[derive(Debug)]
pub(super) struct Dots {
    snapshots: Snapshots,
    /// By the step's heading; `None` if it reaches no such field.
    probed: Mutex<HashMap<String, Option<SqlType>>>,
    /// `probed` serves one statement at a time.
    turn: tokio::sync::Mutex<()>,
}

impl Dots {
    pub fn new(snapshots: &Snapshots) -> Self {
        Self { snapshots: snapshots.clone(), probed: Mutex::default(), turn: tokio::sync::Mutex::default() }
    }

    pub async fn plan(&self, statement: Statement, state: &SessionState) -> Result<LogicalPlan> {
        let _turn = self.turn.lock().await;
        self.probed.lock().clear();
        loop {
            let plan = state.statement_to_plan(statement.clone()).await?;
            let Some(step) = probe::first_untyped(&plan, &[], &|heading| self.probed.lock().contains_key(heading))?
            else {
                return Ok(plan);
            };
            let reached = step.reached_types(&self.snapshots, state).await;
            self.snapshots.monitor().check()?;
            let types = reached.or_else(|_| self.declaration(&step.name).map(|(_, types)| types))?;
            if types.len() > 1 {
                let calls: Vec<_> = types
                    .iter()
                    .map(|of| format!("field({}, '{}', '{of}')", step.object.schema_name(), step.name))
                    .collect();
                return plan_err!("{} has more than one type here: write {}", step.heading, calls.join(" or "));
            }
            self.probed.lock().insert(step.heading, types.first().copied());
        }
    }

    /// The field's spelling and its types, in the first snapshot that has such a field.
    fn declaration(&self, written: &str) -> Result<(String, BTreeSet<SqlType>)> {
        self.snapshots.find(|snapshot| {
            snapshot.heap().require(Facet::FieldValues)?;
            let name = spelling(snapshot.heap(), written)?;
            Ok((name.to_owned(), declared_types(snapshot.heap(), name)))
        })
    }

    fn step(&self, object: Expr, written: &str) -> Result<Expr> {
        let (name, declared) = self.declaration(written)?;
        let name = name.as_str();
        let untyped = STEP.call(&self.snapshots, vec![object.clone(), lit(name)]);
        let sql_type = match declared.first() {
            Some(&only) if declared.len() == 1 => Some(only),
            _ => self.probed.lock().get(&untyped.schema_name().to_string()).copied().flatten(),
        };
        Ok(sql_type.map_or(untyped, |of| STEP.call(&self.snapshots, vec![object, lit(name), lit(of.to_string())])))
    }
}

impl ExprPlanner for Dots {
    fn plan_field_access(
        &self,
        access: RawFieldAccessExpr,
        schema: &DFSchema,
    ) -> Result<PlannerResult<RawFieldAccessExpr>> {
        let GetFieldAccess::NamedStructField { name } = &access.field_access else {
            return Ok(PlannerResult::Original(access));
        };
        let name = name.to_string();
        match access.expr.get_type(schema)? {
            of if of == REFERENCE || of.is_null() => Ok(PlannerResult::Planned(self.step(access.expr, &name)?)),
            of if of.is_nested() => Ok(PlannerResult::Original(access)),
            of => plan_err!(
                "{} is {}, not a reference, so it has no field {name}",
                access.expr.schema_name(),
                type_name(&of)
            ),
        }
    }
}

/// The field name that the user means: an exact match, or else one in another letter case.
fn spelling<'a>(heap: &'a Heap, written: &str) -> Result<&'a str> {
    let names =
        || heap.classes().flat_map(|(_, class)| &class.fields).map(|field| field.name.as_str()).chain([ARRAY_LENGTH]);
    let lower = written.to_lowercase();
    let exact = [written, &lower].into_iter().find_map(|wanted| names().find(|&name| name == wanted));
    match exact.or_else(|| names().find(|name| name.eq_ignore_ascii_case(written))) {
        Some(name) => Ok(name),
        None => plan_err!("no class has a field {written}{}", suggestion(written, names())),
    }
}

fn declared_types(heap: &Heap, name: &str) -> BTreeSet<SqlType> {
    let fields = heap.classes().flat_map(|(_, class)| &class.fields).filter(|field| field.name == name);
    fields.map(|field| field.value_type.into()).chain((name == ARRAY_LENGTH).then_some(SqlType::Integer)).collect()
}
