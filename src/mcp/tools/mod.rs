//! The tools, one a file. A tool's type is its arguments, and the comments on its fields are what an assistant reads.

mod compare;
mod diagnose;
mod inspect;
mod open;
mod paths;
mod query;
mod schema;

use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::call::Call;
use super::table::shortened;
use crate::diagnostic::{Diagnostic, Hint};
use crate::sql::{Parameter, Parameters};

const MAX_WARNINGS: usize = 20;
const MAX_WARNING_BYTES: usize = 1000;

trait Tool: DeserializeOwned + JsonSchema + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;

    type Output: Serialize + JsonSchema + 'static;

    fn run(self, call: &Call) -> Result<Self::Output, Diagnostic>;
}

/// A `Tool` without its types.
pub(super) struct AnyTool {
    name: &'static str,
    pub describe: fn() -> model::Tool,
    pub call: fn(&Call, JsonObject) -> Result<Value, Diagnostic>,
}

pub(super) static ALL: [AnyTool; 7] = [
    any::<open::Open>(),
    any::<diagnose::Diagnose>(),
    any::<query::Query>(),
    any::<inspect::Inspect>(),
    any::<paths::Paths>(),
    any::<compare::Compare>(),
    any::<schema::Schema>(),
];

#[derive(Serialize, JsonSchema)]
struct Reply<T> {
    #[serde(flatten)]
    output: T,
    /// What makes the result less than certain.
    warnings: Vec<String>,
}

pub(super) fn named(name: &str) -> Result<&'static AnyTool, String> {
    ALL.iter().find(|tool| tool.name == name).ok_or_else(|| {
        let names: Vec<_> = ALL.iter().map(|tool| tool.name).collect();
        format!("there is no such tool; the tools are {}", names.join(", "))
    })
}

const fn any<T: Tool>() -> AnyTool {
    AnyTool { name: T::NAME, describe: describe::<T>, call: call::<T> }
}

fn describe<T: Tool>() -> model::Tool {
    model::Tool::new(T::NAME, T::DESCRIPTION, JsonObject::new())
        .with_input_schema::<T>()
        .with_output_schema::<Reply<T::Output>>()
        .with_annotations(ToolAnnotations::new().read_only(true).destructive(false).idempotent(true).open_world(false))
}

fn call<T: Tool>(call: &Call, arguments: JsonObject) -> Result<Value, Diagnostic> {
    let tool: T = serde_json::from_value(arguments.into()).map_err(|error| wrong_arguments::<T>(&error))?;
    let (output, mut warnings) = (tool.run(call)?, call.context.monitor().take_warnings());
    if warnings.len() > MAX_WARNINGS {
        let more = warnings.split_off(MAX_WARNINGS).len();
        warnings.push(format!("and {more} more warnings"));
    }
    let warnings = warnings.into_iter().map(|warning| shortened(warning, MAX_WARNING_BYTES)).collect();
    serde_json::to_value(Reply { output, warnings }).map_err(|error| Diagnostic::failed(error.to_string()))
}

fn wrong_arguments<T: Tool>(error: &serde_json::Error) -> Diagnostic {
    let schema = describe::<T>().input_schema;
    let typed = |(name, property): (&String, &Value)| {
        let of = &property["type"];
        format!("{name} ({})", of.as_str().or(of[0].as_str()).unwrap_or("any"))
    };
    let known: Vec<_> = schema.get("properties").and_then(Value::as_object).into_iter().flatten().map(typed).collect();
    Diagnostic::invalid(error.to_string()).with_hint(Hint::Advice(format!("`{}` takes {}", T::NAME, known.join(", "))))
}

/// The argument `address` as the parameter of that name. It is hex, or decimal as `address_of` gives it.
fn at_address(written: &str) -> Result<Parameters, Diagnostic> {
    let address = match Parameter::parse(written.trim()) {
        Parameter::Address(address) => Some(address),
        _ => written.trim().parse().ok(),
    };
    let wrong =
        || Diagnostic::invalid("`address` must be an object's address from an earlier result, such as 0x7ff0a8");
    Ok(Parameters::from([("address".into(), Parameter::Address(address.filter(|&at| at != 0).ok_or_else(wrong)?))]))
}
