//! The kinds of object that have a table of their content, and the error for an object of another kind.

use std::sync::Arc;

use datafusion::common::tree_node::{Transformed, TreeNode};
use datafusion::common::{Result, exec_err};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::{BinaryExpr, Expr, ExprSchemable, Filter, LogicalPlan, Operator, lit};
use datafusion::optimizer::{ApplyOrder, OptimizerConfig, OptimizerRule};

use super::functions::{Function, Parameter};
use super::reference::REFERENCE;
use super::scan::{Fact, HeapTable, Role};
use crate::heap::{Address, Lookup};

/// Passes references through, if each is to the container that the second argument names.
pub(super) const EXPECT: Function = Function {
    name: "__expect",
    parameters: &[Parameter::Reference, Parameter::Text],
    evaluate: |call| {
        if let Some(container) = call.constant_text(1)?.and_then(|name| name.parse::<Container>().ok()) {
            let lookup = call.values()?;
            call.addresses(0)?.into_iter().flatten().try_for_each(|address| container.expect_at(lookup, address))?;
        }
        call.array(0)
    },
    ..Function::OF_REFERENCE
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::IntoStaticStr)]
pub(crate) enum Container {
    Array,
    Map,
    /// A list, set or queue.
    Sequence,
}

impl Container {
    /// Fails unless the table of this container has the content of the object.
    pub fn expect_at(self, lookup: Lookup, address: Address) -> Result<()> {
        self.expect_kind_at(lookup, address)?;
        match lookup.object(address).filter(|object| lookup.collection(object).is_some_and(|it| it.is_recursive())) {
            None => Ok(()),
            Some(object) => exec_err!(
                "no table lists the {} at {address}, since each of its parts is such a collection too\n\
                 hint: items(r), size(r), map_get(r, key) and read_object(r) read it",
                lookup.heap().class(object.class).name
            ),
        }
    }

    pub fn expect_kind_at(self, lookup: Lookup, address: Address) -> Result<()> {
        let Some(object) = lookup.object(address) else { return exec_err!("there is no object at {address}") };
        let collection =
            lookup.collection(&object).map(|found| if found.is_map() { Self::Map } else { Self::Sequence });
        let hint = match object.length().map(|_| Self::Array).or(collection) {
            Some(found) if found == self => return Ok(()),
            Some(Self::Array) => "the table array_elements has its elements",
            Some(Self::Map) => "the table map_entries has its entries",
            Some(Self::Sequence) => "the table collection_elements has its elements",
            None => "read_object(r) shows its fields, and a description of its class can make it a known collection",
        };
        let wanted = match self {
            Self::Array => "array",
            Self::Map => "known map",
            Self::Sequence => "known list, set or queue",
        };
        exec_err!("the {} at {address} is no {wanted}\nhint: {hint}", lookup.heap().class(object.class).name)
    }
}

/// A scan checks the addresses that are known when it is planned. This checks one that a subquery gives, as in
/// `map = (select …)`.
#[derive(Debug)]
pub(super) struct ExpectContainers;

impl OptimizerRule for ExpectContainers {
    fn name(&self) -> &str {
        "expect_containers"
    }

    fn apply_order(&self) -> Option<ApplyOrder> {
        Some(ApplyOrder::TopDown)
    }

    fn rewrite(&self, plan: LogicalPlan, _: &dyn OptimizerConfig) -> Result<Transformed<LogicalPlan>> {
        let LogicalPlan::Filter(Filter { predicate, input, .. }) = &plan else { return Ok(Transformed::no(plan)) };
        let LogicalPlan::TableScan(scan) = &**input else { return Ok(Transformed::no(plan)) };
        let Ok(provider) = source_as_provider(&scan.source) else { return Ok(Transformed::no(plan)) };
        let Some(table @ HeapTable { role: Role::Content(container), .. }) = provider.downcast_ref::<HeapTable>()
        else {
            return Ok(Transformed::no(plan));
        };
        let is_subject = |side: &Expr| {
            let name = side.try_as_col().map(|column| &column.name);
            table.columns.iter().any(|column| Some(&column.name) == name && column.fact == Some(Fact::Address))
        };
        let is_unchecked = |side: &Expr| {
            side.column_refs().is_empty()
                && side.get_type(input.schema()).is_ok_and(|of| of == REFERENCE)
                && EXPECT.arguments_in(side).is_none()
                && side.exists(|part| Ok(matches!(part, Expr::ScalarSubquery(_)))).unwrap_or(false)
        };
        let checked = predicate.clone().transform_up(|part| {
            let Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) = &part else {
                return Ok(Transformed::no(part));
            };
            let (subject, named) = if is_subject(left) { (left, right) } else { (right, left) };
            if !is_subject(subject) || !is_unchecked(named) {
                return Ok(Transformed::no(part));
            }
            let named = EXPECT.call(table.snapshots(), vec![*named.clone(), lit(<&str>::from(container))]);
            Ok(Transformed::yes(Expr::clone(subject).eq(named)))
        })?;
        checked.map_data(|predicate| Ok(LogicalPlan::Filter(Filter::try_new(predicate, Arc::clone(input))?)))
    }
}
