//! `LIKE`, `IN` and `IMPLEMENTS`. All are false for null, and so are their `NOT` forms.

use datafusion::common::{Column, JoinType, TableReference};
use datafusion::logical_expr::{Expr, Operator, binary_expr, lit, when};

use super::scope::{Scope, all_of};
use super::typed::{Nulls, Type, Typed};
use super::{Context, Result};
use crate::oql::functions::model::{self, Interface};
use crate::oql::pattern;
use crate::oql::problem::Place;
use crate::oql::syntax::ast::{self, Set};
use crate::sql::all_columns;

const MODEL_PACKAGE: &str = "org.eclipse.mat.snapshot.model.";

impl Context<'_> {
    /// Whether the whole text matches a Java regular expression.
    pub(super) fn matches(&self, text: Expr, java: &str, place: Place) -> Result<Expr> {
        Ok(match pattern::as_sql_like(java) {
            Some(like) => text.like(lit(like)),
            None => binary_expr(text, Operator::RegexMatch, lit(pattern::compile(java, place)?.as_str())),
        })
    }
}

fn verdict(test: Expr, negated: bool, nulls: Nulls) -> Typed {
    let test = if negated { !test } else { test };
    Typed::never_null(if nulls == Nulls::Never { test } else { test.is_true() }, Type::Boolean)
}

impl<'a> Scope<'a> {
    pub fn like(&mut self, written: &'a ast::Expr, negated: bool, pattern: &ast::Expr) -> Result<Typed> {
        let value = self.value(written)?.entry_as_object();
        let Typed { expr: text, nulls, .. } = self.text(value, written)?;
        let java = pattern::with_class_name_signs(&self.context.constant_text(pattern)?);
        if pattern::has_sql_wildcards(&java) {
            let problem = pattern.place.problem("in OQL, LIKE takes a regular expression, in which % is no wildcard");
            return Err(problem.hint(r"write .* for any text, and \% for the sign itself").into());
        }
        Ok(verdict(self.context.matches(text, &java, pattern.place)?, negated, nulls))
    }

    pub fn membership(&mut self, written: &'a ast::Expr, negated: bool, set: &'a Set) -> Result<Typed> {
        let value = self.value(written)?.entry_as_object();
        let is_there = value.repeated(written.place)?.is_not_null();
        let nulls = value.nulls;
        let is_member = match set {
            Set::Query(query) => self.is_in_query(value, query, written)?,
            Set::Values(items) => self.is_among(value, items, written)?,
        };
        let test = match nulls {
            _ if !negated => is_member,
            Nulls::Never => !is_member,
            _ => is_there.and(!is_member),
        };
        Ok(Typed::never_null(test, Type::Boolean))
    }

    /// Each item is a value, or a list of them.
    fn is_among(&mut self, value: Typed, items: &'a [ast::Expr], written: &ast::Expr) -> Result<Expr> {
        let (mut groups, mut tests): (Vec<(Expr, Vec<Expr>)>, _) = (Vec::new(), Vec::new());
        for item in items {
            let member = self.context.parameter_beside(item, &value.of).map_or_else(|| self.value(item), Ok)?;
            if let (Type::Object, [_]) = (&member.of, items) {
                let problem = item.place.problem(format!("{item} is one object, where IN needs a list"));
                return Err(problem.hint(format!("write {item}[0:-1] for its elements, or = for itself")).into());
            }
            let of = if let Type::List(of) = &member.of { of } else { &member.of };
            let value = self.beside(value.clone(), of, written)?;
            let member = self.beside(member, &value.of, item)?;
            let of = if let Type::List(of) = &member.of { of } else { &member.of };
            let common = self.common_type(of, &value.of, written)?;
            let wanted = self.context.comparable(&value, &common);
            match groups.iter_mut().find(|group| group.0 == wanted) {
                _ if value.of == Type::Null || member.of == Type::Null => {}
                _ if *of != member.of => tests.push(self.context.call_sql("array_has", [member.expr, wanted])?),
                Some(group) => group.1.push(self.context.comparable(&member, &common)),
                None => groups.push((wanted, vec![self.context.comparable(&member, &common)])),
            }
        }
        tests.extend(groups.into_iter().map(|(wanted, members)| wanted.in_list(members, false)));
        Ok(tests.into_iter().reduce(Expr::or).map_or(lit(false), Expr::is_true))
    }

    /// Joins the subquery to the rows, for a column that marks those with a match.
    fn is_in_query(&mut self, value: Typed, query: &'a ast::Query, written: &ast::Expr) -> Result<Expr> {
        let context = self.context;
        let members = context.query(query, &self.aliases())?;
        let [(_, member)] = &members.columns[..] else {
            return Err(query.place.problem("a subquery after IN must have one column").into());
        };
        let value = self.beside(value, &member.of, written)?;
        let common = self.common_type(&member.of, &value.of, written)?;
        if value.of == Type::Null || member.of == Type::Null {
            return Ok(lit(false));
        }
        let mut key = context.comparable(&value, &common);
        // The join comes before the guards, so a key that can fail takes them along.
        if let Some(guard) = all_of(self.guards.clone())?.filter(|_| key.is_volatile()) {
            key = when(guard, key).end()?;
        }
        let [key_name, member_name, table] = [(); 3].map(|()| context.fresh_name());
        let members = members.rows.project([context.comparable(member, &common).alias(&member_name)])?;
        let columns = all_columns(self.input.schema()).into_iter();
        let keyed = self.input.clone().project(columns.chain([key.alias(&key_name)]))?;
        let keys = (vec![Column::new_unqualified(key_name)], vec![Column::new_unqualified(member_name)]);
        self.input = keyed.join(members.alias(table.as_str())?.build()?, JoinType::LeftMark, keys, None)?;
        Ok(Expr::Column(Column::new(Some(TableReference::bare(table)), "mark")))
    }

    pub fn implements(&mut self, written: &'a ast::Expr, name: &str, place: Place) -> Result<Typed> {
        let object = self.object(written)?;
        let test = match name.strip_prefix(MODEL_PACKAGE) {
            Some(interface) if interface.parse::<Interface>().is_ok() => {
                self.context.call(&model::IMPLEMENTS, [object.into_link(), lit(interface)])
            }
            _ if name.starts_with(MODEL_PACKAGE) => {
                let problem = place.problem(format!("IMPLEMENTS cannot tell about {name}, of MAT's model"));
                return Err(problem.hint(format!("it knows {MODEL_PACKAGE}IClass, IArray and their like")).into());
            }
            _ => {
                let class = lit(self.context.supertype(name, place)?);
                self.context.call_sql("instance_of", [object.into_link(), class])?.is_true()
            }
        };
        Ok(Typed::never_null(test, Type::Boolean))
    }
}
