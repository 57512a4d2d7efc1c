//! Finds an expression whose type is pending, and runs its input to learn the type.

use std::collections::BTreeSet;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{Transformed, TreeNode, TreeNodeRecursion};
use datafusion::common::{Result, ScalarValue, internal_err, plan_err};
use datafusion::datasource::cte_worktable::CteWorkTable;
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::utils::{conjunction, split_conjunction};
use datafusion::logical_expr::{Distinct, Expr, LogicalPlan, LogicalPlanBuilder, lit};

use super::{Place, Resolver};
use crate::sql::Session;
use crate::sql::functions::elements::ELEMENT_TYPE;
use crate::sql::functions::values::PLAIN_TYPE;
use crate::sql::functions::{FIELD_TYPE, Function, Parameter, Returns};
use crate::sql::probes::{Answer, Question, Unanswered, distinct_values};
use crate::sql::types::list_of;

/// Stands for an expression until its type is known. The arguments are the name of that type, the question's
/// number, the heading, and whether the result is a list.
const PENDING: Function = Function {
    name: "__pending",
    parameters: &[Parameter::Any, Parameter::Integer, Parameter::Text, Parameter::Text],
    optional: 1,
    returns: Returns::Computed(|_, given| Ok(if given.len() > 3 { list_of(DataType::Null) } else { DataType::Null })),
    heading: Some(|arguments| Some(arguments[2].as_literal()?.to_string())),
    evaluate: |_| internal_err!("an expression is run before it has a type"),
    ..Function::OF_REFERENCE
};

/// Which type the plan must know of the objects that an expression gives.
#[derive(Clone, Copy)]
pub(super) enum Ask<'a> {
    Field(&'a str),
    Plain,
    Element,
}

/// What a probe found.
pub(super) struct Found {
    /// The names of the types.
    pub types: BTreeSet<String>,
    /// Rows that a filter drops for another reason were left out.
    pub is_filtered: bool,
}

impl Place<'_> {
    /// The expression that `resolve` makes of the answer, or else a pending one with this heading.
    pub fn ask(
        &self,
        ask: Ask,
        object: Expr,
        heading: String,
        resolve: impl FnOnce(Expr, Found) -> Result<Expr>,
    ) -> Result<Expr> {
        let type_name = match ask {
            Ask::Field(name) => self.call(&FIELD_TYPE, vec![object.clone(), lit(name)]),
            Ask::Plain => self.call(&PLAIN_TYPE, vec![object.clone()]),
            Ask::Element => self.call(&ELEMENT_TYPE, vec![object.clone()]),
        };
        match self.resolver.probes.ask(Question::Values(self.scope, type_name.clone())) {
            Ok(answer) => resolve(object, Found { types: answer.texts(0)?, is_filtered: answer.is_filtered }),
            Err(Unanswered(number)) => {
                let arguments = [type_name, lit(number as i64), lit(heading)];
                let shape = matches!(ask, Ask::Element).then(|| lit("list"));
                Ok(self.call(&PENDING, arguments.into_iter().chain(shape).collect()))
            }
        }
    }
}

struct Pending<'a> {
    number: usize,
    object: Expr,
    /// The node that has the expression.
    node: &'a LogicalPlan,
    /// Has at least the rows that the expression sees.
    input: Option<LogicalPlan>,
}

impl Resolver {
    /// Returns whether the plan had a question.
    pub(super) async fn answer_first_question(&self, plan: &LogicalPlan, session: &Session) -> Result<bool> {
        let mut first = None;
        visit_pending(plan, &[], &mut |pending| {
            first = Some((pending.number, pending.object.clone(), pending.input.clone(), filtered(&pending)?));
            Ok(())
        })?;
        let Some((number, type_name, input, filtered)) = first else { return Ok(false) };
        let unknown = || {
            let object = if let Expr::ScalarFunction(call) = &type_name { &call.args[0] } else { &type_name };
            plan_err!(
                "what {} holds cannot be told here: select it in a subquery, or use field(r, 'name', 'type')",
                object.schema_name()
            )
        };
        let Some(input) = input else { return unknown() };
        // Only an operand can be made NULL in the rows that are left out.
        let filtered = filtered.filter(|_| PLAIN_TYPE.arguments_in(&type_name).is_some());
        let rows = [(filtered.as_ref().unwrap_or(&input), type_name.clone()), origin(&input, type_name.clone())];
        for (rows, type_name) in rows {
            if can_run_alone(rows)? {
                let answer = session.probe(distinct_values(rows.clone(), [type_name])?).await?;
                self.probes.settle(Unanswered(number), Answer { is_filtered: filtered.is_some(), ..answer });
                return Ok(true);
            }
        }
        unknown()
    }
}

