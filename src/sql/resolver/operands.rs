//! Gives the operands of operators, `CASE` and `CAST` their meaning.

use datafusion::common::{Column, Result, ScalarValue, plan_err};
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::logical_expr::expr::Alias;
use datafusion::logical_expr::{BinaryExpr, Cast, Expr, Operator, TryCast, binary_expr, lit};

use super::conversions::replace;
use super::pending::Ask;
use super::{Place, UsingColumn};
use crate::sql::functions::UNTYPED_PARAMETER;
use crate::sql::functions::values::TEXT_OF;
use crate::sql::types::SqlType;
use crate::sql::values::is_comparison;

impl Place<'_> {
    /// The operands have been through here already.
    pub fn operation(&self, mut expr: Expr) -> Result<Expr> {
        let condition = |operand: &mut Expr| replace(operand, |operand| Ok(self.condition(operand)));
        match &mut expr {
            // A function that is called by its second name has an alias.
            Expr::Alias(Alias { expr: inner, .. }) => replace(inner, |inner| self.operation(inner))?,
            Expr::ScalarFunction(_) | Expr::AggregateFunction(_) | Expr::WindowFunction(_) => {
                return self.function(expr);
            }
            Expr::BinaryExpr(BinaryExpr { left, op, right }) => {
                return self.binary(std::mem::take(left), *op, std::mem::take(right));
            }
            Expr::IsTrue(operand)
            | Expr::IsFalse(operand)
            | Expr::IsUnknown(operand)
            | Expr::IsNotTrue(operand)
            | Expr::IsNotFalse(operand)
            | Expr::IsNotUnknown(operand) => condition(operand)?,
            Expr::Case(case) => {
                for (when, _) in &mut case.when_then_expr {
                    if case.expr.is_none() {
                        condition(when)?;
                    }
                }
                let results = case.when_then_expr.iter_mut().map(|(_, then)| then).chain(&mut case.else_expr);
                self.unify(results.map(|result| &mut **result))?;
            }
            Expr::Cast(Cast { expr: operand, field }) | Expr::TryCast(TryCast { expr: operand, field })
                if SqlType::of_arrow(field.data_type()) == Some(SqlType::Text) =>
            {
                replace(operand, |operand| Ok(self.text(operand)))?;
            }
            Expr::Cast(cast) => {
                replace(&mut cast.expr, |operand| self.cast_operand(operand, |mixed| self.text(mixed)))?
            }
            Expr::TryCast(cast) => {
                replace(&mut cast.expr, |operand| {
                    self.cast_operand(operand, |mixed| self.call(&TEXT_OF, vec![mixed]))
                })?;
            }
            Expr::InList(test) => test.list.iter_mut().try_for_each(|item| self.type_parameter(item, &test.expr))?,
            Expr::Between(range) => {
                [&mut range.low, &mut range.high]
                    .into_iter()
                    .try_for_each(|bound| self.type_parameter(bound, &range.expr))?;
            }
            Expr::Like(like) | Expr::SimilarTo(like) => self.type_parameter(&mut like.pattern, &lit(""))?,
            _ => {}
        }
        Ok(expr)
    }

    fn binary(&self, mut left: Expr, op: Operator, mut right: Expr) -> Result<Expr> {
        use Operator::{RegexIMatch, RegexMatch, RegexNotIMatch, RegexNotMatch, StringConcat};
        let comparisons = &self.resolver.comparisons;
        let (left, right) = match op {
            _ if is_comparison(op) => {
                self.type_parameter(&mut left, &right)?;
                self.type_parameter(&mut right, &left)?;
                comparisons.pair(left, right, self.schema)
            }
            RegexMatch | RegexIMatch | RegexNotMatch | RegexNotIMatch => {
                (comparisons.text(left, self.schema), comparisons.text(right, self.schema))
            }
            StringConcat => (self.text(left), self.text(right)),
            _ => (self.plain(left)?, self.plain(right)?),
        };
        Ok(binary_expr(left, op, right))
    }

    /// Values of several types are cast by way of their text.
    fn cast_operand(&self, operand: Expr, text: impl Fn(Expr) -> Expr) -> Result<Expr> {
        self.by_plain_types(operand, |operand, found| match found.is_mixed() || found.has(SqlType::Reference) {
            true => Ok(text(operand)),
            false => self.as_found(operand, &found),
        })
    }

    /// A parameter such as `01234` is text if it is compared with text, and else a number.
    fn type_parameter(&self, operand: &mut Expr, other: &Expr) -> Result<()> {
        let Some([number, text]) = UNTYPED_PARAMETER.arguments_in(operand) else { return Ok(()) };
        let choose = |is_text: bool| Ok(if is_text { text.clone() } else { number.clone() });
        *operand = match SqlType::of_arrow(&self.type_of(other)) {
            Some(SqlType::Reference) => self.ask(Ask::Plain, other.clone(), text.to_string(), |_, found| {
                let is_boxed = SqlType::of_arrow(&self.type_of(number)).is_some_and(|of| found.has(of));
                choose(found.has(SqlType::Text) && !is_boxed)
            })?,
            other => choose(other == Some(SqlType::Text))?,
        };
        Ok(())
    }

    /// DataFusion finds such a name ambiguous in some clauses, and takes the left side's NULL in others.
    pub fn using_column(&self, using: &UsingColumn) -> Result<Expr> {
        let named = self.schema.columns_with_unqualified_name(&using.name).into_iter();
        let mut columns: Vec<Expr> = named.filter(|column| column.relation.is_some()).map(Expr::Column).collect();
        match columns.len() {
            count if count > using.merged => plan_err!("several tables have a column {}: say which", using.name),
            count if count < using.merged => Ok(Expr::Column(Column::new_unqualified(&using.name))),
            _ if using.first_may_be_missing => self.unify(&mut columns).map(|()| coalesce(columns)),
            _ => Ok(columns.into_iter().next().unwrap_or(lit(ScalarValue::Null))),
        }
    }
}
