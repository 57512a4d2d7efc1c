//! Gives the branches of a `UNION`, `INTERSECT` or `EXCEPT` common types.
//!
//! DataFusion takes the first branch's types for all while it plans the rest of the statement. So if a later branch
//! changes what an earlier one must become, the statement is planned again.

use std::sync::Arc;

use datafusion::arrow::datatypes::FieldRef;
use datafusion::common::{Column, Result};
use datafusion::logical_expr::planner::{PlannedRelation, RelationPlanner, RelationPlannerContext, RelationPlanning};
use datafusion::logical_expr::{Expr, LogicalPlan, Projection};
use datafusion::sql::sqlparser::ast::TableFactor;
use foldhash::HashMap;

use super::conversions::Common;
use super::{Place, Resolver, Site};
use crate::sql::reference::has_values;

#[derive(Debug, Default)]
pub(super) struct SetOperations {
    /// By the operation's number and the column's position or name.
    columns: HashMap<(usize, String), CommonColumn>,
    has_changed: bool,
}

#[derive(Debug, Default)]
struct CommonColumn {
    /// It only ever rises, so planning again comes to an end.
    common: Common,
    has_values: bool,
}

impl SetOperations {
    pub fn take_change(&mut self) -> bool {
        std::mem::take(&mut self.has_changed)
    }

    /// Notes a branch's columns, and returns what each must become.
    fn meet(&mut self, operation: usize, is_by_name: bool, branch: &LogicalPlan) -> Vec<Common> {
        let meet = |(position, field): (usize, &FieldRef)| {
            let name = if is_by_name { field.name().clone() } else { position.to_string() };
            let column = self.columns.entry((operation, name)).or_default();
            let common = column.common.max(Common::of(field.data_type()));
            self.has_changed |= column.has_values && common != column.common;
            *column = CommonColumn { common, has_values: column.has_values || has_values(field.data_type()) };
            common
        };
        branch.schema().fields().iter().enumerate().map(meet).collect()
    }
}

impl RelationPlanner for Resolver {
    fn plan_relation(
        &self,
        mut relation: TableFactor,
        context: &mut dyn RelationPlannerContext,
    ) -> Result<RelationPlanning> {
        let site = match &relation {
            TableFactor::Derived { alias: Some(alias), .. } => self.sites.get(&alias.name.value),
            _ => None,
        };
        let (Some((scope, &Site::Branch { operation, is_by_name })), TableFactor::Derived { alias: Some(alias), .. }) =
            (site, &mut relation)
        else {
            return Ok(RelationPlanning::Original(Box::new(relation)));
        };
        alias.name.value = format!("branch{}", scope.0);
        let branch = context.plan(relation)?;
        let (schema, commons) =
            (branch.schema().clone(), self.set_operations.lock().meet(operation, is_by_name, &branch));
        let place = Place { resolver: self, scope, schema: &schema };
        let convert = |(column, common): (Column, Common)| {
            Ok(match place.convert(Expr::Column(column.clone()), common)? {
                same @ Expr::Column(_) => same,
                converted => converted.alias_qualified(column.relation, column.name),
            })
        };
        let columns = schema.columns().into_iter().zip(commons).map(convert).collect::<Result<_>>()?;
        let plan = LogicalPlan::Projection(Projection::try_new(columns, Arc::new(branch))?);
        Ok(RelationPlanning::Planned(Box::new(PlannedRelation::new(plan, None))))
    }
}
