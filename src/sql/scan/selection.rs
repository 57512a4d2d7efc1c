//! Turns pushed-down filters into the snapshots and classes to scan, addresses to look up, and tests of objects.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::Session;
use datafusion::common::cast::as_boolean_array;
use datafusion::common::tree_node::TreeNode;
use datafusion::common::{DFSchema, Result, ScalarValue};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{BinaryExpr, Expr, Operator};
use datafusion::physical_expr::PhysicalExpr;

use super::{ColumnInfo, Fact, HeapTable, Key};
use crate::heap::{Address, ClassId, ClassSet, Heap, Object};
use crate::sql::SnapshotId;
use crate::sql::functions::ADDRESS_OF;
use crate::sql::reference::Reference;
use crate::sql::types::text_array;

pub(super) enum Pushdown {
    Snapshot,
    Class,
    /// The filter can hold only for these addresses.
    Addresses(BTreeSet<Address>),
    Object,
    /// The filter holds for just these places among an object's elements.
    Positions(Range<u32>),
}

impl Pushdown {
    pub fn of(filter: &Expr, columns: &[ColumnInfo]) -> Option<Self> {
        if let Some(positions) = named_positions(filter, columns) {
            return Some(Self::Positions(positions));
        }
        let facts: Vec<Fact> =
            filter.column_refs().iter().map(|column| fact_named(&column.name, columns)).collect::<Option<_>>()?;
        let has_subquery =
            filter.exists(|expr| Ok(matches!(expr, Expr::ScalarSubquery(_) | Expr::InSubquery(_) | Expr::Exists(_))));
        if facts.is_empty() || filter.is_volatile() || filter.contains_outer() || has_subquery.unwrap_or(true) {
            return None;
        }
        if facts.contains(&Fact::Snapshot) {
            return (facts.len() == 1).then_some(Self::Snapshot);
        }
        if facts.iter().all(|fact| fact.is_of_class()) {
            return Some(Self::Class);
        }
        let addresses = facts.iter().all(|&fact| fact == Fact::Address).then(|| named_addresses(filter));
        Some(addresses.flatten().map_or(Self::Object, Self::Addresses))
    }
}

pub(super) fn fact_named(name: &str, columns: &[ColumnInfo]) -> Option<Fact> {
    columns.iter().find(|column| column.name == name)?.fact
}

/// For a filter on the address column alone.
fn named_addresses(filter: &Expr) -> Option<BTreeSet<Address>> {
    let is_address = |expr: &Expr| {
        matches!((expr, ADDRESS_OF.arguments_in(expr)), (Expr::Column(_), _) | (_, Some([Expr::Column(_)])))
    };
    let address = |expr: &Expr| match expr.as_literal()? {
        ScalarValue::Int64(number) => Address::new((*number)? as u64),
        other => Some(Reference::from_scalar(other)?.address),
    };
    match filter {
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
            Some(&named_addresses(left)? | &named_addresses(right)?)
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) if is_address(left) => {
            Some([address(right)?].into())
        }
        Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) if is_address(right) => {
            Some([address(left)?].into())
        }
        Expr::InList(list) if !list.negated && is_address(&list.expr) => list.list.iter().map(address).collect(),
        _ => None,
    }
}

/// For a comparison of the column of positions with a number.
fn named_positions(filter: &Expr, columns: &[ColumnInfo]) -> Option<Range<u32>> {
    let Expr::BinaryExpr(BinaryExpr { left, op, right }) = filter else { return None };
    let (column, op, number) = match (&**left, &**right) {
        (Expr::Column(column), Expr::Literal(ScalarValue::Int64(Some(number)), _)) => (column, *op, *number),
        (Expr::Literal(ScalarValue::Int64(Some(number)), _), Expr::Column(column)) => (column, op.swap()?, *number),
        _ => return None,
    };
    columns.iter().find(|known| known.name == column.name && known.key == Some(Key::Position))?;
    let [at, after] = [number, number.saturating_add(1)].map(|place| place.clamp(0, u32::MAX.into()) as u32);
    match op {
        Operator::Eq => Some(at..after),
        Operator::Lt => Some(0..at),
        Operator::LtEq => Some(0..after),
        Operator::Gt => Some(after..u32::MAX),
        Operator::GtEq => Some(at..u32::MAX),
        _ => None,
    }
}

