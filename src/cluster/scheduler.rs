//! Ballista's scheduler, set up to pass our plans on. It reads no file.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::{create_scheduler, start_grpc_service_with_listener};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnv;
use datafusion_proto::protobuf::{LogicalPlanNode, PhysicalPlanNode};
use tokio::net::TcpListener;

use super::codec::{Codec, Role, server_state};
use super::{MAX_MESSAGE_BYTES, SchedulerAddress};

/// A client deletes its own result. This is for one that was killed, and must outlast the slowest reader.
const KEEP_RESULTS: Duration = Duration::from_secs(3600);

pub(crate) struct SchedulerOptions {
    pub address: SocketAddr,
    /// How executors reach this machine.
    pub advertised_host: String,
    /// An executor that is silent for so long is given up.
    pub executor_timeout: Duration,
}

impl SchedulerOptions {
    pub async fn serve(self, announce: impl FnOnce(SchedulerAddress)) -> io::Result<()> {
        super::start_logging();
        let listener = TcpListener::bind(self.address)
            .await
            .map_err(|error| io::Error::other(format!("cannot listen on {}: {error}", self.address)))?;
        let address = SchedulerAddress { host: self.advertised_host, port: listener.local_addr()?.port() };
        let config = SchedulerConfig {
            external_host: address.host.clone(),
            bind_port: address.port,
            executor_timeout_seconds: self.executor_timeout.as_secs(),
            no_executors_grace_period_seconds: self.executor_timeout.as_secs(),
            expire_dead_executor_interval_seconds: 1,
            finished_job_data_clean_up_interval_seconds: KEEP_RESULTS.as_secs(),
            grpc_server_max_decoding_message_size: MAX_MESSAGE_BYTES,
            grpc_server_max_encoding_message_size: MAX_MESSAGE_BYTES,
            grpc_client_max_message_size: MAX_MESSAGE_BYTES,
            override_physical_codec: Some(Arc::new(Codec::new(Role::Scheduler))),
            override_session_builder: Some(Arc::new(|config| {
                let runtime = RuntimeEnv::default();
                runtime.deregister_object_store(ObjectStoreUrl::local_filesystem().as_ref())?;
                Ok(server_state(config).with_runtime_env(Arc::new(runtime)).build())
            })),
            ..SchedulerConfig::default()
        };
        let serve = async {
            let cluster = BallistaCluster::new_from_config(&config).await?;
            let scheduler = create_scheduler::<LogicalPlanNode, PhysicalPlanNode>(cluster, Arc::new(config)).await?;
            announce(address);
            start_grpc_service_with_listener(listener, scheduler).await
        };
        serve.await.map_err(|error| io::Error::other(error.to_string()))
    }
}
