//! The pass that rewrites letter case, hex literals, parameters and dots.

use std::ops::ControlFlow;

use datafusion::common::{DataFusionError, Result, plan_datafusion_err};
use datafusion::sql::sqlparser::ast::{
    AccessExpr, Expr, Function, FunctionArg, FunctionArgExpr, FunctionArgumentList, FunctionArguments, Ident,
    JoinConstraint, JoinOperator, ObjectName, ObjectNamePart, Query, Select, SelectItem,
    SelectItemQualifiedWildcardKind, Subscript, TableAlias, TableFactor, Value, VisitorMut,
};

use super::names::Names;
use super::{Parameter, Parameters, flow};
use crate::sql::functions::HEX;

pub(super) struct Rewrite<'a> {
    pub names: Names<'a>,
    pub parameters: &'a Parameters,
}

impl VisitorMut for Rewrite<'_> {
    type Break = DataFusionError;

    /// The parser takes the steps of `f(x).a.b` for expressions, which must not be respelt as columns.
    fn pre_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        if let Expr::CompoundFieldAccess { root, access_chain } = expr {
            if let Expr::Identifier(first) = &**root {
                let mut parts = vec![first.clone()];
                while let Some(AccessExpr::Dot(Expr::Identifier(next))) = access_chain.first() {
                    parts.push(next.clone());
                    access_chain.remove(0);
                }
                **root = Expr::CompoundIdentifier(parts);
            }
            for access in access_chain {
                if let AccessExpr::Dot(Expr::Identifier(name)) = access {
                    *access = step(&name.value);
                }
            }
        }
        ControlFlow::Continue(())
    }

    fn post_visit_expr(&mut self, expr: &mut Expr) -> ControlFlow<DataFusionError> {
        flow(self.rewrite(expr))
    }

    fn pre_visit_query(&mut self, query: &mut Query) -> ControlFlow<DataFusionError> {
        for cte in query.with.iter_mut().flat_map(|with| &mut with.cte_tables) {
            cte.alias.columns.iter_mut().for_each(|column| self.names.respell(&mut column.name));
        }
        self.names.qualifiers.enter_query();
        ControlFlow::Continue(())
    }

    fn post_visit_query(&mut self, _: &mut Query) -> ControlFlow<DataFusionError> {
        self.names.qualifiers.leave_query();
        ControlFlow::Continue(())
    }

    fn pre_visit_select(&mut self, select: &mut Select) -> ControlFlow<DataFusionError> {
        for item in &mut select.projection {
            match item {
                SelectItem::ExprWithAlias { alias, .. } => self.names.respell(alias),
                SelectItem::QualifiedWildcard(SelectItemQualifiedWildcardKind::ObjectName(name), _) => {
                    self.respell_all(name)
                }
                _ => {}
            }
        }
        for join in select.from.iter_mut().flat_map(|from| &mut from.joins) {
            use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
            if let Join(on) | Inner(on) | Left(on) | LeftOuter(on) | Right(on) | RightOuter(on) | FullOuter(on) =
                &mut join.join_operator
                && let JoinConstraint::Using(columns) = on
            {
                columns.iter_mut().for_each(|column| self.respell_all(column));
            }
        }
        ControlFlow::Continue(())
    }

    fn pre_visit_table_factor(&mut self, table: &mut TableFactor) -> ControlFlow<DataFusionError> {
        if let Some(alias) = alias_of(table) {
            self.names.respell(&mut alias.name);
            alias.columns.iter_mut().for_each(|column| self.names.respell(&mut column.name));
        }
        ControlFlow::Continue(())
    }
}

