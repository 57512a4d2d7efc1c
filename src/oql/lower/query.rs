//! A whole query: its select list, `UNION`, order and limit.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Column, NullHandling, UnnestOptions};
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::{Expr, LogicalPlan, LogicalPlanBuilder, SortExpr, cast, ident};

use super::expression::{ID_HINT, mismatch};
use super::grouping::{fenced, position};
use super::scope::{Scope, Subject};
use super::typed::{Nulls, Type, Typed};
use super::{Context, Result};
use crate::oql::functions::{checked, model, names};
use crate::oql::problem::Place;
use crate::oql::syntax::ast::{self, Literal, Query};
use crate::sql::all_columns;

/// The result of a query. Its plan has columns with made-up names.
pub(super) struct Relation {
    pub rows: LogicalPlanBuilder,
    pub columns: Vec<(String, Typed)>,
    /// To a query around it, each row is an object, and not a row with one column.
    pub is_of_objects: bool,
}

fn unnest(rows: LogicalPlanBuilder, lists: &[&Typed], nulls: NullHandling) -> Result<LogicalPlanBuilder> {
    let columns: Vec<Column> = lists.iter().filter_map(|list| list.expr.try_as_col().cloned()).collect();
    Ok(rows.unnest_columns_with_options(columns, UnnestOptions::new().with_null_handling(nulls))?)
}

impl Relation {
    fn headings(&self) -> Vec<String> {
        self.columns.iter().map(|(heading, _)| heading.clone()).collect()
    }

    /// With a row for each element of its lists, and one for an empty list.
    pub fn unrolled(mut self) -> Result<Self> {
        let values = self.columns.iter().map(|(_, value)| value);
        let lists: Vec<_> = values.filter(|value| matches!(value.of, Type::List(_))).collect();
        if !lists.is_empty() {
            self.rows = unnest(self.rows, &lists, NullHandling::PreserveAndExpandEmpty)?;
        }
        for (_, value) in &mut self.columns {
            if let Type::List(item) = &value.of {
                (value.of, value.nulls) = (*item.clone(), Nulls::Fail);
            }
        }
        Ok(self)
    }

    /// The plan with the headings as its column names, which must differ.
    pub fn into_result(self, place: Place) -> Result<LogicalPlan> {
        let (mut names, mut columns) = (Vec::new(), Vec::new());
        for (mut name, value) in self.columns {
            while names.contains(&name) {
                name = format!("{name}:{}", names.len() + 1);
            }
            let shown = match value.of {
                Type::Id => return Err(place.problem(format!("{name} cannot be shown")).hint(ID_HINT).into()),
                Type::Float => cast(value.expr, DataType::Float32),
                _ => value.entry_as_object().expr,
            };
            columns.push(shown.alias(&name));
            names.push(name);
        }
        Ok(self.rows.project(columns)?.build()?)
    }
}

