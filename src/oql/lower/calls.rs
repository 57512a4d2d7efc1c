//! Functions: MAT's, those of jhat and VisualVM, and all of SQL's.

use datafusion::arrow::datatypes::DataType;
use datafusion::common::tree_node::{TreeNode, TreeNodeRecursion};
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::{Expr, ExprSchemable, ident};

use super::attributes::Attribute;
use super::expression::mismatch;
use super::scope::Scope;
use super::typed::{Nulls, Type, Typed};
use super::{FUNCTION_NAMES, Result, heap_function};
use crate::diagnostic::Diagnostic;
use crate::heap::Facet;
use crate::oql::functions::{Reading, checked, model, names};
use crate::oql::problem::{Place, Problem};
use crate::oql::subjects;
use crate::oql::syntax::{JAVASCRIPT_HINT, ast};
use crate::sql::error::suggestion;
use crate::sql::functions::Parameter;
use crate::sql::functions::values::AS_ADDRESS;
use crate::sql::reference::has_values;

/// Each takes one argument.
#[derive(Clone, Copy, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "camelCase")]
pub(super) enum Builtin {
    Eval,
    ToString,
    ToHex,
    Classof,
    Dominators,
    Dominatorof,
    Inbounds,
    Outbounds,
    Sizeof,
    Rsizeof,
    Objectid,
    Referrers,
    Referees,
}

const JAVASCRIPT_FUNCTIONS: [&str; 14] = [
    "filter",
    "map",
    "sort",
    "top",
    "unique",
    "toArray",
    "toHtml",
    "reachables",
    "root",
    "refers",
    "identical",
    "allocTrace",
    "forEachReferrer",
    "function",
];

const MAX_COPYING_LEVELS: usize = 10;

/// The planner copies the arguments of `coalesce`, so each level of it doubles the plan.
fn copying_levels(expr: &Expr) -> usize {
    let mut below = 0;
    let visit = |child: &Expr| {
        below = below.max(copying_levels(child));
        Ok(TreeNodeRecursion::Continue)
    };
    expr.apply_children(visit).ok();
    below + usize::from(matches!(expr, Expr::ScalarFunction(call) if matches!(call.name(), "coalesce" | "nvl")))
}

impl<'a> Scope<'a> {
    pub fn call(&mut self, call: &'a ast::Call, written: &ast::Expr) -> Result<Typed> {
        let place = written.place;
        if let Some(size) = self.count_of_list(call)? {
            return Ok(size);
        }
        if self.context.aggregate_named(&call.name).is_some() {
            let problem = place.problem(format!("{} is an aggregate, and cannot stand here", call.name));
            return Err(problem
                .hint("aggregates belong in the select list, HAVING and ORDER BY, and do not nest")
                .into());
        }
        let Some(arguments) = call.arguments.as_ref().filter(|_| !call.distinct) else {
            return Err(place.problem("only aggregates take * or DISTINCT").into());
        };
        if let Some(result) = self.own_method(&call.name, arguments, written)? {
            return Ok(result);
        }
        match (call.name.parse(), &arguments[..]) {
            (Ok(builtin), [argument]) => self.builtin(builtin, &call.name, argument),
            (Ok(_), _) => Err(place.problem(format!("{} takes one argument", call.name)).into()),
            (Err(_), _) => self.sql_call(&call.name, arguments, place),
        }
    }

    fn sql_call(&mut self, written: &str, arguments: &'a [ast::Expr], place: Place) -> Result<Typed> {
        let name = written.to_lowercase();
        let function = self.context.sql_function(&name).ok().filter(|_| name != "map");
        let function = function.ok_or_else(|| self.unknown(written, place))?;
        let values = self.sql_arguments(arguments, heap_function(&name).map_or(&[], |function| function.parameters))?;
        // jhat has functions of these names for its arrays, which SQL's would take for text.
        match (name.as_str(), &values[..]) {
            ("length" | "size", [list @ Typed { of: Type::List(_), .. }]) => return self.list_size(list.clone()),
            ("length", [array @ Typed { of: Type::Object, .. }]) => {
                return self.object_attribute(array.clone(), Attribute::Length);
            }
            ("contains" | "concat", [Typed { of: Type::List(_), .. }, ..]) => {
                let problem = place.problem(format!("{written} of a list is a function of the JavaScript dialects"));
                return Err(problem.hint("write x IN list, or array_concat(a, b)").into());
            }
            ("object_at", [address]) if address.of.is_integer() => {
                let object = checked(self.context.call(&model::OBJECT_AT, [address.expr.clone()]));
                return Ok(Typed::new(object, Type::Object, Nulls::Pass));
            }
            _ => {}
        }
        let call = function.call(values.into_iter().map(|value| value.expr).collect());
        if copying_levels(&call) > MAX_COPYING_LEVELS {
            return Err(place.problem(format!("coalesce is nested more than {MAX_COPYING_LEVELS} deep")).into());
        }
        // OQL goes by identity, also for the fields that SQL takes as values.
        let call =
            if has_values(&self.sql_type(&call, place)?) { self.context.call(&AS_ADDRESS, [call]) } else { call };
        let data_type = self.sql_type(&call, place)?;
        Ok(Typed::from_sql(call, &data_type))
    }

