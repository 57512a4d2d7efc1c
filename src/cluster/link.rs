//! The way from a client or an executor to the scheduler.

use std::error::Error;
use std::io;
use std::time::Instant;

use ballista_core::serde::protobuf::GetJobStatusParams;
use ballista_core::serde::protobuf::job_status::Status as JobState;
use ballista_core::serde::protobuf::scheduler_grpc_client::SchedulerGrpcClient;
use ballista_core::utils::{GrpcClientConfig, create_grpc_client_endpoint};
use tonic::metadata::MetadataValue;
use tonic::transport::{Channel, Endpoint};
use tonic::{Code, Request, Status};

use super::secret::is_mismatch;
use super::{MAX_MESSAGE_BYTES, PATIENCE, RETRY, SchedulerAddress, Secret};

/// The scheduler refuses a request with this header while it has no executor.
pub(super) const NEEDS_EXECUTORS: &str = "oopsql-needs-executors";

#[derive(Clone, Debug)]
pub(super) struct Link {
    pub address: SchedulerAddress,
    pub secret: Secret,
    pub endpoint: Endpoint,
    /// It connects again by itself when the connection is lost.
    channel: Channel,
}

impl Link {
    pub async fn open(address: SchedulerAddress, secret: Secret) -> io::Result<Self> {
        let endpoint = create_grpc_client_endpoint(address.url(), Some(&GrpcClientConfig::default()));
        let endpoint = endpoint.and_then(|endpoint| secret.guard(endpoint)).map_err(io::Error::other)?;
        let deadline = Instant::now() + PATIENCE;
        loop {
            match endpoint.connect().await {
                Ok(channel) => return Ok(Self { address, secret, endpoint, channel }),
                Err(error) if is_mismatch(&error) => {
                    return Err(io::Error::other(format!(
                        "the server at {address} does not have the secret in {}: copy the scheduler's file there, \
                         or name it with --secret-file",
                        secret.path().display()
                    )));
                }
                Err(error) if Instant::now() >= deadline => {
                    let cause = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source()).last();
                    let cause = cause.unwrap_or(&error);
                    return Err(io::Error::other(format!("cannot reach a scheduler at {address}: {cause}")));
                }
                Err(_) => {}
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    pub fn scheduler(&self) -> SchedulerGrpcClient<Channel> {
        SchedulerGrpcClient::new(self.channel.clone())
            .max_encoding_message_size(MAX_MESSAGE_BYTES as usize)
            .max_decoding_message_size(MAX_MESSAGE_BYTES as usize)
    }

    /// Ballista would keep a job waiting for ever for its first executor.
    pub async fn wait_for_executors(&self) -> io::Result<()> {
        let (address, deadline) = (&self.address, Instant::now() + PATIENCE);
        loop {
            let mut probe = Request::new(GetJobStatusParams::default());
            probe.metadata_mut().insert(NEEDS_EXECUTORS, MetadataValue::from_static(""));
            let complaint = match self.scheduler().get_job_status(probe).await {
                Ok(_) => return Ok(()),
                Err(status) if status.code() == Code::FailedPrecondition => {
                    format!("the scheduler at {address} has no executors")
                }
                Err(status) => format!("cannot reach a scheduler at {address}: {}", status.message()),
            };
            if Instant::now() >= deadline {
                return Err(io::Error::other(complaint));
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    /// `None` if the scheduler does not know the job.
    pub async fn state_of(&self, job: &str) -> Result<Option<JobState>, Status> {
        let answer = self.scheduler().get_job_status(GetJobStatusParams { job_id: job.into() }).await?;
        Ok(answer.into_inner().status.and_then(|job| job.status))
    }
}
