//! Ballista's scheduler, set up to pass our plans on. It reads no file.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::serde::protobuf::scheduler_grpc_server::SchedulerGrpcServer;
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::create_scheduler;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tonic::service::interceptor::InterceptedService;
use tonic::{Request, Status};

use super::codec::{Codec, Role, server_state};
use super::lease::Leases;
use super::link::NEEDS_EXECUTORS;
use super::{MAX_MESSAGE_BYTES, SchedulerAddress, Secret};

/// A client deletes its own result. This is for one that died before it had a lease, and must outlast the slowest reader.
const KEEP_RESULTS: Duration = Duration::from_secs(3600);

pub(crate) struct SchedulerOptions {
    pub address: SocketAddr,
    pub secret: Secret,
    /// The name under which others reach this machine.
    pub advertised_host: String,
    /// An executor that is silent for so long is given up.
    pub executor_timeout: Duration,
}

impl SchedulerOptions {
    pub async fn serve(self, announce: impl FnOnce(SchedulerAddress)) -> io::Result<()> {
        super::start_logging();
        let listener = super::listen(self.address)?;
        let address = SchedulerAddress { host: self.advertised_host, port: listener.local_addr()?.port() };
        let config = SchedulerConfig {
            scheduling_policy: TaskSchedulingPolicy::PullStaged,
            external_host: address.host.clone(),
            bind_port: address.port,
            executor_timeout_seconds: self.executor_timeout.as_secs(),
            no_executors_grace_period_seconds: self.executor_timeout.as_secs(),
            expire_dead_executor_interval_seconds: 1,
            finished_job_data_clean_up_interval_seconds: KEEP_RESULTS.as_secs(),
            override_physical_codec: Some(Arc::new(Codec::new(Role::Scheduler))),
            override_session_builder: Some(Arc::new(|config| {
                let runtime = RuntimeEnv::default();
                runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
                Ok(server_state(config).with_runtime_env(Arc::new(runtime)).build())
            })),
            ..SchedulerConfig::default()
        };
        let create = async {
            let cluster = BallistaCluster::new_from_config(&config).await?;
            create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, Arc::new(config)).await
        };
        let scheduler = create.await.map_err(|error| io::Error::other(error.to_string()))?;
        let service = SchedulerGrpcServer::new(scheduler.clone())
            .max_decoding_message_size(MAX_MESSAGE_BYTES as usize)
            .max_encoding_message_size(MAX_MESSAGE_BYTES as usize);
        let leases = Arc::new(Leases::default());
        let read_headers = {
            let (leases, scheduler) = (leases.clone(), scheduler.clone());
            move |request: Request<()>| {
                leases.note(request.metadata());
                if request.metadata().contains_key(NEEDS_EXECUTORS) && !scheduler.is_ready() {
                    return Err(Status::failed_precondition("there is no executor"));
                }
                Ok(request)
            }
        };
        let mut server = self.secret.server().map_err(io::Error::other)?;
        let router = server.add_service(InterceptedService::new(service, read_headers));
        announce(address);
        tokio::select! {
            outcome = router.serve_with_incoming(listener) => outcome.map_err(io::Error::other),
            () = leases.enforce(&scheduler) => Ok(()),
        }
    }
}
