//! Finds the columns that `JOIN … USING` merges in a query.

use datafusion::common::{Result, plan_err};
use datafusion::sql::sqlparser::ast::{
    Expr, Ident, JoinConstraint, JoinOperator, ObjectNamePart, ReplaceSelectElement, ReplaceSelectItem, Select,
    SelectItem,
};

use super::folded;
use super::spellings::Spellings;
use crate::sql::resolver::UsingColumn;

/// Also respells the names in `USING`.
pub(super) fn merged_columns(select: &mut Select, spellings: &Spellings) -> Result<Vec<UsingColumn>> {
    let mut merged: Vec<UsingColumn> = Vec::new();
    for join in select.from.iter_mut().flat_map(|from| &mut from.joins) {
        use JoinOperator::{FullOuter, Inner, Join, Left, LeftOuter, Right, RightOuter};
        let (constraint, keeps_right) = match &mut join.join_operator {
            Join(on) | Inner(on) | Left(on) | LeftOuter(on) => (on, false),
            Right(on) | RightOuter(on) | FullOuter(on) => (on, true),
            _ => continue,
        };
        let columns = match constraint {
            JoinConstraint::Using(columns) => columns,
            JoinConstraint::Natural if keeps_right => return plan_err!("a natural right or full join needs USING"),
            _ => continue,
        };
        for part in columns.iter_mut().flat_map(|column| &mut column.0) {
            let ObjectNamePart::Identifier(ident) = part else { continue };
            spellings.respell(ident);
            match merged.iter_mut().find(|known| known.name == folded(ident)) {
                // DataFusion would join on the first table's column alone.
                Some(known) if known.first_may_be_missing => {
                    return plan_err!("after a right or full join, {ident} cannot be used in USING again: use ON");
                }
                Some(known) => (known.merged, known.first_may_be_missing) = (known.merged + 1, keeps_right),
                None => merged.push(UsingColumn { name: folded(ident), merged: 2, first_may_be_missing: keeps_right }),
            }
        }
    }
    Ok(merged)
}

/// A merged column that is computed keeps its name in the select list, also within `*`.
pub(super) fn select_computed(items: &mut [SelectItem], merged: &[UsingColumn], spellings: &Spellings) {
    for column in merged.iter().filter(|column| column.first_may_be_missing) {
        let name = Ident::with_quote('"', &column.name);
        for item in &mut *items {
            match item {
                SelectItem::UnnamedExpr(Expr::Identifier(ident)) if spellings.of(ident) == column.name => {
                    *item = SelectItem::ExprWithAlias { expr: Expr::Identifier(name.clone()), alias: name.clone() };
                }
                SelectItem::Wildcard(options) => {
                    let (expr, column_name) = (Expr::Identifier(name.clone()), name.clone());
                    let replaced = options.opt_replace.get_or_insert(ReplaceSelectItem { items: Vec::new() });
                    replaced.items.push(Box::new(ReplaceSelectElement { expr, column_name, as_keyword: true }));
                }
                _ => {}
            }
        }
    }
}
