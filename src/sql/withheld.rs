//! Refuses a query whose answer would come from the blanks of a heap whose values are withheld.
//!
//! The heap itself keeps the values secret. This only keeps "no such string" from passing for an answer.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::common::{Column, DFSchema, DataFusionError, Result};
use datafusion::datasource::source_as_provider;
use datafusion::logical_expr::utils::merge_schema;
use datafusion::logical_expr::{Distinct, Expr, ExprSchemable, LogicalPlan, TableScan};
use datafusion::optimizer::AnalyzerRule;

use super::Snapshots;
use super::functions::{ARRAY_LENGTH, Function};
use super::nested::leaf_types;
use super::reference::is_reference;
use super::scan::{ColumnInfo, HeapTable};
use super::tables::FixedTable;
use crate::diagnostic::{Diagnostic, Hint};
use crate::heap::{Facet, ValueType};

const BY_IDENTITY: &str = "address_of(r) compares, groups and sorts objects by their identity";

#[derive(Debug)]
pub(super) struct RefuseWithheld(pub Snapshots);

/// For each column of a plan, the name of the withheld column that it shows.
type Origins = Vec<Option<String>>;

impl AnalyzerRule for RefuseWithheld {
    fn name(&self) -> &str {
        "refuse_withheld_values"
    }

    fn analyze(&self, plan: LogicalPlan, _: &ConfigOptions) -> Result<LogicalPlan> {
        if self.0.main().withholds_values() {
            let blank = self.result(&plan)?;
            if !blank.is_empty() {
                self.0.monitor().warn_each_query(format!("NULL stands for withheld values in {}", blank.join(", ")));
            }
        }
        Ok(plan)
    }
}

impl RefuseWithheld {
    /// The withheld columns of a result, which must have another column too.
    fn result(&self, plan: &LogicalPlan) -> Result<Vec<String>> {
        let blank: Vec<String> = self.origins(plan)?.into_iter().flatten().collect();
        match blank.first() {
            Some(first) if blank.len() == plan.schema().fields().len() => Err(refusal(first, None)),
            // Some sizes could be counted, but without the constants in them.
            _ if blank.iter().any(|name| name == "collections.size") => Err(of_sizes()),
            _ => Ok(blank),
        }
    }

    /// A withheld column may be passed on to the result, as `select *` does. Any other use of it fails.
    fn origins(&self, plan: &LogicalPlan) -> Result<Origins> {
        if let LogicalPlan::TableScan(scan) = plan {
            return self.scanned(scan);
        }
        let (inputs, schema) = (plan.inputs(), merge_schema(&plan.inputs()));
        let given = inputs.iter().map(|input| self.origins(input)).collect::<Result<Vec<_>>>()?;
        let origin = |column: &Column| {
            let mut inputs = inputs.iter().zip(&given);
            inputs.find_map(|(input, origins)| origins.get(input.schema().maybe_index_of_column(column)?)?.clone())
        };
        let check = |expr: &Expr| {
            expr.apply(|part| match part {
                Expr::Column(column) | Expr::OuterReferenceColumn(_, column) => {
                    origin(column).map_or(Ok(TreeNodeRecursion::Continue), |name| Err(refusal(&name, None)))
                }
                _ => self.check_call(part, &schema).map(|()| TreeNodeRecursion::Continue),
            })
        };
        let passed_on = |expr: &Expr| match expr.clone().unalias_nested().data {
            Expr::Column(column) => Ok(origin(&column)),
            _ => check(expr).map(|_| None),
        };
        plan.apply_subqueries(|node| {
            if let LogicalPlan::Subquery(subquery) = node {
                subquery.outer_ref_columns.iter().try_for_each(|column| check(column).map(drop))?;
                self.result(&subquery.subquery)?;
            }
            Ok(TreeNodeRecursion::Continue)
        })?;
        match plan {
            LogicalPlan::Projection(projection) => return projection.expr.iter().map(passed_on).collect(),
            // A later key only breaks ties.
            LogicalPlan::Sort(sort) => {
                sort.expr.first().map(|key| check(&key.expr)).transpose()?;
                sort.expr.iter().try_for_each(|key| passed_on(&key.expr).map(drop))?;
            }
            LogicalPlan::Distinct(Distinct::All(_)) => {
                given.iter().flatten().flatten().try_for_each(|name| Err(refusal(name, None)))?;
            }
            _ => plan.apply_expressions(check).map(drop)?,
        }
        let columns = plan.schema().columns();
        Ok(match plan {
            LogicalPlan::SubqueryAlias(_) | LogicalPlan::Union(_) | LogicalPlan::RecursiveQuery(_) => {
                (0..columns.len()).map(|at| given.iter().find_map(|origins| origins.get(at)?.clone())).collect()
            }
            _ => columns.iter().map(origin).collect(),
        })
    }

