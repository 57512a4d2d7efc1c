//! The pass that rewrites letter case, hex literals, parameters and dots, and marks the resolver's sites.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result, plan_datafusion_err};
use datafusion::sql::sqlparser::ast::{
    AccessExpr, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArguments, Ident, JoinConstraint, JoinOperator,
    ObjectNamePart, Query, Select, SelectItem, SelectItemQualifiedWildcardKind, TableFactor, UnaryOperator, Value,
    VisitorMut,
};

use super::marks::{self, subscript, subscript_name};
use super::scopes::Scopes;
use super::spellings::Spellings;
use super::{Parameter, Parameters, alias_of, flow, using};
use crate::diagnostic::{Diagnostic, Hint};
use crate::sql::catalog::Catalog;
use crate::sql::functions::{self, HEX, UNTYPED_PARAMETER};
use crate::sql::resolver::{Site, Sites};

pub(super) struct Rewrite<'a> {
    pub catalog: &'a Catalog,
    pub spellings: Spellings,
    pub scopes: Scopes,
    pub parameters: &'a Parameters,
    pub sites: &'a mut Sites,
}

impl VisitorMut for Rewrite<'_> {
    type Break = DataFusionError;

    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        if let Expr::CompoundFieldAccess { root, access_chain } = expr {
            separate_steps(root, access_chain);
        }
        marks::compared_operands(expr).into_iter().for_each(|operand| self.leave_parameter_untyped(operand));
        if let Expr::Function(call) = expr {
            self.give_parameters_as_text(call);
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        flow(self.rewrite(expr))
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        for cte in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
            cte.alias.columns.iter_mut().for_each(|column| self.spellings.respell(&mut column.name));
        }
        self.scopes.enter_query(query);
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<DataFusionError> {
        self.scopes.leave_query();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<DataFusionError> {
        for item in &mut select.projection {
            match item {
                SelectItem::ExprWithAlias { alias, .. } => self.spellings.respell(alias),
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    for part in &mut name.0 {
                        if let ObjectNamePart::Identifier(ident) = part {
                            self.spellings.respell(ident);
                        }
                    }
                }
                _ => {}
            }
        }
        flow(using::merged_columns(select, &self.spellings).map(|merged| {
            using::select_computed(&mut select.projection, &merged, &self.spellings);
            self.scopes.enter_select(select, merged);
        }))
    }

    fn post_visit_select(&mut self, select: &mut Select) -> ControlFlow<DataFusionError> {
        use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
        let joins = select.from.iter_mut().flat_map(|from| &mut from.joins);
        let join_conditions = joins.filter_map(|join| match &mut join.join_operator {
            Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on) => {
                if let JoinConstraint::On(condition) = on {
                    Some(condition)
                } else {
                    None
                }
            }
            _ => None,
        });
        let conditions = [&mut select.selection, &mut select.having, &mut select.qualify].into_iter().flatten();
        conditions.chain(join_conditions).for_each(|condition| self.mark(condition, Site::Condition));
        // What follows is ORDER BY, where the select list's own names come first.
        for item in &select.projection {
            if let SelectItem::ExprWithAlias { alias, .. } = item {
                self.scopes.shadow(alias);
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        self.scopes.enter_table(table);
        if let Some(alias) = alias_of(table) {
            self.spellings.respell(&mut alias.name);
            alias.columns.iter_mut().for_each(|column| self.spellings.respell(&mut column.name));
        }
        ControlFlow::Continue(())
    }

    fn post_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        if let TableFactor::UNNEST { array_exprs, .. } = table {
            array_exprs.iter_mut().for_each(|list| self.mark(list, Site::List));
        }
        ControlFlow::Continue(())
    }
}

