//! One plan's time on the cluster: it is submitted, awaited and fetched, then cancelled or cleaned up.

use std::sync::mpsc;
use std::time::{Duration, Instant};

use ballista_core::extension::SessionConfigHelperExt;
use ballista_core::serde::protobuf::execute_query_failure_result::Failure as Refusal;
use ballista_core::serde::protobuf::execute_query_params::Query;
use ballista_core::serde::protobuf::execute_query_result::Result as Submission;
use ballista_core::serde::protobuf::job_status::Status;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::serde::protobuf::{
    CancelJobParams, CleanJobDataParams, ExecuteQueryFailureResult, ExecuteQueryParams, PartitionLocation,
};
use ballista_core::utils::GrpcClientConfig;
use ballista_core::version::insert_version_header;
use datafusion::arrow::array::RecordBatch;
use datafusion::common::{Result, exec_datafusion_err, exec_err};
use datafusion::execution::SendableRecordBatchStream;
use datafusion::prelude::SessionConfig;
use futures::future::{BoxFuture, Shared};
use futures::{FutureExt, Stream, StreamExt, TryFutureExt, TryStreamExt, stream};
use tokio::runtime::Handle;
use tokio::task::JoinSet;
use tonic::transport::Channel;

use super::connections::connect;
use super::link::Link;
use super::{PATIENCE, Secret, failure, lease};
use crate::diagnostic::{Diagnostic, ErrorKind, Hint};

/// How long the end of a query waits for the scheduler to hear of it.
const FAREWELL: Duration = Duration::from_millis(500);
/// Ballista gives this as the error of a job that was cancelled.
const CANCELLED: &str = "Cancelled";
const CANCEL_POLL: Duration = Duration::from_millis(20);
const MIN_POLL: Duration = Duration::from_millis(2);
const MAX_POLL: Duration = Duration::from_millis(500);

pub(super) struct Job {
    link: Link,
    /// The query may be interrupted before the scheduler has told it.
    id: Shared<BoxFuture<'static, Result<String, Diagnostic>>>,
    /// Where the result is, once there is one.
    parts: Option<Vec<PartitionLocation>>,
    /// Renews the lease until it is dropped.
    renewal: JoinSet<()>,
    runtime: Handle,
}

impl Job {
    pub async fn run(link: &Link, plan: Vec<u8>, config: &SessionConfig) -> Result<Self> {
        let lost = |cause: &str| exec_datafusion_err!("lost the scheduler at {}: {cause}", link.address);
        let id = submit(link.scheduler(), plan, config.clone()).map_err(Diagnostic::from).boxed().shared();
        let mut job = Self { link: link.clone(), id, parts: None, renewal: JoinSet::new(), runtime: Handle::current() };
        let id = job.id.clone().await?;
        job.renewal.spawn(lease::renew(link.clone(), id.clone()));
        // Ballista can push the outcome too, but then tells the job's id only at the end, too late to cancel it.
        let start = Instant::now();
        while job.parts.is_none() {
            tokio::time::sleep((start.elapsed() / 10).clamp(MIN_POLL, MAX_POLL)).await;
            match link.state_of(&id).await.map_err(|status| lost(status.message()))? {
                Some(Status::Successful(success)) => job.parts = Some(success.partition_location),
                Some(Status::Failed(failed)) if failed.error == CANCELLED => {
                    return exec_err!("the cluster gave the query up, as this client was silent for too long");
                }
                Some(Status::Failed(failed)) => return Err(failure::unpack(&failed.error).into()),
                Some(Status::Queued(_) | Status::Running(_)) => {}
                // The scheduler answers a submission before it has queued the job.
                None if start.elapsed() < PATIENCE => {}
                None => return Err(lost("it no longer knows the query")),
            }
        }
        Ok(job)
    }

    pub fn into_batches(self) -> impl Stream<Item = Result<RecordBatch>> {
        let parts = stream::iter(self.parts.clone().unwrap_or_default());
        let secret = self.link.secret.clone();
        // The closure owns the job, so the executors keep the result for as long as it is read.
        parts.then(move |part| fetch(part, secret.clone())).try_flatten().map_err(move |cause| {
            let _job = &self;
            exec_datafusion_err!("lost the executor that holds the result; run the query again: {cause}")
        })
    }
}

async fn submit(mut scheduler: SchedulerGrpcClient<Channel>, plan: Vec<u8>, config: SessionConfig) -> Result<String> {
    let mut request = tonic::Request::new(ExecuteQueryParams {
        query: Some(Query::PhysicalPlan(plan)),
        settings: config.to_key_value_pairs(),
        session_id: env!("CARGO_PKG_NAME").into(),
        operation_id: String::new(),
    });
    insert_version_header(request.metadata_mut());
    let refusal = match scheduler.execute_query(request).await.map(|answer| answer.into_inner().result) {
        Ok(Some(Submission::Success(accepted))) => return Ok(accepted.job_id),
        Ok(Some(Submission::Failure(ExecuteQueryFailureResult {
            failure: Some(Refusal::PlanParsingFailure(why)),
        }))) => why,
        Ok(other) => format!("{other:?}"),
        Err(status) => status.message().into(),
    };
    if refusal.contains("RecursionLimitReached") {
        let refusal = Diagnostic::new(ErrorKind::Limit, "the query is nested too deeply to run on a cluster");
        return Err(refusal.with_hint(Hint::SplitOrRunLocally).into());
    }
    exec_err!("the cluster refuses the query: {refusal}")
}

async fn fetch(part: PartitionLocation, secret: Secret) -> Result<SendableRecordBatchStream> {
    let layout = part.layout();
    let unplaced = || exec_datafusion_err!("the scheduler does not say where it is");
    let (executor, partition) = part.executor_meta.zip(part.partition_id).ok_or_else(unplaced)?;
    let batches = async {
        let mut client = connect(&executor.host, executor.port as u16, &GrpcClientConfig::default(), &secret).await?;
        client.fetch_partition(&executor.id, &partition.into(), part.file_id, layout, true).await
    };
    batches.await.map_err(|error| error.into_datafusion())
}

/// Ballista ignores the request while it is still planning the job, so it is repeated until the job has ended.
async fn cancel(link: &Link, id: &str) -> Option<()> {
    loop {
        link.scheduler().cancel_job(CancelJobParams { job_id: id.into() }).await.ok()?;
        tokio::time::sleep(CANCEL_POLL).await;
        if matches!(link.state_of(id).await.ok()??, Status::Successful(_) | Status::Failed(_)) {
            return Some(());
        }
    }
}

/// Work that nobody waits for is stopped, and rows of a heap do not stay on the executors' disks.
impl Drop for Job {
    fn drop(&mut self) {
        let (link, id, is_done) = (self.link.clone(), self.id.clone(), self.parts.is_some());
        let (finished, end) = mpsc::channel::<()>();
        self.runtime.spawn(async move {
            let Ok(job_id) = id.await else { return };
            if !is_done {
                cancel(&link, &job_id).await;
            }
            link.scheduler().clean_job_data(CleanJobDataParams { job_id, remove_stage_ids: Vec::new() }).await.ok();
            drop(finished);
        });
        // The process may be about to exit.
        tokio::task::block_in_place(|| end.recv_timeout(FAREWELL).ok());
    }
}
