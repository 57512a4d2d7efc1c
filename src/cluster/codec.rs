//! Encodes and decodes our parts of a physical plan, and leaves the rest to Ballista.

use std::sync::Arc;

use ballista_core::serde::BallistaPhysicalExtensionCodec;
use datafusion::common::{Result, exec_err};
use datafusion::execution::{SessionState, SessionStateBuilder, TaskContext};
use datafusion::logical_expr::{AggregateUDF, ScalarUDF};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::prelude::SessionConfig;
use datafusion_proto::physical_plan::{PhysicalExtensionCodec, PhysicalProtoConverterExtension};

use super::functions::ShippedFunction;
use super::order::{Order, decode, encode};
use super::task::{TaskExec, TaskForm};
use super::worker::{Assignment, Worker};
use crate::sql::{self, functions};

/// No protobuf message starts so, as there is no field 0.
const OURS: u8 = 0;

#[derive(Debug)]
pub(super) enum Role {
    Client(Order),
    Scheduler,
    Executor(Arc<Worker>),
}

#[derive(Debug)]
pub(super) struct Codec {
    role: Role,
    ballista: BallistaPhysicalExtensionCodec,
}

/// What a server looks functions up in: those that need no snapshot.
pub(super) fn server_state(config: SessionConfig) -> SessionStateBuilder {
    let mut state = SessionStateBuilder::new().with_config(config).with_default_features();
    state.scalar_functions().get_or_insert_default().extend(sql::presenters().map(Arc::new));
    state
}

pub(super) fn server_functions() -> SessionState {
    server_state(SessionConfig::new()).build()
}

impl Codec {
    pub fn new(role: Role) -> Self {
        Self { role, ballista: BallistaPhysicalExtensionCodec::default() }
    }

    fn worker(&self) -> Option<Arc<Worker>> {
        match &self.role {
            Role::Executor(worker) => Some(worker.clone()),
            Role::Client(_) | Role::Scheduler => None,
        }
    }

    /// A function that has no bytes is looked up by its name.
    fn encode_function(&self, shipped: Option<&ShippedFunction>, is_ours: bool, out: &mut Vec<u8>) -> Result<()> {
        match (&self.role, shipped) {
            (Role::Client(order), _) if is_ours => out.extend(encode(order)?),
            (_, Some(shipped)) => out.extend(encode(&shipped.assignment.order)?),
            _ => {}
        }
        Ok(())
    }

    fn decode_function(&self, name: &str, bytes: &[u8]) -> Result<ShippedFunction> {
        if bytes.is_empty() {
            return exec_err!("the cluster has no function {name}");
        }
        Ok(ShippedFunction::new(name, Assignment::new(decode(bytes)?, self.worker())))
    }
}

impl PhysicalExtensionCodec for Codec {
    fn try_encode(
        &self,
        node: Arc<dyn ExecutionPlan>,
        out: &mut Vec<u8>,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<()> {
        let Some(task) = node.downcast_ref::<TaskExec>() else { return self.ballista.try_encode(node, out, converter) };
        out.push(OURS);
        out.extend(encode(&task.form())?);
        Ok(())
    }

    fn try_decode(
        &self,
        bytes: &[u8],
        inputs: &[Arc<dyn ExecutionPlan>],
        context: &TaskContext,
        converter: &dyn PhysicalProtoConverterExtension,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        match bytes {
            [OURS, form @ ..] => decode::<TaskForm>(form)?.into_plan(inputs, self.worker()),
            _ => self.ballista.try_decode(bytes, inputs, context, converter),
        }
    }

    fn try_encode_udf(&self, function: &ScalarUDF, out: &mut Vec<u8>) -> Result<()> {
        let is_ours = functions::all().chain(functions::planned()).any(|ours| ours.name == function.name());
        self.encode_function(function.inner().downcast_ref(), is_ours, out)
    }

    fn try_decode_udf(&self, name: &str, bytes: &[u8]) -> Result<Arc<ScalarUDF>> {
        Ok(Arc::new(ScalarUDF::new_from_impl(self.decode_function(name, bytes)?)))
    }

    fn try_encode_udaf(&self, function: &AggregateUDF, out: &mut Vec<u8>) -> Result<()> {
        let is_ours = functions::graph::AGGREGATES.iter().any(|ours| ours.name == function.name());
        self.encode_function(function.inner().downcast_ref(), is_ours, out)
    }

    fn try_decode_udaf(&self, name: &str, bytes: &[u8]) -> Result<Arc<AggregateUDF>> {
        Ok(Arc::new(AggregateUDF::new_from_impl(self.decode_function(name, bytes)?)))
    }
}
