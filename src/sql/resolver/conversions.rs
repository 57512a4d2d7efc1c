//! Turns one operand into what its place needs: an address, a key, text, a boolean or a number.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{Result, ScalarValue, plan_err};
use datafusion::logical_expr::{Expr, ExprSchemable, cast, lit};

use super::Place;
use super::pending::{Ask, Found};
use crate::sql::functions::values::{AS_ADDRESS, KEY, PLAIN};
use crate::sql::functions::{Function, HEX, PASTED};
use crate::sql::nested::leaf_types;
use crate::sql::reference::{REFERENCE, VALUE, has_values, is_reference};
use crate::sql::types::SqlType;
use crate::sql::values::{on_values, type_of};

/// What the alternatives for one result must all become: those of a `CASE`, or a column's in a `UNION`.
/// A later one here wins over an earlier one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Common {
    #[default]
    Value,
    Address,
    Plain,
    Text,
}

impl Common {
    pub fn of(data_type: &DataType) -> Self {
        match leaf_types(data_type)[..] {
            [only] if *only == REFERENCE => Self::Address,
            [only] if SqlType::of_arrow(only) == Some(SqlType::Text) => Self::Text,
            [only] if *only != VALUE && !only.is_null() => Self::Plain,
            _ => Self::Value,
        }
    }
}

impl Found {
    pub(super) fn has(&self, of: SqlType) -> bool {
        self.types.iter().any(|name| name.parse() == Ok(of))
    }

    /// The one type that all the values have as operands, where integers count as fractions beside those.
    fn common_type(&self) -> Option<SqlType> {
        match self.types.len() {
            1 => self.types.first()?.parse().ok(),
            2 if self.has(SqlType::Integer) && self.has(SqlType::Fraction) => Some(SqlType::Fraction),
            _ => None,
        }
    }

    pub(super) fn is_mixed(&self) -> bool {
        !self.types.is_empty() && self.common_type().is_none()
    }
}