impl Rewrite<'_> {
    fn rewrite(&self, expr: &mut Expr) -> Result<()> {
        match expr {
            Expr::Identifier(name) => self.names.respell(name),
            Expr::CompoundIdentifier(parts) => *expr = self.path(std::mem::take(parts)),
            Expr::Value(value) => match &value.value {
                Value::Number(number, _) if number.starts_with("0x") => {
                    let address = u64::from_str_radix(&number[2..], 16);
                    *expr =
                        hex(address
                            .map_err(|_| plan_datafusion_err!("{number} is not a hex number of up to 64 bits"))?);
                }
                Value::Placeholder(name) => *expr = self.parameter(name.trim_start_matches('$'))?,
                _ => {}
            },
            Expr::Function(call) => {
                if let Some(step) = untyped_field(call) {
                    *expr = step;
                }
            }
            _ => {}
        }
        Ok(())
    }

    /// A column, then a subscript for each step. Only subscripts reach our planner in every clause.
    fn path(&self, mut column: Vec<Ident>) -> Expr {
        let qualifiers = self.names.qualifier_length(&column);
        let steps = column.split_off(column.len().min(1 + qualifiers));
        column.iter_mut().for_each(|part| self.names.respell(part));
        let root = if qualifiers > 0 { Expr::CompoundIdentifier(column) } else { Expr::Identifier(column.remove(0)) };
        if steps.is_empty() {
            return root;
        }
        Expr::CompoundFieldAccess {
            root: Box::new(root),
            access_chain: steps.iter().map(|name| step(&name.value)).collect(),
        }
    }

    fn parameter(&self, name: &str) -> Result<Expr> {
        let missing = || plan_datafusion_err!("${name} has no value: give it one with -v {name}=VALUE");
        Ok(Expr::value(match self.parameters.get(name).ok_or_else(missing)? {
            Parameter::Integer(integer) => Value::Number(integer.to_string(), false),
            Parameter::Fraction(fraction) => Value::Number(format!("{fraction:?}"), false),
            Parameter::Boolean(boolean) => Value::Boolean(*boolean),
            Parameter::Text(text) => Value::SingleQuotedString(text.clone()),
            Parameter::Address(address) => return Ok(hex(*address)),
        }))
    }

    fn respell_all(&self, name: &mut ObjectName) {
        for part in &mut name.0 {
            if let ObjectNamePart::Identifier(ident) = part {
                self.names.respell(ident);
            }
        }
    }
}

pub(super) fn alias_of(table: &mut TableFactor) -> Option<&mut TableAlias> {
    match table {
        TableFactor::Table { alias, .. }
        | TableFactor::Derived { alias, .. }
        | TableFactor::Function { alias, .. }
        | TableFactor::UNNEST { alias, .. }
        | TableFactor::NestedJoin { alias, .. } => alias.as_mut(),
        _ => None,
    }
}

fn step(name: &str) -> AccessExpr {
    AccessExpr::Subscript(Subscript::Index { index: Expr::value(Value::SingleQuotedString(name.into())) })
}

/// `field(r, 'name')` is typed as `r.name` is.
fn untyped_field(call: &Function) -> Option<Expr> {
    use FunctionArg::Unnamed;
    use FunctionArgExpr::Expr as Argument;
    let FunctionArguments::List(list) = &call.args else { return None };
    let [Unnamed(Argument(object)), Unnamed(Argument(Expr::Value(name)))] = &list.args[..] else { return None };
    let Value::SingleQuotedString(name) = &name.value else { return None };
    let is_field = call.name.to_string().eq_ignore_ascii_case("field");
    is_field.then(|| Expr::CompoundFieldAccess { root: Box::new(object.clone()), access_chain: vec![step(name)] })
}

fn hex(number: u64) -> Expr {
    let argument = FunctionArgExpr::Expr(Expr::value(Value::Number((number as i64).to_string(), false)));
    Expr::Function(Function {
        name: vec![Ident::new(HEX.name)].into(),
        args: FunctionArguments::List(FunctionArgumentList {
            duplicate_treatment: None,
            args: vec![FunctionArg::Unnamed(argument)],
            clauses: Vec::new(),
        }),
        uses_odbc_syntax: false,
        parameters: FunctionArguments::None,
        filter: None,
        null_treatment: None,
        over: None,
        within_group: Vec::new(),
    })
}