/// Stops at the first. It looks from the leaves up, so that the input has its types. `outer` is what a subquery sees.
fn visit_pending(
    plan: &LogicalPlan,
    outer: &[&LogicalPlan],
    visit: &mut dyn FnMut(Pending) -> Result<()>,
) -> Result<TreeNodeRecursion> {
    let inputs = plan.inputs();
    let visible: Vec<&LogicalPlan> = inputs.iter().chain(outer).copied().collect();
    for (position, input) in inputs.iter().enumerate() {
        // A lateral subquery sees the tables before it.
        if visit_pending(input, &[&inputs[..position], outer].concat(), visit)? == TreeNodeRecursion::Stop {
            return Ok(TreeNodeRecursion::Stop);
        }
    }
    if plan.apply_subqueries(|subquery| visit_pending(subquery, &visible, visit))? == TreeNodeRecursion::Stop {
        return Ok(TreeNodeRecursion::Stop);
    }
    let Some((number, object)) = plan.expressions().iter().find_map(innermost_pending) else {
        return Ok(TreeNodeRecursion::Continue);
    };
    let candidates = if object.contains_outer() { outer } else { &visible };
    let to_column = |expr| match expr {
        Expr::OuterReferenceColumn(_, column) => Ok(Transformed::yes(Expr::Column(column))),
        other => Ok(Transformed::no(other)),
    };
    let object = object.transform(to_column)?.data;
    let input = match object.any_column_refs() {
        true => candidates.iter().find(|input| has_columns(input, &object)).map(|input| narrow(input, &object).clone()),
        false => Some(LogicalPlanBuilder::empty(true).build()?),
    };
    visit(Pending { number, object, node: plan, input }).map(|()| TreeNodeRecursion::Stop)
}

fn innermost_pending(expr: &Expr) -> Option<(usize, Expr)> {
    let mut innermost = None;
    let _ = expr.apply(|part| {
        if let Some([object, Expr::Literal(ScalarValue::Int64(Some(number)), _), ..]) = PENDING.arguments_in(part) {
            innermost = Some((*number as usize, object.clone()));
        }
        Ok(TreeNodeRecursion::Continue)
    });
    innermost
}

fn has_columns(plan: &LogicalPlan, expr: &Expr) -> bool {
    expr.column_refs().iter().all(|column| plan.schema().has_column(column))
}

/// Goes down past joins, which may be cross products until their filter is applied, and past
/// filters that only make sense within an outer query.
fn narrow<'a>(plan: &'a LogicalPlan, object: &Expr) -> &'a LogicalPlan {
    let is_passable = match plan {
        LogicalPlan::Join(join) => join.on.is_empty() && join.filter.is_none() || !plan.all_out_ref_exprs().is_empty(),
        LogicalPlan::Filter(_) => !plan.all_out_ref_exprs().is_empty(),
        _ => false,
    };
    plan.inputs()
        .into_iter()
        .find(|input| is_passable && has_columns(input, object))
        .map_or(plan, |input| narrow(input, object))
}

/// The input under the other conditions of the same `WHERE`, which often pick the rows of one type.
fn filtered(pending: &Pending) -> Result<Option<LogicalPlan>> {
    let (LogicalPlan::Filter(filter), Some(input)) = (pending.node, &pending.input) else { return Ok(None) };
    let is_settled = |condition: &&Expr| {
        innermost_pending(condition).is_none()
            && condition.any_column_refs()
            && has_columns(input, condition)
            && !condition.contains_outer()
            && !condition.is_volatile()
    };
    let others = conjunction(split_conjunction(&filter.predicate).into_iter().filter(is_settled).cloned());
    others.map(|others| LogicalPlanBuilder::from(input.clone()).filter(others)?.build()).transpose()
}

/// A part of a recursive or correlated query cannot.
fn can_run_alone(plan: &LogicalPlan) -> Result<bool> {
    let (mut depends_on_rest, mut recursions) = (!plan.all_out_ref_exprs().is_empty(), Vec::new());
    plan.apply_with_subqueries(|node| {
        match node {
            LogicalPlan::RecursiveQuery(query) => recursions.push(query.name.clone()),
            LogicalPlan::TableScan(scan) => {
                let table = source_as_provider(&scan.source)?;
                let work_table = table.downcast_ref::<CteWorkTable>();
                depends_on_rest |= work_table.is_some_and(|table| recursions.iter().all(|name| name != table.name()));
            }
            _ => {}
        }
        Ok(TreeNodeRecursion::Continue)
    })?;
    Ok(!depends_on_rest)
}

/// Follows an expression down to the table that its objects come from, as far as that is one table.
pub(in crate::sql) fn origin(plan: &LogicalPlan, object: Expr) -> (&LogicalPlan, Expr) {
    let inputs = plan.inputs();
    let below = |position: usize| match plan {
        LogicalPlan::Projection(projection) => Some(projection.expr[position].clone().unalias()),
        LogicalPlan::Aggregate(aggregate) => {
            aggregate.group_expr.get(position).filter(|key| !matches!(key, Expr::GroupingSet(_))).cloned()
        }
        LogicalPlan::SubqueryAlias(_) => Some(Expr::Column(inputs[0].schema().qualified_field(position).into())),
        LogicalPlan::Filter(_)
        | LogicalPlan::Sort(_)
        | LogicalPlan::Limit(_)
        | LogicalPlan::Join(_)
        | LogicalPlan::Distinct(Distinct::All(_)) => Some(Expr::Column(plan.schema().qualified_field(position).into())),
        _ => None,
    };
    let lowered = object.clone().transform_up(|part| match &part {
        Expr::Column(column) => match below(plan.schema().index_of_column(column)?) {
            Some(lower) => Ok(Transformed::yes(lower)),
            None => internal_err!("the column starts here"),
        },
        _ => Ok(Transformed::no(part)),
    });
    let next = lowered.ok().and_then(|lowered| {
        Some((inputs.iter().copied().find(|input| has_columns(input, &lowered.data))?, lowered.data))
    });
    next.map_or((plan, object), |(input, lowered)| origin(input, lowered))
}