/// A filter, ready to run on the facts that it names.
struct Test {
    facts: Vec<Fact>,
    schema: SchemaRef,
    predicate: Arc<dyn PhysicalExpr>,
}

impl Test {
    fn new(filter: &Expr, columns: &[ColumnInfo], state: &dyn Session) -> Result<Self> {
        let filter = unnormalize_col(filter.clone()).unalias_nested().data;
        let names: BTreeSet<&str> = filter.column_refs().iter().map(|column| column.name.as_str()).collect();
        let used = || columns.iter().filter(|column| names.contains(column.name.as_str()));
        let fields: Vec<Field> =
            used().map(|column| Field::new(&column.name, column.data_type.clone(), true)).collect();
        let (facts, schema) = (used().filter_map(|column| column.fact).collect(), Arc::new(Schema::new(fields)));
        let predicate = state.create_physical_expr(filter, &DFSchema::try_from(schema.clone())?)?;
        Ok(Self { facts, schema, predicate })
    }

    fn retain<T>(&self, items: &mut Vec<T>, column: impl Fn(Fact, &[T]) -> Result<ArrayRef>) -> Result<()> {
        let arrays = self.facts.iter().map(|&fact| column(fact, items)).collect::<Result<_>>()?;
        // A filter that the table has accepted may since have been simplified to a constant, which names no column.
        let options = RecordBatchOptions::new().with_row_count(Some(items.len()));
        let facts = RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options)?;
        let verdicts = cast(&self.predicate.evaluate(&facts)?.into_array(items.len())?, &DataType::Boolean)?;
        let mut verdicts = as_boolean_array(&verdicts)?.iter();
        items.retain(|_| verdicts.next() == Some(Some(true)));
        Ok(())
    }
}

#[derive(Default)]
pub(super) struct Selection {
    pub snapshots: Vec<SnapshotId>,
    /// If present, objects are looked up and not scanned for.
    pub addresses: Option<BTreeSet<Address>>,
    pub positions: Range<u32>,
    /// Those that the filters name.
    pub columns: Vec<usize>,
    class_tests: Vec<Test>,
    tests: Vec<Test>,
}

impl Selection {
    pub fn new(table: &HeapTable, filters: &[Expr], state: &dyn Session) -> Result<Self> {
        let mut selection = Self { positions: 0..u32::MAX, ..Self::default() };
        let mut members: Vec<_> = table.snapshots.members().collect();
        for filter in filters {
            let test = || Test::new(filter, &table.columns, state);
            let positions = filter
                .column_refs()
                .into_iter()
                .filter_map(|named| table.columns.iter().position(|column| column.name == named.name));
            selection.columns.extend(positions);
            match Pushdown::of(filter, &table.columns) {
                Some(Pushdown::Snapshot) => {
                    test()?.retain(&mut members, |_, members| {
                        Ok(text_array(members.iter().map(|&(_, name)| Some(name))))
                    })?;
                }
                Some(Pushdown::Class) => selection.class_tests.push(test()?),
                Some(Pushdown::Addresses(named)) => {
                    selection.addresses = Some(named);
                    selection.tests.push(test()?);
                }
                Some(Pushdown::Positions(Range { start, end })) => {
                    selection.positions = start.max(selection.positions.start)..end.min(selection.positions.end);
                }
                Some(Pushdown::Object) | None => selection.tests.push(test()?),
            }
        }
        Ok(Self { snapshots: members.into_iter().map(|(id, _)| id).collect(), ..selection })
    }

    pub fn classes(&self, table: &HeapTable, id: SnapshotId, heap: &Heap) -> Result<ClassSet> {
        let mut classes: Vec<ClassId> =
            table.table.classes(heap)?.iter().filter(|&id| heap.class(id).instances.count > 0).collect();
        for test in &self.class_tests {
            test.retain(&mut classes, |fact, classes| fact.of_classes(id, heap, classes.iter().copied()))?;
        }
        Ok(classes.into_iter().collect())
    }

    pub fn takes_whole_classes(&self) -> bool {
        self.tests.is_empty()
    }

    pub fn retain(&self, id: SnapshotId, heap: &Heap, objects: &mut Vec<Object>) -> Result<()> {
        self.tests.iter().try_for_each(|test| {
            test.retain(objects, |fact, objects| fact.of_objects(id, heap, &objects.iter().collect::<Vec<_>>()))
        })
    }
}
