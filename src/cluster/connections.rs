//! Reuses connections to other executors. A shuffle fetches a piece for each snapshot and partition, and would run
//! out of ports without this. Ballista's own pool comes only with its own engine.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use ballista_core::client::BallistaClient;
use ballista_core::client_pool::{BallistaClientPool, PooledClient};
use ballista_core::error::{BallistaError, Result};
use ballista_core::extension::BallistaConfigGrpcEndpoint;
use ballista_core::utils::GrpcClientConfig;
use foldhash::HashMap;
use parking_lot::Mutex;
use tokio::runtime::Handle;

use super::Secret;

type Idle = Arc<Mutex<Vec<BallistaClient>>>;

pub(super) struct Connections {
    secret: Secret,
    /// A connection would end with the runtime of the task that opened it.
    runtime: Handle,
    idle: Mutex<HashMap<(String, u16), Idle>>,
}

impl Connections {
    pub fn new(secret: Secret) -> Self {
        Self { secret, runtime: Handle::current(), idle: Mutex::default() }
    }
}

#[async_trait]
impl BallistaClientPool for Connections {
    async fn acquire(
        &self,
        host: &str,
        port: u16,
        config: &GrpcClientConfig,
        _: Option<Arc<BallistaConfigGrpcEndpoint>>,
    ) -> Result<PooledClient> {
        let idle = self.idle.lock().entry((host.into(), port)).or_default().clone();
        let spare = idle.lock().pop();
        let client = match spare {
            Some(client) => client,
            None => {
                let (host, config, secret) = (host.to_owned(), config.clone(), self.secret.clone());
                let connecting = self.runtime.spawn(async move { connect(&host, port, &config, &secret).await });
                connecting.await.map_err(BallistaError::TokioError)??
            }
        };
        let give_back = move |client| idle.lock().push(client);
        Ok(PooledClient::new(client, Box::new(give_back)))
    }

    async fn evict_idle(&self) {
        self.idle.lock().clear();
    }
}

pub(super) async fn connect(
    host: &str,
    port: u16,
    config: &GrpcClientConfig,
    secret: &Secret,
) -> Result<BallistaClient> {
    let secret = secret.clone();
    let guard = Some(Arc::new(BallistaConfigGrpcEndpoint::new(Arc::new(move |endpoint| Ok(secret.guard(endpoint)?)))));
    let (limit, attempts, pause) =
        (super::MAX_MESSAGE_BYTES as usize, config.io_retries_times, config.io_retry_wait_time_ms);
    let (connection_window, stream_window) = (config.initial_connection_window_size, config.initial_stream_window_size);
    BallistaClient::try_new(host, port, limit, true, guard, attempts, pause, connection_window, stream_window).await
}

impl fmt::Debug for Connections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Connections")
    }
}
