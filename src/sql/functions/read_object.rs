//! `read_object`

use datafusion::arrow::array::ArrayRef;
use datafusion::common::{Result, exec_err};

use super::{Call, Function, Parameter, Returns};
use crate::heap::ReadLimits;
use crate::sql::types::{SqlType, text_array};

/// The rows of a batch are in memory together.
const MAX_BATCH_BYTES: usize = 1 << 30;

pub(crate) const READ_OBJECT: Function = Function {
    name: "read_object",
    usage: "r [, depth [, bytes]]",
    description: "The object and what it refers to, as JSON. By default it is cut at 8 levels and at 16 MiB.",
    parameters: &[Parameter::Reference, Parameter::Integer, Parameter::Integer],
    optional: 2,
    returns: Returns::Always(SqlType::Text),
    evaluate,
    ..Function::OF_REFERENCE
};

fn evaluate(call: &Call) -> Result<ArrayRef> {
    let (lookup, usual) = (call.values()?, ReadLimits::default());
    let limits = call.counts(1, usual.depth)?.into_iter().zip(call.counts(2, usual.bytes)?);
    let (mut results, mut total) = (Vec::with_capacity(call.rows), 0);
    for (object, (depth, bytes)) in call.objects(0)?.into_iter().zip(limits) {
        call.heap.monitor().check()?;
        let limits = depth.zip(bytes).map(|(depth, bytes)| ReadLimits { depth, bytes: bytes.min(MAX_BATCH_BYTES) });
        let json = object.zip(limits).map(|(object, limits)| lookup.read_object(object.address, limits));
        total += json.as_ref().map_or(0, String::len);
        if total > MAX_BATCH_BYTES {
            return exec_err!("read_object gives more than 1 GiB at once: read fewer rows, or to a smaller depth");
        }
        results.push(json);
    }
    Ok(text_array(results))
}