impl Place<'_> {
    pub fn call(&self, function: &'static Function, arguments: Vec<Expr>) -> Expr {
        function.call(&self.resolver.snapshots, arguments)
    }

    pub fn type_of(&self, expr: &Expr) -> DataType {
        type_of(expr, self.schema)
    }

    pub fn has_values(&self, expr: &Expr) -> bool {
        has_values(&self.type_of(expr))
    }

    pub fn on_values(&self, function: &'static Function, expr: Expr) -> Expr {
        on_values(function, expr, self.schema, &self.resolver.snapshots)
    }

    pub fn key(&self, expr: Expr) -> Expr {
        self.on_values(&KEY, expr)
    }

    pub fn address(&self, expr: Expr) -> Expr {
        self.on_values(&AS_ADDRESS, self.pasted(expr))
    }

    /// The object at an address in hex, with or without quotes. Any other expression stays as it is.
    pub fn pasted(&self, expr: Expr) -> Expr {
        let quoted = expr.as_literal().and_then(|text| text.try_as_str()??.strip_prefix("0x"));
        match (HEX.arguments_in(&expr), quoted.and_then(|digits| u64::from_str_radix(digits, 16).ok())) {
            (Some(number), _) => self.call(&PASTED, number.to_vec()),
            (_, Some(number)) => self.call(&PASTED, vec![lit(number as i64)]),
            _ => expr,
        }
    }

    fn typed(&self, expr: Expr, of: SqlType) -> Expr {
        if self.has_values(&expr) { self.call(&PLAIN, vec![expr, lit(of.to_string())]) } else { expr }
    }

    pub fn text(&self, expr: Expr) -> Expr {
        self.typed(expr, SqlType::Text)
    }

    pub fn condition(&self, expr: Expr) -> Expr {
        match expr {
            // Typing a long chain at each of its links would take the square of its length.
            Expr::BinaryExpr(_) => expr,
            _ => self.typed(expr, SqlType::Boolean),
        }
    }

    /// Values as plain text, numbers or booleans, whichever the rows hold.
    pub fn plain(&self, expr: Expr) -> Result<Expr> {
        self.by_plain_types(expr, |expr, found| match found.common_type() {
            Some(SqlType::Reference) => plan_err!(
                "{} holds objects that are neither strings nor boxes: use to_string(r), size(r), or a dot to a field",
                expr.schema_name()
            ),
            _ => self.as_found(expr, &found),
        })
    }

    /// Like `plain`, for an operator that does not take the type NULL.
    pub fn number(&self, expr: Expr) -> Result<Expr> {
        let number = self.plain(expr)?;
        Ok(if number.get_type(self.schema)?.is_null() { cast(number, DataType::Int64) } else { number })
    }

    /// Like `plain`, but other objects will do, as addresses.
    pub fn comparable(&self, expr: Expr) -> Result<Expr> {
        self.by_plain_types(expr, |expr, found| match found.common_type() {
            Some(SqlType::Reference) => Ok(self.address(expr)),
            _ => self.as_found(expr, &found),
        })
    }

    pub fn by_plain_types(&self, expr: Expr, convert: impl FnOnce(Expr, Found) -> Result<Expr>) -> Result<Expr> {
        if !self.has_values(&expr) {
            return Ok(expr);
        }
        let heading = expr.schema_name().to_string();
        self.ask(Ask::Plain, expr, heading, convert)
    }

    pub fn as_found(&self, expr: Expr, found: &Found) -> Result<Expr> {
        if found.is_mixed() {
            return plan_err!(
                "{} holds values of several types here: select the rows of one class, or say which type you mean, \
                 as in try_cast(r as bigint) or to_string(r)",
                expr.schema_name()
            );
        }
        let name = found.common_type().map_or(String::new(), |of| of.to_string());
        Ok(self.call(&PLAIN, [expr, lit(name)].into_iter().chain(found.is_filtered.then(|| lit("filtered"))).collect()))
    }

    pub fn convert(&self, expr: Expr, to: Common) -> Result<Expr> {
        match to {
            Common::Value => Ok(expr),
            Common::Address => Ok(self.address(expr)),
            Common::Plain => self.plain(expr),
            Common::Text => Ok(self.text(expr)),
        }
    }

    /// Gives the alternatives for one result a common type, if a reference is among them.
    pub fn unify<'e>(&self, alternatives: impl IntoIterator<Item = &'e mut Expr>) -> Result<()> {
        let typed = |expr: &'e mut Expr| (self.type_of(expr), expr);
        let alternatives: Vec<(DataType, &mut Expr)> = alternatives.into_iter().map(typed).collect();
        let Some(kind) = alternatives.iter().flat_map(|(of, _)| leaf_types(of)).find(|of| is_reference(of)).cloned()
        else {
            return Ok(());
        };
        let wish =
            |(of, expr): &(DataType, &mut Expr)| HEX.arguments_in(expr).map_or(Common::of(of), |_| Common::Address);
        let common = alternatives.iter().map(wish).max().unwrap_or_default();
        let is_flat = alternatives.iter().all(|(of, _)| !of.is_nested());
        for (_, expr) in alternatives {
            *expr = match (&*expr, common) {
                // DataFusion cannot find a common type for NULL and a reference in every place.
                (Expr::Literal(ScalarValue::Null, _), Common::Value) if is_flat => lit(ScalarValue::try_from(&kind)?),
                (Expr::Literal(ScalarValue::Null, _), Common::Address) if is_flat => {
                    lit(ScalarValue::try_from(&REFERENCE)?)
                }
                _ => self.convert(std::mem::take(expr), common)?,
            };
        }
        Ok(())
    }
}

/// Changes an operand where it stands.
pub(super) fn replace(operand: &mut Expr, change: impl FnOnce(Expr) -> Result<Expr>) -> Result<()> {
    change(std::mem::take(operand)).map(|changed| *operand = changed)
}
