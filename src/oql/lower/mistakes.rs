//! Refuses what can only be a mistake, where the classes alone do not tell.
//!
//! A snapshot does not record what class a field refers to, so a probe looks for one object that fits.
//! In a sound query that is mostly the first.

use datafusion::logical_expr::{Expr, LogicalPlanBuilder, ident, lit};

use super::Result;
use super::expression::OBJECT_HINT;
use super::scope::Scope;
use super::typed::{Type, Typed};
use crate::oql::functions::{Reading, model, names};
use crate::oql::problem::Place;
use crate::oql::syntax::ast;

const OBJECT: &str = "object";
const BOOLEAN_BOXES: [&str; 2] = ["java.lang.Boolean", "java.util.concurrent.atomic.AtomicBoolean"];

impl Scope<'_> {
    /// The class of one of the value's objects, if none of them fits and the rows at hand have some.
    pub fn misfit(&self, value: &Typed, fits: impl Fn(Expr) -> Expr) -> Result<Option<String>> {
        let object = match value.of {
            Type::Object => value.expr.clone(),
            Type::Open(_) => value.clone().read_as(Reading::Object).expr,
            _ => return Ok(None),
        };
        let objects = |rows: LogicalPlanBuilder| rows.project([object.clone().alias(OBJECT)]);
        // Rows that the guards leave out count too: they show that the name is of use for some objects.
        let all = objects(if object.is_volatile() { self.rows()? } else { self.input.clone() })?;
        let fitting = all.filter(ident(OBJECT).is_not_null().and(fits(ident(OBJECT))))?.limit(0, Some(1))?;
        if self.context.probe(self.number, fitting.build()?)?.batches.iter().any(|batch| batch.num_rows() > 0) {
            return Ok(None);
        }
        let first = objects(self.rows()?)?.filter(ident(OBJECT).is_not_null())?.limit(0, Some(1))?;
        let class = first.project([self.context.call_sql("class_name", [ident(OBJECT)])?])?;
        Ok(self.context.probe(self.number, class.build()?)?.texts(0)?.pop_first())
    }

    /// Objects without text would all be equal, and match nothing.
    pub fn require_text(&self, value: &Typed, place: Place) -> Result<()> {
        if self.is_listing {
            return Ok(());
        }
        let Some(class) = self.misfit(value, |object| self.context.call(&names::HAS_TEXT, [object]))? else {
            return Ok(());
        };
        let problem = place.problem(format!("this is a {class}, which has no text"));
        Err(problem.hint("use one of its fields, classof(x).@name or read_object(x)").into())
    }

    /// `user` would go by the addresses of strings or boxes, which nobody means.
    pub fn refuse_values(&self, value: &Typed, written: &ast::Expr, user: &str) -> Result<()> {
        let Some(class) = self.misfit(value, |object| !self.context.call(&model::IS_VALUE, [object]))? else {
            return Ok(());
        };
        let problem = written.place.problem(format!("{written} is a {class}, and {user} would go by its address"));
        Err(problem.hint(OBJECT_HINT).into())
    }

    /// A box that holds false is not null, and so would be true.
    pub fn refuse_boolean_boxes(&self, value: &Typed, written: &ast::Expr) -> Result<()> {
        let name = self.context.sql_function("class_name")?;
        let is_other = |object| name.call(vec![object]).in_list(BOOLEAN_BOXES.map(lit).into(), true);
        let Some(class) = self.misfit(value, is_other)? else { return Ok(()) };
        let problem = written.place.problem(format!("{written} is a {class}, which is true whenever it is not null"));
        Err(problem.hint(format!("write {written}.value, or {written} != null")).into())
    }
}