impl<'a> Context<'a> {
    pub(super) fn query(&'a self, query: &'a Query, outer_aliases: &[&'a str]) -> Result<Relation> {
        let mut scope = self.scope(query, outer_aliases)?;
        query.select.filter.iter().try_for_each(|condition| scope.filter(condition))?;
        if query.select.retained_set {
            scope.take_retained_set(query.place)?;
        }
        scope.group(query)?;
        scope.name_results(query)?;
        query.select.having.iter().try_for_each(|condition| scope.filter(condition))?;
        let mut result = if query.select.objects { scope.objects(query)? } else { scope.table(query)? };
        if !query.unions.is_empty() {
            let others = query.unions.iter().map(|branch| Ok((self.query(branch, outer_aliases)?, branch.place)));
            result = self.union([Ok((result, query.place))].into_iter().chain(others).collect::<Result<_>>()?)?;
            result = self.sorted(result, &query.order_by)?;
        }
        if query.limit.is_some() || query.offset.is_some() {
            result.rows = result.rows.limit(self.count(&query.offset)?.unwrap_or(0), self.count(&query.limit)?)?;
        }
        Ok(result)
    }

    fn count(&self, written: &Option<ast::Expr>) -> Result<Option<usize>> {
        let Some(written) = written else { return Ok(None) };
        let count = match self.constant(written)? {
            Some(Literal::Int(count)) => count.try_into().ok(),
            Some(Literal::Long(count)) => count.try_into().ok(),
            _ => None,
        };
        Ok(Some(count.ok_or_else(|| written.place.problem(format!("{written} is not a number of rows")))?))
    }

    fn project(&self, rows: LogicalPlanBuilder, values: Vec<(String, Typed)>, is_of_objects: bool) -> Result<Relation> {
        let (mut columns, mut exprs) = (Vec::new(), Vec::new());
        for (heading, value) in values {
            let name = self.fresh_name();
            columns.push((heading, value.in_column(&name)));
            exprs.push(value.stored().alias(name));
        }
        Ok(Relation { rows: rows.project(exprs)?, columns, is_of_objects })
    }

    /// Orders a result by its own columns.
    fn sorted(&self, mut result: Relation, keys: &[ast::SortKey]) -> Result<Relation> {
        let headings = result.headings();
        let positions = keys.iter().map(|key| {
            let problem = || key.expr.place.problem(format!("{} is not a column of the result", key.expr));
            let hint = "with DISTINCT, OBJECTS or UNION, order by a column's name or number";
            Ok(position(&key.expr, &headings)?.ok_or_else(|| problem().hint(hint))?)
        });
        let positions = positions.collect::<Result<Vec<_>>>()?;
        result.rows = sort(&result, keys, &positions)?;
        Ok(result)
    }

    /// All rows of all branches, each of which comes with its place.
    fn union(&self, branches: Vec<(Relation, Place)>) -> Result<Relation> {
        let first = &branches[0].0;
        if let Some((other, place)) = branches.iter().find(|(other, _)| other.columns.len() != first.columns.len()) {
            let (wanted, found) = (first.columns.len(), other.columns.len());
            let message = format!(
                "the queries of a UNION must have as many columns: the first has {wanted}, and this one {found}"
            );
            return Err(place.problem(message).into());
        }
        let merged = |position: usize| {
            let values = || branches.iter().map(|(branch, _)| &branch.columns[position].1);
            let of = values().try_fold(Type::Null, |all, value| all.common(&value.of));
            let nulls = values().map(|value| value.nulls).max().unwrap_or(Nulls::Fail);
            (self.fresh_name(), of, nulls)
        };
        let merged: Vec<_> = (0..first.columns.len()).map(merged).collect();
        let mut parts = Vec::new();
        for (branch, place) in &branches {
            let columns = branch.columns.iter().zip(&merged).map(|((heading, value), (name, of, _))| {
                let held = of.as_ref().map(|of| value.held_as(of)).or_else(|| self.shown(value));
                Ok(held
                    .ok_or_else(|| place.problem(format!("{heading} is unlike this column in the other queries")))?
                    .alias(name))
            });
            parts.push(branch.rows.clone().project(columns.collect::<Result<Vec<_>>>()?)?);
        }
        let columns = first.headings().into_iter().zip(merged).map(|(heading, (name, of, nulls))| {
            (heading, Typed::new(ident(&name), of.unwrap_or(Type::Other), nulls).in_column(&name))
        });
        let rest = parts.split_off(1);
        Ok(Relation {
            columns: columns.collect(),
            rows: rest.into_iter().try_fold(parts.remove(0), |all, part| all.union(part.build()?))?,
            is_of_objects: branches.iter().all(|(branch, _)| branch.is_of_objects),
        })
    }

    /// As text, for a column whose type differs between the queries of a union.
    fn shown(&self, value: &Typed) -> Option<Expr> {
        match value.of {
            Type::Object => Some(self.call(&names::TO_HEX, [self.call_sql("address_of", [value.expr.clone()]).ok()?])),
            Type::Float => Some(cast(cast(value.expr.clone(), DataType::Float32), DataType::Utf8View)),
            Type::Id | Type::Entry | Type::List(_) => None,
            _ => Some(value.held_as(&Type::Text)),
        }
    }
}

fn sort(result: &Relation, keys: &[ast::SortKey], positions: &[usize]) -> Result<LogicalPlanBuilder> {
    let key = |(key, &position): (&ast::SortKey, &usize)| {
        SortExpr::new(result.columns[position].1.expr.clone(), !key.descending, false)
    };
    let keys: Vec<_> = keys.iter().zip(positions).map(key).collect();
    Ok(if keys.is_empty() { result.rows.clone() } else { result.rows.clone().sort(keys)? })
}

impl<'a> Scope<'a> {
    fn take_retained_set(&mut self, place: Place) -> Result<()> {
        let (context, name) = (self.context, self.context.fresh_name());
        let set = context.session.context().udaf("retained_set")?.call(vec![self.this(place)?.expr]);
        let member = Typed::never_null(ident(&name), Type::Object);
        let rows = self.rows()?.aggregate(Vec::<Expr>::new(), [set.alias(name)])?;
        self.input = fenced(unnest(rows, &[&member], NullHandling::Drop)?)?;
        (self.guards, self.subject) = (Vec::new(), Subject::Value(member));
        Ok(())
    }