    /// `parameters` tell where a hex number stands for an object.
    pub fn sql_arguments(&mut self, arguments: &'a [ast::Expr], parameters: &[Parameter]) -> Result<Vec<Typed>> {
        let argument = |(position, written): (usize, &'a ast::Expr)| match self.value(written)? {
            Typed { of: of @ (Type::Id | Type::Open(_)), .. } => Err(mismatch(written, &of, "a plain value").into()),
            value if parameters.get(position) == Some(&Parameter::Reference) => {
                self.pasted(value.entry_as_object(), written.place)
            }
            value => Ok(value.entry_as_object()),
        };
        arguments.iter().enumerate().map(argument).collect()
    }

    pub fn sql_type(&self, call: &Expr, place: Place) -> Result<DataType> {
        call.get_type(self.input.schema()).map_err(|error| {
            let message = Diagnostic::from(error).to_string();
            let cause = message.lines().next().and_then(|line| line.split(". No function matches").next());
            let problem = place.problem(cause.unwrap_or_default().trim_end_matches('.'));
            problem.hint("an object is neither text nor a number: use toString(x), or one of its fields").into()
        })
    }

    fn builtin(&mut self, builtin: Builtin, name: &str, argument: &'a ast::Expr) -> Result<Typed> {
        let context = self.context;
        let hex = |number: Typed| Typed::new(context.call(&names::TO_HEX, [number.expr]), Type::Text, number.nulls);
        let objects = Type::list_of(Type::Object);
        let (function, of) = match builtin {
            Builtin::Eval => return self.lower(argument),
            Builtin::ToString => return Ok(Typed::never_null(self.text_of(argument)?, Type::Text)),
            Builtin::ToHex => return Ok(hex(self.integer(argument)?.required(argument, name))),
            Builtin::Classof => {
                let object = self.object(argument)?;
                return self.object_attribute(object.required(argument, name), Attribute::Clazz);
            }
            Builtin::Sizeof => return self.attribute_of(argument, Attribute::UsedHeapSize),
            Builtin::Rsizeof => return self.attribute_of(argument, Attribute::RetainedHeapSize),
            Builtin::Objectid => return Ok(hex(self.attribute_of(argument, Attribute::ObjectAddress)?)),
            Builtin::Dominatorof => ("dominator", Type::Object),
            Builtin::Dominators => ("dominated", objects),
            Builtin::Inbounds | Builtin::Referrers => ("inbounds", objects),
            Builtin::Outbounds | Builtin::Referees => ("outbounds", objects),
        };
        let object = self.object(argument)?.required(argument, name);
        let nulls = if of == Type::Object { Nulls::Fail } else { Nulls::Pass };
        Ok(Typed::new(context.call_sql(function, [object.expr])?, of, nulls))
    }

    fn attribute_of(&mut self, argument: &'a ast::Expr, attribute: Attribute) -> Result<Typed> {
        let object = self.object(argument)?;
        self.object_attribute(object, attribute)
    }

    fn text_of(&mut self, argument: &'a ast::Expr) -> Result<Expr> {
        self.context.heap.require(Facet::FieldValues)?;
        self.context.heap.require_contents()?;
        let value = self.lower(argument)?.entry_as_object();
        let mut value = self.pasted(value, argument.place)?;
        if self.is_string(&value) {
            return Ok(ident(subjects::TEXT));
        }
        // A value that may be a primitive has text in those rows.
        if value.of == Type::Object {
            self.require_text(&value, argument.place)?;
        }
        if !matches!(value.of, Type::Id | Type::List(_) | Type::OpenList) && value.is_step() {
            return Ok(value.read_as(Reading::Text).expr);
        }
        match value.of {
            Type::Object => Ok(self.context.call(&names::TO_STRING, [value.into_link()])),
            _ => self.context.spelled(value, argument),
        }
    }

    fn unknown(&self, name: &str, place: Place) -> Problem {
        if JAVASCRIPT_FUNCTIONS.contains(&name) {
            return place.problem(format!("{name} is a function of the JavaScript dialects")).hint(JAVASCRIPT_HINT);
        }
        let context = self.context.session.context();
        let of_sql = [context.udfs(), context.udafs()];
        let known = of_sql.iter().flatten().map(String::as_str).filter(|name| !name.starts_with('_'));
        let close = suggestion(name, known.chain(FUNCTION_NAMES.iter().copied()));
        place.problem(format!("there is no function {name}{close}")).hint("MAT's functions are case-sensitive")
    }
}
