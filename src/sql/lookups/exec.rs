//! The node above a join or a filter, which hands the scans their keys before any of it starts.

use std::fmt;
use std::sync::{Arc, OnceLock};

use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::datatypes::Schema;
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::common::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::physical_expr::PhysicalExpr;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, PlanProperties};
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, TryFutureExt, TryStreamExt, stream};

use super::uses::{Origin, Use, guess_rows};
use super::{Plan, ReadAheadExec};
use crate::sql::scan::Wanted;

type Narrowing = Shared<BoxFuture<'static, Result<(), Arc<DataFusionError>>>>;

pub(super) struct LookupExec {
    input: Plan,
    /// All partitions wait for it.
    narrowing: OnceLock<Narrowing>,
}

impl LookupExec {
    pub fn new(input: Plan) -> Self {
        Self { input, narrowing: OnceLock::new() }
    }
}

async fn narrow(node: Plan, context: Arc<TaskContext>) -> Result<()> {
    let uses = Use::all(&node);
    let sides = uses.iter().filter_map(|one| match one.origin {
        Origin::Side { side, .. } => Some(side),
        Origin::Constants(_) => None,
    });
    // Once a side has started, it is too late to narrow its scans. So only one side of a join gives keys.
    let smaller = sides.min_by_key(|side| guess_rows(side));
    let rows = match smaller.and_then(|side| side.downcast_ref::<ReadAheadExec>()) {
        Some(side) => side.rows_if_few(&context).await?,
        None => None,
    };
    let one_row = RecordBatchOptions::new().with_row_count(Some(1));
    let one_row = RecordBatch::try_new_with_options(Arc::new(Schema::empty()), Vec::new(), &one_row)?;
    for Use { scan, key, origin } in &uses {
        let (exprs, batches) = match (origin, &rows) {
            (Origin::Constants(constants), _) => (&constants[..], std::slice::from_ref(&one_row)),
            (Origin::Side { side, key }, Some(rows)) if smaller.is_some_and(|read| Arc::ptr_eq(read, side)) => {
                (std::slice::from_ref(key), &rows[..])
            }
            _ => continue,
        };
        let mut wanted = Wanted::default();
        for (expr, batch) in exprs.iter().flat_map(|expr| batches.iter().map(move |batch| (expr, batch))) {
            wanted.add(&expr.evaluate(batch)?.into_array(batch.num_rows())?);
        }
        scan.narrow(*key, wanted);
    }
    Ok(())
}

impl ExecutionPlan for LookupExec {
    fn name(&self) -> &str {
        "LookupExec"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        self.input.properties()
    }

    fn children(&self) -> Vec<&Plan> {
        vec![&self.input]
    }

    fn maintains_input_order(&self) -> Vec<bool> {
        vec![true]
    }

    fn apply_expressions(
        &self,
        _: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Plan>) -> Result<Plan> {
        Ok(Arc::new(Self::new(children.remove(0))))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let start = || narrow(self.input.clone(), context.clone()).map_err(Arc::new).boxed().shared();
        let (narrowing, input) = (self.narrowing.get_or_init(start).clone(), self.input.clone());
        let rows = async move {
            narrowing.await.map_err(DataFusionError::Shared)?;
            input.execute(partition, context)
        };
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), stream::once(rows).try_flatten())))
    }
}

impl DisplayAs for LookupExec {
    fn fmt_as(&self, _: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Debug for LookupExec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple(self.name()).field(&self.input).finish()
    }
}
