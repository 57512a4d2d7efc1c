//! Stand-ins for our functions in a shipped plan. They find the real one when they are first called.

use std::hash::{Hash, Hasher};

use datafusion::arrow::datatypes::{DataType, FieldRef};
use datafusion::common::{Result, exec_datafusion_err, internal_err};
use datafusion::execution::FunctionRegistry;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDFImpl, ColumnarValue, ScalarFunctionArgs, ScalarUDFImpl, Signature, Volatility,
};

use super::worker::Assignment;
use crate::sql::functions::graph::{AGGREGATES, Aggregate};

#[derive(Debug)]
pub(super) struct ShippedFunction {
    name: String,
    pub assignment: Assignment,
    signature: Signature,
}

impl ShippedFunction {
    pub fn new(name: &str, assignment: Assignment) -> Self {
        Self { name: name.into(), assignment, signature: Signature::variadic_any(Volatility::Immutable) }
    }

    fn aggregate(&self) -> Result<&'static Aggregate> {
        let found = AGGREGATES.iter().find(|aggregate| aggregate.name == self.name);
        found.copied().ok_or_else(|| exec_datafusion_err!("there is no aggregate {}", self.name))
    }
}

impl PartialEq for ShippedFunction {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for ShippedFunction {}

impl Hash for ShippedFunction {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

impl ScalarUDFImpl for ShippedFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        internal_err!("the type of {} is part of the shipped plan", self.name)
    }

    fn invoke_with_args(&self, call: ScalarFunctionArgs) -> Result<ColumnarValue> {
        self.assignment.session()?.context().udf(&self.name)?.invoke_with_args(call)
    }
}

impl AggregateUDFImpl for ShippedFunction {
    fn name(&self) -> &str {
        &self.name
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _: &[DataType]) -> Result<DataType> {
        Ok((self.aggregate()?.returns)())
    }

    fn state_fields(&self, call: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        Ok(Aggregate::state_fields(call.name))
    }

    fn accumulator(&self, call: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        self.assignment.session()?.context().udaf(&self.name)?.accumulator(call)
    }
}
