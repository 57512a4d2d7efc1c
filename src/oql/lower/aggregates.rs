//! SQL's aggregates, and jhat's functions of the same names, which work on one row's list.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::expr::AggregateFunction;
use datafusion::logical_expr::{AggregateUDF, Expr, cast, ident, lit};

use super::scope::Scope;
use super::typed::{Nulls, Type, Typed};
use super::{Context, Result};
use crate::oql::functions::model;
use crate::oql::problem::Place;
use crate::oql::subjects;
use crate::oql::syntax::{JAVASCRIPT_HINT, ast};
use crate::sql::functions::Parameter;
use crate::sql::functions::graph::AGGREGATES;

const OF_JHAT: [&str; 4] = ["count", "sum", "min", "max"];
/// It holds any long, and SQL's sum of it is ten digits wider.
const WIDE_INTEGER: DataType = DataType::Decimal128(20, 0);

impl Context<'_> {
    pub(super) fn aggregate_named(&self, name: &str) -> Option<Arc<AggregateUDF>> {
        self.session.context().udaf(&name.to_lowercase()).ok()
    }
}

impl<'a> Scope<'a> {
    /// jhat's `count(referrers(x))`, which is no aggregate. `None` for any other call.
    pub fn count_of_list(&mut self, call: &'a ast::Call) -> Result<Option<Typed>> {
        let is_count = call.name.eq_ignore_ascii_case("count") && !call.distinct;
        let (Some([argument]), true) = (call.arguments.as_deref(), is_count) else { return Ok(None) };
        let value = self.value(argument)?;
        matches!(value.of, Type::List(_)).then(|| self.list_size(value)).transpose()
    }

    /// The aggregate, and its value once it is in the column `name`.
    pub fn aggregate(
        &mut self,
        function: Arc<AggregateUDF>,
        call: &'a ast::Call,
        name: &str,
        place: Place,
    ) -> Result<(Expr, Typed)> {
        let is_of_objects = AGGREGATES.iter().any(|aggregate| aggregate.name == function.name());
        let written = call.arguments.as_deref().unwrap_or_default();
        let values = self.sql_arguments(written, if is_of_objects { &[Parameter::Reference] } else { &[] })?;
        if let (Some(first), true) = (values.first(), OF_JHAT.contains(&function.name())) {
            self.refuse_meaning_of_jhat(call, function.name(), first)?;
        }
        // SQL's sum wraps around. Sizes are too small for that, and the index has their sums.
        let is_size = |value: &Typed| [subjects::SIZE, subjects::RETAINED_SIZE].map(ident).contains(&value.expr);
        let is_wide =
            function.name() == "sum" && matches!(&values[..], [only] if only.of.is_integer() && !is_size(only));
        let arguments = match call.arguments {
            None if function.name() == "count" => vec![lit(1i64)],
            _ if is_wide => values.into_iter().map(|value| cast(value.expr, WIDE_INTEGER)).collect(),
            _ => values.into_iter().map(|value| value.expr).collect(),
        };
        let aggregate = AggregateFunction::new_udf(function, arguments, call.distinct, None, Vec::new(), None);
        let aggregate = Expr::AggregateFunction(aggregate);
        let result = match is_wide {
            true => Typed::new(cast(ident(name), DataType::Int64), Type::Long, Nulls::Pass),
            false => Typed::from_sql(ident(name), &self.sql_type(&aggregate, place)?),
        };
        Ok((aggregate, result))
    }

    /// jhat would give a result for each row, where the aggregate gives one for all.
    fn refuse_meaning_of_jhat(&self, call: &ast::Call, function: &str, value: &Typed) -> Result<()> {
        let Some([first, rest @ ..]) = call.arguments.as_deref() else { return Ok(()) };
        if matches!(value.of, Type::List(_)) {
            let problem = first.place.problem(format!("{first} is a list, and {function} is over the rows"));
            return Err(problem.hint("FROM OBJECTS (SELECT list AS x …) r gives a row for each element").into());
        }
        if let Some(code) = rest.first().filter(|second| self.context.constant_text(second).is_ok()) {
            return Err(code.place.problem(format!("{function} takes no code")).hint(JAVASCRIPT_HINT).into());
        }
        if matches!(function, "min" | "max") {
            self.refuse_values(value, first, function)?;
        }
        // `count(a)` of the alias itself counts the rows, whatever they are.
        let is_no_array = |object| !self.context.call(&model::IMPLEMENTS, [object, lit("IArray")]);
        if !call.distinct && !self.is_alias(first) && self.misfit(value, is_no_array)?.is_some() {
            let problem = first.place.problem(format!("{first} is an array, and {function} is over the rows"));
            return Err(problem.hint("x.@length gives an array's length, and count(*) the number of rows").into());
        }
        Ok(())
    }
}
