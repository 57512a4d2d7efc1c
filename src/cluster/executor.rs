//! Ballista's executor, set up to run our plans below one directory.

use std::io;
use std::net::{IpAddr, TcpListener};
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::runtime_env::RuntimeEnvBuilder;

use super::codec::{Codec, Role, server_functions};
use super::engine::Engine;
use super::store::ConfinedStore;
use super::worker::Worker;
use super::{MAX_MESSAGE_BYTES, Root, SchedulerAddress};
use crate::index::Cache;

const HEARTBEAT: Duration = Duration::from_secs(1);
const READY_POLL: Duration = Duration::from_millis(20);

pub(crate) struct ExecutorOptions {
    pub scheduler: SchedulerAddress,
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
        self.scheduler.wait_until_up().await?;
        let work = tempfile::tempdir_in(self.root.work())?;
        let [port, grpc_port] = free_ports(self.bind)?;
        let (store, spill_directory) = (Arc::new(ConfinedStore::new(self.root.clone())), work.path().to_owned());
        let host = super::host_text(self.bind);
        let config = ExecutorProcessConfig {
            // Without one, the scheduler takes the address that the executor calls from.
            external_host: (!self.bind.is_unspecified()).then(|| host.clone()),
            bind_host: host,
            port,
            grpc_port,
            scheduler_host: self.scheduler.host,
            scheduler_port: self.scheduler.port,
            vcores: self.slots.get(),
            work_dir: Some(
                work.path().to_str().ok_or_else(|| io::Error::other("the root's path is not UTF-8"))?.into(),
            ),
            executor_heartbeat_interval_seconds: HEARTBEAT.as_secs(),
            memory_pool_size: self.query_memory,
            grpc_max_decoding_message_size: MAX_MESSAGE_BYTES,
            grpc_max_encoding_message_size: MAX_MESSAGE_BYTES,
            override_execution_engine: Some(Arc::new(Engine::new(store.clone()))),
            override_function_registry: Some(Arc::new((&server_functions()).into())),
            override_physical_codec: Some(Arc::new(Codec::new(Role::Executor(Arc::new(Worker::new(
                self.root, self.cache,
            )))))),
            override_runtime_producer: Some(Arc::new(move |_| {
                let runtime = RuntimeEnvBuilder::new().with_temp_file_path(&spill_directory).build_arc()?;
                runtime.register_object_store(ObjectStoreUrl::local_filesystem().as_ref(), store.clone());
                Ok(runtime)
            })),
            ..ExecutorProcessConfig::default()
        };
        let health = config.health.clone();
        let announce_when_ready = async {
            while !health.is_ready() {
                tokio::time::sleep(READY_POLL).await;
            }
            announce();
            std::future::pending().await
        };
        tokio::select! {
            outcome = start_executor_process(Arc::new(config)) => outcome.map_err(|error| io::Error::other(error.to_string())),
            never = announce_when_ready => never,
        }
    }
}

/// Ballista binds its ports itself, so they are let go again.
fn free_ports(host: IpAddr) -> io::Result<[u16; 2]> {
    let bind =
        || TcpListener::bind((host, 0)).map_err(|error| io::Error::other(format!("cannot listen on {host}: {error}")));
    let listeners = [bind()?, bind()?];
    Ok([listeners[0].local_addr()?.port(), listeners[1].local_addr()?.port()])
}