    /// The values that `*` stands for.
    fn everything(&self, place: Place) -> Result<Vec<(String, Typed)>> {
        match &self.subject {
            Subject::Row(columns) if self.grouped.is_none() => Ok(columns.clone()),
            _ => Ok(vec![(self.alias.unwrap_or("object").into(), self.this(place)?)]),
        }
    }

    fn table(&mut self, query: &'a Query) -> Result<Relation> {
        let (select, keys) = (&query.select, query.own_order());
        let is_of_objects = select.items.is_empty() && !matches!(self.subject, Subject::Row(_));
        self.is_listing = !select.distinct;
        let mut values = match &select.items[..] {
            [] => self.everything(query.place)?,
            items => items.iter().map(|item| Ok((item.heading(), self.column(&item.expr)?))).collect::<Result<_>>()?,
        };
        self.is_listing = false;
        let headings: Vec<_> = values.iter().map(|(heading, _)| heading.clone()).collect();
        let mut positions = Vec::new();
        for key in keys {
            let listed = position(&key.expr, &headings)?.or(select.items.iter().position(|item| item.expr == key.expr));
            positions.push(listed.unwrap_or(values.len()));
            if listed.is_none() && select.distinct {
                return Err(key.expr.place.problem("with DISTINCT, the order must be by columns of the result").into());
            } else if listed.is_none() {
                let value = self.column(&key.expr)?;
                self.refuse_values(&value, &key.expr, "ORDER BY")?;
                values.push((String::new(), value));
            }
        }
        if query.limit.is_some() && !keys.is_empty() && !select.distinct {
            let rows = self.sorted_rows(keys.iter().zip(positions.iter().map(|&position| &values[position].1)))?;
            values.truncate(headings.len());
            return self.context.project(rows, values, is_of_objects);
        }
        let mut result = self.context.project(self.rows()?, values, is_of_objects)?;
        if select.distinct {
            result.rows = result.rows.distinct()?;
        }
        result.rows = sort(&result, keys, &positions)?;
        result.columns.truncate(headings.len());
        Ok(result)
    }

    /// Sorts ahead of the select list, which is then computed only for the rows within the limit.
    fn sorted_rows<'k>(&self, keys: impl Iterator<Item = (&'k ast::SortKey, &'k Typed)>) -> Result<LogicalPlanBuilder> {
        let mut columns = all_columns(self.input.schema());
        let mut order = Vec::new();
        for (key, value) in keys {
            let name = self.context.fresh_name();
            order.push(SortExpr::new(ident(&name), !key.descending, false));
            columns.push(value.stored().alias(name));
        }
        Ok(self.rows()?.project(columns)?.sort(order)?)
    }

    /// `SELECT OBJECTS`: the objects of all items in one column, without nulls.
    fn objects(&mut self, query: &'a Query) -> Result<Relation> {
        let context = self.context;
        let parts = query.select.items.iter().map(|item| Ok((self.objects_of(item)?, item.expr.place)));
        let mut result = context.union(parts.collect::<Result<_>>()?)?;
        if query.select.distinct {
            result.rows = result.rows.distinct()?;
        }
        context.sorted(result, query.own_order())
    }

    fn objects_of(&mut self, item: &'a ast::Item) -> Result<Relation> {
        let (context, value) = (self.context, self.lower(&item.expr)?);
        let value = self.settle_exactly(value)?;
        let mut part = context.project(self.rows()?, vec![(String::new(), value)], true)?;
        let mut value = part.columns.remove(0).1;
        if let Type::List(of) = value.of.clone() {
            part.rows = unnest(part.rows, &[&value], NullHandling::Drop)?;
            value.of = *of;
        }
        let object = match value.of {
            Type::Object | Type::Id | Type::Null => value.held_as(&Type::Object),
            Type::Long | Type::Address => checked(context.call(&model::OBJECT_AT, [value.expr])),
            Type::Int => return Err(mismatch(&item.expr, &value.of, "an object").hint(ID_HINT).into()),
            Type::Entry => value.entry_as_object().expr,
            _ => return Err(mismatch(&item.expr, &value.of, "an object").into()),
        };
        let mut part =
            context.project(part.rows, vec![(item.heading(), Typed::never_null(object, Type::Object))], true)?;
        // Behind a fence, so that the object is not computed a second time for the filter.
        part.rows = fenced(part.rows)?.filter(part.columns[0].1.expr.clone().is_not_null())?;
        Ok(part)
    }
}
