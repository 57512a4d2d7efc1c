//! Ballista's executor, set up to run our plans below one directory.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use arrow_flight::flight_service_server::FlightServiceServer;
use ballista_core::config::TaskSchedulingPolicy;
use ballista_core::error::BallistaError;
use ballista_core::serde::protobuf::HeartBeatParams;
use ballista_executor::ArrowFlightServerProvider;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process, structure_executor_metadata};
use ballista_executor::flight_service::BallistaFlightService;
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;
use parking_lot::Mutex;
use tokio::net::TcpStream;
use tonic::transport::server::TcpIncoming;

use super::codec::{Codec, Role, server_functions};
use super::engine::Engine;
use super::link::Link;
use super::store::ConfinedStore;
use super::worker::Worker;
use super::{MAX_MESSAGE_BYTES, Root, SchedulerAddress, Secret};
use crate::files::TemporaryDirectory;
use crate::index::Cache;

const HEARTBEAT: Duration = Duration::from_secs(1);
const READY_POLL: Duration = Duration::from_millis(20);

pub(crate) struct ExecutorOptions {
    pub scheduler: SchedulerAddress,
    pub secret: Secret,
    pub root: Root,
    pub bind: IpAddr,
    /// So many tasks run at once.
    pub slots: NonZeroUsize,
    pub cache: Cache,
    /// For sorts, groups and joins. Ballista's default is most of the machine's.
    pub query_memory: Option<u64>,
}

impl ExecutorOptions {
    pub async fn serve(self, announce: impl FnOnce()) -> io::Result<()> {
        super::start_logging();
        let listener = super::listen(SocketAddr::new(self.bind, 0))?;
        let link = Link::open(self.scheduler.clone(), self.secret.clone()).await?;
        let work = TemporaryDirectory::within(&self.root.work())?;
        let (store, spill_directory) = (Arc::new(ConfinedStore::new(self.root.clone())), work.path().to_owned());
        let external_host = Some(super::host_text(self.own_address().await?));
        let (worker, endpoint) = (Arc::new(Worker::new(self.root, self.cache)), link.endpoint.clone());
        let config = Arc::new(ExecutorProcessConfig {
            // For tasks that are pushed, Ballista would open a port that cannot ask for the secret.
            task_scheduling_policy: TaskSchedulingPolicy::PullStaged,
            grpc_port: 0,
            external_host,
            bind_host: super::host_text(self.bind),
            port: listener.local_addr()?.port(),
            scheduler_host: self.scheduler.host,
            scheduler_port: self.scheduler.port,
            vcores: self.slots.get(),
            work_dir: Some(
                work.path().to_str().ok_or_else(|| io::Error::other("the root's path is not UTF-8"))?.into(),
            ),
            memory_pool_size: self.query_memory,
            grpc_max_decoding_message_size: MAX_MESSAGE_BYTES,
            grpc_max_encoding_message_size: MAX_MESSAGE_BYTES,
            override_create_grpc_client_endpoint: Some(Arc::new(move |_| Ok(endpoint.clone()))),
            override_arrow_flight_service: Some(shuffle_service(listener, self.secret)),
            override_execution_engine: Some(Arc::new(Engine::new(
                store.clone(),
                worker.clone(),
                link.clone(),
                self.slots,
            ))),
            override_function_registry: Some(Arc::new((&server_functions()).into())),
            override_physical_codec: Some(Arc::new(Codec::new(Role::Executor(worker)))),
            override_runtime_producer: Some(Arc::new(move |_| {
                let runtime = RuntimeEnvBuilder::new().with_temp_file_path(&spill_directory).build_arc()?;
                runtime.register_object_store(ObjectStoreUrl::local_filesystem().as_ref(), store.clone());
                Ok(runtime)
            })),
            ..ExecutorProcessConfig::default()
        });
        let attend = async {
            while !config.health.is_ready() {
                tokio::time::sleep(READY_POLL).await;
            }
            announce();
            send_heartbeats(&link, &config).await;
        };
        tokio::select! {
            outcome = start_executor_process(config.clone()) => outcome.map_err(|error| io::Error::other(error.to_string())),
            () = attend => Ok(()),
        }
    }

    /// Where the others reach it: with no address given, at the one that it calls the scheduler from.
    async fn own_address(&self) -> io::Result<IpAddr> {
        if !self.bind.is_unspecified() {
            return Ok(self.bind);
        }
        let scheduler = format!("{}:{}", self.scheduler.host, self.scheduler.port);
        Ok(TcpStream::connect(scheduler).await?.local_addr()?.ip())
    }
}

/// Serves the files of shuffles and results, to callers who have the secret.
fn shuffle_service(listener: TcpIncoming, secret: Secret) -> Arc<ArrowFlightServerProvider> {
    let listener = Mutex::new(Some(listener));
    Arc::new(move |work_directory, _, mut shutdown, _| {
        let (listener, server) = (listener.lock().take(), secret.server());
        let service = FlightServiceServer::new(BallistaFlightService::new(work_directory))
            .max_decoding_message_size(MAX_MESSAGE_BYTES as usize)
            .max_encoding_message_size(MAX_MESSAGE_BYTES as usize);
        tokio::spawn(async move {
            let listener = listener.ok_or_else(|| BallistaError::Internal("the shuffle is served twice".into()))?;
            let router = server?.add_service(service);
            Ok(router.serve_with_incoming_shutdown(listener, shutdown.recv()).await?)
        })
    })
}

/// An executor whose slots are all busy asks for work too seldom to count as alive.
async fn send_heartbeats(link: &Link, config: &Arc<ExecutorProcessConfig>) {
    let metadata = Some(structure_executor_metadata(config, config.vcores as u32));
    let beat = HeartBeatParams { executor_id: config.executor_id.clone(), metadata, ..HeartBeatParams::default() };
    let mut was_answered = true;
    loop {
        tokio::time::sleep(HEARTBEAT).await;
        let answer = link.scheduler().heart_beat_from_executor(beat.clone()).await;
        if let (true, Err(status)) = (was_answered, &answer) {
            log::warn!("lost the scheduler at {}, and waiting for it: {}", link.address, status.message());
        }
        was_answered = answer.is_ok();
    }
}