    fn scanned(&self, scan: &TableScan) -> Result<Origins> {
        let provider = source_as_provider(&scan.source)?;
        let Some(table) = provider.downcast_ref::<HeapTable>() else { return Ok(Vec::new()) };
        let warn = |lack: &str| self.0.monitor().warn_each_query(format!("{} {lack}", table.name));
        match table.name.as_str() {
            "findings" => return Err(refusal("the values that findings are drawn from", None)),
            "lock_waits" => return Err(refusal("the states of threads and locks", None)),
            "collection_elements" => return Err(of_elements()),
            "fields" | "static_fields" | "array_elements" => warn("has no rows for primitives, which are withheld"),
            "map_entries" => warn("may lack entries, as counts and references to constants are withheld"),
            _ => {}
        }
        let origin = |column: &ColumnInfo| {
            let name = match column.name.strip_prefix("field:") {
                Some(field) => field.to_owned(),
                None => format!("{}.{}", table.name, column.name),
            };
            is_withheld(&table.name, column).then_some(name)
        };
        let read = scan.projection.clone().unwrap_or_else(|| (0..table.columns.len()).collect());
        Ok(read.into_iter().map(|column| origin(&table.columns[column])).collect())
    }

    fn check_call(&self, expr: &Expr, schema: &DFSchema) -> Result<()> {
        let Expr::ScalarFunction(call) = expr else { return Ok(()) };
        let Some(function) = Function::of(&call.func) else { return Ok(()) };
        let returned = || expr.get_type(schema).unwrap_or(DataType::Null);
        let gives_primitives = || leaf_types(&returned()).into_iter().all(|of| !is_reference(of) && !of.is_null());
        let field = call.args.get(1).and_then(|name| name.as_literal()?.try_as_str()?).unwrap_or_default();
        let is_field = field != ARRAY_LENGTH;
        Err(match function.name {
            "__key" | "__carrier" => refusal("the values of the objects that it compares", Some(BY_IDENTITY)),
            "__text" | "__box" | "__plain" | "__plain_type" | "to_string" | "__to_string_start" | "map_get"
            | "classSpecificName" | "displayName" | "find_text" | "excerpt" => {
                refusal("the text or the number in an object", None)
            }
            "bytes" | "find_bytes" | "content_hash" | "is_zeroed" => refusal("the content of arrays", None),
            "size" => of_sizes(),
            "native_size" => refusal("the numbers that tell the size of native memory", None),
            "__elements" | "__element" if gives_primitives() => refusal("the content of arrays", None),
            // A step has no type if no row that it reaches has a field of that name that can be read.
            "field" | "__step"
                if is_field && (gives_primitives() || returned().is_null() && self.is_primitive(field)) =>
            {
                refusal(&format!("the field {field}"), None)
            }
            _ => return Ok(()),
        })
    }

    fn is_primitive(&self, name: &str) -> bool {
        let mut fields = self.0.main().heap().classes().flat_map(|(_, class)| &class.fields);
        fields.any(|field| field.name == name && field.value_type != ValueType::Object)
    }
}

fn is_withheld(table: &str, column: &ColumnInfo) -> bool {
    let is_primitive = !leaf_types(&column.data_type).into_iter().any(is_reference);
    match (table, column.name.as_str()) {
        ("strings", "array_size") => false,
        ("threads", "id" | "name" | "daemon" | "state")
        | ("collections", "size")
        | ("structures", "bound" | "native_bytes")
        | ("snapshot_info", "java_version") => true,
        (_, "long_value" | "double_value" | "boolean_value") if FixedTable::named(table).is_some() => true,
        (_, name) => is_primitive && (column.needs == Some(Facet::FieldValues) || name.starts_with("field:")),
    }
}

fn of_sizes() -> DataFusionError {
    let other = "r.length and collections.capacity give the lengths of arrays, and retained_size(r) what r keeps";
    refusal("the counts that collections keep", Some(other))
}

pub(crate) fn of_elements() -> DataFusionError {
    let other = "the table refs, and array_elements for a list's array, have what a collection refers to";
    refusal("the counts that tell a collection's elements", Some(other))
}

pub(crate) fn refusal(needed: &str, advice: Option<&str>) -> DataFusionError {
    let refusal = Diagnostic::lacking(format!("values are withheld, and the query needs {needed}"));
    advice.into_iter().fold(refusal, |refusal, advice| refusal.with_hint(Hint::Advice(advice.into()))).into()
}