impl Rewrite<'_> {
    fn site(&mut self, site: Site) -> String {
        self.sites.add(self.scopes.current(), site)
    }

    fn mark(&mut self, expr: &mut Expr, site: Site) {
        marks::mark(expr, self.site(site));
    }

    fn step(&mut self, name: &str) -> AccessExpr {
        subscript(self.site(Site::Step(name.into())))
    }

    fn rewrite(&mut self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::Identifier(name) => *expr = self.path(vec![name.clone()]),
            Expr::CompoundIdentifier(parts) => *expr = self.path(std::mem::take(parts)),
            Expr::CompoundFieldAccess { access_chain, .. } => {
                *access_chain = std::mem::take(access_chain).into_iter().flat_map(|one| self.access(one)).collect();
            }
            Expr::Value(value) => match &value.value {
                Value::Number(number, _) if number.starts_with("0x") => {
                    let refusal = |_| plan_datafusion_err!("{number} is not a hex number of up to 64 bits");
                    *expr = hex(u64::from_str_radix(&number[2..], 16).map_err(refusal)?);
                }
                Value::Placeholder(name) => *expr = self.parameter(name)?,
                _ => {}
            },
            Expr::Function(call) if call.name.to_string().eq_ignore_ascii_case("unnest") => {
                arguments(call).into_iter().for_each(|list| self.mark(list, Site::List));
            }
            Expr::Function(call) => match untyped_field(call) {
                Some((object, name)) => {
                    *expr = object;
                    self.mark(expr, Site::Step(name));
                }
                None => self.mark(expr, Site::Operation),
            },
            // DataFusion checks these operands before it builds the operation.
            Expr::UnaryOp { expr: operand, .. } if matches!(**operand, Expr::Value(_) | Expr::Interval(_)) => {}
            Expr::UnaryOp { op: UnaryOperator::Not, expr: operand } => self.mark(operand, Site::Condition),
            Expr::UnaryOp { expr: operand, .. } => self.mark(operand, Site::Number),
            _ if marks::is_operation(expr) => self.mark(expr, Site::Operation),
            _ => {}
        }
        Ok(())
    }

    /// A name in brackets is a step. Any other subscript is of a list.
    fn access(&mut self, access: AccessExpr) -> Vec<AccessExpr> {
        match subscript_name(&access) {
            Some(name) => vec![self.step(name)],
            None => vec![subscript(self.site(Site::List)), access, subscript(self.site(Site::Operation))],
        }
    }

    /// A column, then a subscript for each step.
    fn path(&mut self, mut column: Vec<Ident>) -> Expr {
        let qualifiers = self.qualifier_length(&column);
        let steps = column.split_off(column.len().min(1 + qualifiers));
        column.iter_mut().for_each(|part| self.spellings.respell(part));
        let root = if qualifiers > 0 { Expr::CompoundIdentifier(column) } else { self.bare_column(column.remove(0)) };
        if steps.is_empty() {
            return root;
        }
        let access_chain = steps.iter().map(|name| self.step(&name.value)).collect();
        Expr::CompoundFieldAccess { root: Box::new(root), access_chain }
    }

    /// How many of a path's first parts name a table: none, an alias or table, or a snapshot and a table.
    fn qualifier_length(&self, path: &[Ident]) -> usize {
        let is_snapshot = |name: &Ident| self.catalog.snapshot_named(&name.value).is_some();
        match path {
            [first, _, ..] if self.scopes.is_qualifier(first) => 1,
            [first, second, _, ..] if is_snapshot(first) && self.scopes.is_qualifier(second) => 2,
            _ => 0,
        }
    }

    fn bare_column(&mut self, name: Ident) -> Expr {
        let Some(column) = self.scopes.merged_column(&name).cloned() else {
            return Expr::Identifier(name);
        };
        let mut expr = Expr::value(Value::Null);
        self.mark(&mut expr, Site::UsingColumn(column));
        expr
    }

    fn value_of(&self, placeholder: &str) -> Result<&Parameter> {
        let name = placeholder.trim_start_matches('$');
        self.parameters.get(name).ok_or_else(|| {
            Diagnostic::invalid(format!("${name} has no value")).with_hint(Hint::GiveParameter(name.into())).into()
        })
    }

    fn parameter(&self, placeholder: &str) -> Result<Expr> {
        Ok(match self.value_of(placeholder)? {
            Parameter::Address(address) => hex(*address),
            other => Expr::value(literal(other)),
        })
    }

    /// Where a heap function takes text, a value such as `1.10` is that text.
    fn give_parameters_as_text(&self, call: &mut Function) {
        let name = call.name.to_string();
        let Some(function) = functions::all().find(|function| function.name.eq_ignore_ascii_case(&name)) else {
            return;
        };
        for (argument, wanted) in arguments(call).into_iter().zip(function.parameters) {
            if let (Expr::Value(value), functions::Parameter::Text) = (argument, wanted)
                && let Value::Placeholder(name) = &value.value
                && let Some((_, text)) = self.value_of(name).ok().and_then(Parameter::readings)
            {
                value.value = Value::SingleQuotedString(text);
            }
        }
    }

    /// A value such as `01234` does not say whether it is text or a number; the other operand does.
    fn leave_parameter_untyped(&self, operand: &mut Expr) {
        let Expr::Value(value) = operand else { return };
        let Value::Placeholder(name) = &value.value else { return };
        if let Some((typed, text)) = self.value_of(name).ok().and_then(Parameter::readings) {
            *operand = marks::call(UNTYPED_PARAMETER.name, [literal(&typed), Value::SingleQuotedString(text)]);
        }
    }
}

fn literal(parameter: &Parameter) -> Value {
    match parameter {
        Parameter::Integer(integer) => Value::Number(integer.to_string(), false),
        Parameter::Fraction(fraction) => Value::Number(format!("{fraction:?}"), false),
        Parameter::Address(address) => Value::Number((*address as i64).to_string(), false),
        Parameter::Boolean(boolean) => Value::Boolean(*boolean),
        Parameter::Text(text) => Value::SingleQuotedString(text.clone()),
        Parameter::Numeral(_) => literal(&parameter.on_its_own()),
    }
}

fn hex(number: u64) -> Expr {
    marks::call(HEX.name, [literal(&Parameter::Address(number))])
}

/// The parser takes the steps of `f(x).a.b` for expressions, which must not be respelt as columns.
fn separate_steps(root: &mut Expr, access_chain: &mut Vec<AccessExpr>) {
    if let Expr::Identifier(first) = root {
        let mut parts = vec![first.clone()];
        while let Some(AccessExpr::Dot(Expr::Identifier(next))) = access_chain.first() {
            parts.push(next.clone());
            access_chain.remove(0);
        }
        *root = Expr::CompoundIdentifier(parts);
    }
    for access in access_chain {
        if let AccessExpr::Dot(Expr::Identifier(name)) = access {
            *access = subscript(name.value.clone());
        }
    }
}

fn arguments(call: &mut Function) -> Vec<&mut Expr> {
    let FunctionArguments::List(list) = &mut call.args else { return Vec::new() };
    let plain = list.args.iter_mut().filter_map(|argument| match argument {
        FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => Some(expr),
        _ => None,
    });
    plain.collect()
}

/// `field(r, 'name')` is typed as `r.name` is.
fn untyped_field(call: &mut Function) -> Option<(Expr, String)> {
    let is_field = call.name.to_string().eq_ignore_ascii_case("field");
    let [object, Expr::Value(name)] = &arguments(call)[..] else { return None };
    let Value::SingleQuotedString(name) = &name.value else { return None };
    is_field.then(|| (Expr::clone(object), name.clone()))
}
