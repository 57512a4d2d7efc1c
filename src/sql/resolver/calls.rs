//! Gives the arguments of functions, aggregates and window functions their meaning.

use std::sync::{Arc, LazyLock};

use datafusion::arrow::datatypes::DataType;
use datafusion::common::Result;
use datafusion::functions::{regex, string, unicode};
use datafusion::functions_nested::all_default_nested_functions;
use datafusion::logical_expr::expr::{AggregateFunction, ScalarFunction, WindowFunction};
use datafusion::logical_expr::{
    Expr, ExprSchemable, Operator, ScalarUDF, SortExpr, WindowFrameBound, WindowFrameUnits, cast, when,
};
use foldhash::HashSet;

use super::Place;
use super::conversions::replace;
use crate::sql::functions::graph::AGGREGATES;
use crate::sql::functions::values::{CARRIED, CARRIER, DISTINCT_ITEMS, HALVES};
use crate::sql::functions::{Function, HEX, Parameter};
use crate::sql::nested::{leaf_types, map_leaf_types};
use crate::sql::reference::is_reference;
use crate::sql::types::list_of;

/// What a built-in function does with a value among its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Use {
    /// It needs plain text, numbers or booleans. This is the safe choice for a function that is not listed.
    Computes,
    /// It needs text for its first arguments, as many as this.
    ReadsText(usize),
    /// It only moves references about.
    Moves,
    /// It picks from its first argument, by the numbers that follow.
    Picks,
    /// Its result is one of its arguments from this position on, or a list of them.
    Chooses(usize),
    /// Its result is the least or greatest, or all in order.
    Orders,
    /// It asks which are equal, and gives none back.
    Counts,
    /// It looks for its second argument in the first.
    Searches,
    /// It asks which items are equal, and gives some back.
    Matches,
}

static TEXT_FUNCTIONS: LazyLock<HashSet<String>> =
    LazyLock::new(|| names([string::functions(), unicode::functions(), regex::functions()].concat()));
static LIST_FUNCTIONS: LazyLock<HashSet<String>> = LazyLock::new(|| names(all_default_nested_functions()));

fn names(functions: Vec<Arc<ScalarUDF>>) -> HashSet<String> {
    functions.iter().map(|function| function.name().to_owned()).collect()
}

impl Use {
    /// DataFusion's functions declare no such property, so they are known by name.
    fn of(name: &str) -> Self {
        match name {
            "coalesce" | "nvl" | "make_array" | "array_append" | "array_prepend" | "array_concat" => Self::Chooses(0),
            "nvl2" => Self::Chooses(1),
            "min" | "max" | "least" | "greatest" | "array_min" | "array_max" | "array_sort" => Self::Orders,
            "approx_distinct" => Self::Counts,
            "array_has" | "array_has_all" | "array_has_any" | "array_position" | "array_positions" => Self::Searches,
            "array_union" | "array_intersect" | "array_except" | "map_extract" => Self::Matches,
            _ if name.starts_with("array_remove") || name.starts_with("array_replace") => Self::Matches,
            "count" | "grouping" | "any_value" | "first_value" | "last_value" | "nth_value" | "array_agg" | "lag"
            | "lead" | "struct" | "named_struct" | "get_field" | "arrow_typeof" | "array_length" | "array_dims"
            | "array_ndims" | "cardinality" | "empty" | "flatten" | "array_compact" | "array_reverse"
            | "array_repeat" | "array_resize" | "array_pop_back" | "array_pop_front" | "array_any_value"
            | "arrays_zip" | "map_keys" | "map_values" | "map_entries" => Self::Moves,
            "array_element" | "array_slice" => Self::Picks,
            "concat" | "concat_ws" => Self::ReadsText(usize::MAX),
            "string_agg" | "array_to_string" => Self::ReadsText(2),
            "chr" | "to_hex" => Self::Computes,
            _ if TEXT_FUNCTIONS.contains(name) => Self::ReadsText(1),
            _ => Self::Computes,
        }
    }
}

/// Whether a function's first argument is a list, for which a Java array will do.
fn starts_with_list(name: &str) -> bool {
    const OTHERS: [&str; 6] =
        ["make_array", "array_prepend", "array_repeat", "string_to_array", "range", "generate_series"];
    LIST_FUNCTIONS.contains(name) && !OTHERS.contains(&name) && !name.starts_with("map")
}

