//! A job lives only as long as its client renews its lease. Ballista itself takes no notice of a dead client.

use std::time::Duration;

use ballista_core::JobId;
use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::job_status::Status as JobState;
use ballista_scheduler::scheduler_server::SchedulerServer;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use foldhash::HashMap;
use parking_lot::Mutex;
use tonic::Request;
use tonic::metadata::{AsciiMetadataValue, MetadataMap};

use super::link::Link;

/// Any request renews the lease of the job that this header names.
const HEADER: &str = "oopsql-lease";
const RENEWAL: Duration = Duration::from_secs(1);
/// Counting rounds and not time means that a scheduler that was suspended blames no client.
const MAX_MISSED_RENEWALS: u32 = 10;

/// An executor asks so often whether a running task is still wanted.
const TASK_POLL: Duration = Duration::from_millis(250);
const MAX_UNANSWERED_POLLS: u32 = 240;

/// The client's part, which goes on until it is dropped.
pub(super) async fn renew(link: Link, job: String) {
    let Ok(name) = job.parse::<AsciiMetadataValue>() else { return };
    loop {
        let mut request = Request::new(GetJobStatusParams::default());
        request.metadata_mut().insert(HEADER, name.clone());
        link.scheduler().get_job_status(request).await.ok();
        tokio::time::sleep(RENEWAL).await;
    }
}

/// The scheduler's part: the renewals that each job has missed.
#[derive(Default)]
pub(super) struct Leases(Mutex<HashMap<String, u32>>);

impl Leases {
    pub fn note(&self, headers: &MetadataMap) {
        if let Some(job) = headers.get(HEADER).and_then(|job| job.to_str().ok()) {
            self.0.lock().insert(job.into(), 0);
        }
    }

    /// Cancels each job whose lease lapses, and has its files deleted.
    pub async fn enforce(&self, scheduler: &SchedulerServer<LogicalPlanNode, PhysicalPlanNode>) {
        loop {
            tokio::time::sleep(RENEWAL).await;
            let running = scheduler.state.task_manager.get_running_job_cache();
            for job in self.lapse(running.keys().map(|job| job.as_str())) {
                let job = JobId::new(job);
                if !running.contains_key(&job) {
                    scheduler.state.executor_manager.clean_up_job_data(job);
                } else if let Err(error) = scheduler.cancel_job(job).await {
                    log::error!("cannot cancel the job of a client that is gone: {error}");
                }
            }
        }
    }

    /// A client may die before its first renewal, so every running job has a lease.
    fn lapse<'a>(&self, running: impl Iterator<Item = &'a str>) -> Vec<String> {
        let mut leases = self.0.lock();
        running.for_each(|job| _ = leases.entry(job.into()).or_default());
        leases.values_mut().for_each(|missed| *missed += 1);
        leases.extract_if(|_, missed| *missed > MAX_MISSED_RENEWALS).map(|(job, _)| job).collect()
    }
}

/// The executor's part: returns when the job is cancelled or has failed, or its scheduler is gone for good.
pub(super) async fn abandonment(link: &Link, job: &str) {
    let mut unanswered = 0;
    while unanswered < MAX_UNANSWERED_POLLS {
        tokio::time::sleep(TASK_POLL).await;
        match link.state_of(job).await {
            Ok(None | Some(JobState::Failed(_))) => return,
            Ok(Some(_)) => unanswered = 0,
            Err(_) => unanswered += 1,
        }
    }
}