impl Place<'_> {
    pub fn function(&self, call: Expr) -> Result<Expr> {
        let call = match call {
            Expr::ScalarFunction(call) => self.scalar(call)?,
            Expr::AggregateFunction(call) => self.aggregate(call)?,
            Expr::WindowFunction(call) => self.window(call)?,
            other => other,
        };
        Ok(self.with_typed_nulls(call))
    }

    fn scalar(&self, mut call: ScalarFunction) -> Result<Expr> {
        if let Some(own) = Function::of(&call.func) {
            for (argument, parameter) in call.args.iter_mut().zip(own.parameters) {
                replace(argument, |argument| self.own_argument(argument, *parameter))?;
            }
            return Ok(Expr::ScalarFunction(call));
        }
        let name = call.name().to_owned();
        if let Some(first) = call.args.first_mut().filter(|_| starts_with_list(&name)) {
            replace(first, |first| self.list(first))?;
        }
        let heading = |call: &ScalarFunction| Expr::ScalarFunction(call.clone()).schema_name().to_string();
        match (name.as_str(), &call.args[..]) {
            ("nullif", [kept, other]) if [kept, other].iter().any(|side| is_reference(&self.type_of(side))) => {
                let is_equal =
                    self.resolver.comparisons.compare(kept.clone(), Operator::Eq, other.clone(), self.schema);
                Ok(when(is_equal.is_not_true(), kept.clone()).end()?.alias(heading(&call)))
            }
            ("array_distinct", [list]) if self.has_values(list) => Ok(self.distinct_items(list.clone())),
            _ => {
                let is_carried = self.arguments(Use::of(&name), &mut call.args)?;
                Ok(self.carried_if(is_carried, Expr::ScalarFunction(call)))
            }
        }
    }

    fn own_argument(&self, argument: Expr, parameter: Parameter) -> Result<Expr> {
        match parameter {
            Parameter::Reference => Ok(self.pasted(argument)),
            Parameter::Text | Parameter::Bytes | Parameter::Snapshot => Ok(self.text(argument)),
            Parameter::Integer => self.plain(argument),
            Parameter::Any => Ok(argument),
        }
    }

    fn aggregate(&self, mut call: AggregateFunction) -> Result<Expr> {
        let (name, params) = (call.func.name().to_owned(), &mut call.params);
        params.filter.iter_mut().try_for_each(|filter| replace(filter, |filter| Ok(self.condition(filter))))?;
        let lists_distinct_values = name == "array_agg" && params.args.iter().any(|item| self.has_values(item));
        let lists_distinct_values = lists_distinct_values && std::mem::take(&mut params.distinct);
        let given = params.args.clone();
        let is_carried = self.aggregated(&name, params.distinct, &mut params.args)?;
        for by in &mut params.order_by {
            // `DISTINCT` and `WITHIN GROUP` demand the same expression in both places.
            let converted =
                given.iter().zip(&params.args).find(|(given, converted)| **given == by.expr && given != converted);
            by.expr = converted.map_or_else(|| self.key(by.expr.clone()), |(_, converted)| converted.clone());
        }
        let call = self.carried_if(is_carried, Expr::AggregateFunction(call));
        Ok(if lists_distinct_values { self.distinct_items(call) } else { call })
    }

    fn window(&self, mut call: Box<WindowFunction>) -> Result<Expr> {
        let (name, params) = (call.fun.name().to_owned(), &mut call.params);
        params.filter.iter_mut().try_for_each(|filter| replace(filter, |filter| Ok(self.condition(filter))))?;
        params.partition_by.iter_mut().try_for_each(|by| replace(by, |by| Ok(self.key(by))))?;
        let frame = &mut params.window_frame;
        let has_offset = |bound: &WindowFrameBound| !bound.is_unbounded() && *bound != WindowFrameBound::CurrentRow;
        let is_range = frame.units == WindowFrameUnits::Range;
        let measures_distance = is_range && (has_offset(&frame.start_bound) || has_offset(&frame.end_bound));
        for SortExpr { expr, .. } in &mut params.order_by {
            // DataFusion has no ranges of binary types. Without an offset, a range is a group of peers.
            if is_range && !measures_distance && is_reference(&self.type_of(expr)) {
                frame.units = WindowFrameUnits::Groups;
            }
            replace(expr, |by| if measures_distance { self.plain(by) } else { Ok(self.key(by)) })?;
        }
        if let ("lag" | "lead", [shifted, _, default]) = (name.as_str(), &mut params.args[..]) {
            self.unify([shifted, default])?;
        }
        let is_carried = self.aggregated(&name, params.distinct, &mut params.args)?;
        Ok(self.carried_if(is_carried, Expr::WindowFunction(call)))
    }

    fn aggregated(&self, name: &str, is_distinct: bool, arguments: &mut [Expr]) -> Result<bool> {
        if AGGREGATES.iter().any(|own| own.name == name) {
            return arguments.iter_mut().try_for_each(|one| replace(one, |one| Ok(self.address(one)))).map(|()| false);
        }
        let usage = match Use::of(name) {
            Use::Moves if is_distinct && name == "count" => Use::Counts,
            Use::Moves if is_distinct => Use::Matches,
            usage => usage,
        };
        self.arguments(usage, arguments)
    }

    /// Returns whether the arguments have become carriers, which the result must be turned back from.
    fn arguments(&self, usage: Use, arguments: &mut [Expr]) -> Result<bool> {
        match (usage, &mut *arguments) {
            (Use::Chooses(first), alternatives) => self.unify(alternatives.iter_mut().skip(first))?,
            (Use::Searches, [list, wanted, ..]) => self.search(list, wanted),
            (Use::Orders, all) if all.iter().all(|one| !self.type_of(one).is_nested()) => self.unify(all)?,
            _ => {}
        }
        let is_carried = usage == Use::Orders && arguments.iter().any(|argument| self.has_values(argument));
        for (position, argument) in arguments.iter_mut().enumerate() {
            replace(argument, |argument| match usage {
                Use::ReadsText(count) if position < count => Ok(self.text(argument)),
                Use::Picks if position > 0 => self.plain(argument),
                Use::Moves | Use::Picks | Use::Chooses(_) => Ok(argument),
                Use::Orders => Ok(self.on_values(&CARRIER, argument)),
                Use::Counts => Ok(self.key(argument)),
                Use::Matches => self.comparable(argument),
                Use::Computes | Use::ReadsText(_) | Use::Searches => self.plain(argument),
            })?;
        }
        Ok(is_carried)
    }

    fn search(&self, list: &mut Expr, wanted: &mut Expr) {
        let has_references = |side: &Expr| leaf_types(&self.type_of(side)).into_iter().any(is_reference);
        if !has_references(list) && !has_references(wanted) {
            return;
        }
        let pasted = if HEX.arguments_in(wanted).is_some() { self.pasted(wanted.clone()) } else { wanted.clone() };
        (*list, *wanted) = self.resolver.comparisons.pair(list.clone(), pasted, self.schema);
        // These functions do not widen an integer to the decimal that a box is compared as.
        for side in [list, wanted] {
            let given = self.type_of(side);
            let widened = map_leaf_types(&given, &DataType::is_integer, &HALVES);
            if widened != given {
                *side = cast(side.clone(), widened);
            }
        }
    }

    fn carried_if(&self, is_carried: bool, call: Expr) -> Expr {
        if is_carried { self.call(&CARRIED, vec![call]) } else { call }
    }

    fn distinct_items(&self, list: Expr) -> Expr {
        self.call(&DISTINCT_ITEMS, vec![list.clone(), self.key(list)])
    }

    /// A pending or empty expression has the type NULL, which functions such as `sum` do not take.
    fn with_typed_nulls(&self, mut call: Expr) -> Expr {
        let is_null = |argument: &Expr| argument.get_type(self.schema).is_ok_and(|of| of.is_null());
        if !arguments_of(&mut call).iter().any(is_null) || call.get_type(self.schema).is_ok() {
            return call;
        }
        let attempts = [DataType::Int64, DataType::Utf8View, DataType::Boolean, list_of(DataType::Null)].map(|of| {
            let mut attempt = call.clone();
            let nulls = arguments_of(&mut attempt).iter_mut().filter(|argument| is_null(argument));
            nulls.for_each(|argument| *argument = cast(argument.clone(), of.clone()));
            attempt
        });
        attempts.into_iter().find(|attempt| attempt.get_type(self.schema).is_ok()).unwrap_or(call)
    }
}

fn arguments_of(call: &mut Expr) -> &mut [Expr] {
    match call {
        Expr::ScalarFunction(call) => &mut call.args,
        Expr::AggregateFunction(call) => &mut call.params.args,
        Expr::WindowFunction(call) => &mut call.params.args,
        _ => &mut [],
    }
}
