//! Where a scheduler listens, and whether it is there.

use std::net::IpAddr;
use std::str::FromStr;
use std::time::{Duration, Instant};
use std::{fmt, io};

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use url::Url;

/// Servers and clients are often started together, in any order.
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY: Duration = Duration::from_millis(100);
const READY: &[u8; 3] = b"200";

#[derive(Clone, Debug)]
pub(crate) struct SchedulerAddress {
    pub(super) host: String,
    pub(super) port: u16,
}

impl FromStr for SchedulerAddress {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "df");
        let address = url.and_then(|url| Some(Self { host: url.host_str()?.into(), port: url.port()? }));
        address.ok_or_else(|| format!("{text} is not a scheduler's address: write df://HOST:PORT"))
    }
}

impl fmt::Display for SchedulerAddress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "df://{}:{}", self.host, self.port)
    }
}

impl SchedulerAddress {
    pub(super) fn url(&self) -> String {
        format!("http://{}:{}", self.host, self.port)
    }

    pub(super) async fn wait_until_up(&self) -> io::Result<()> {
        self.wait_until(|_| true).await
    }

    /// Ballista would keep a job waiting for ever for its first executor.
    pub(super) async fn wait_for_executors(&self) -> io::Result<()> {
        self.wait_until(|has_executors| has_executors).await
    }

    async fn wait_until(&self, suffices: impl Fn(bool) -> bool) -> io::Result<()> {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let answer = tokio::time::timeout(PATIENCE, self.has_executors()).await;
            let complaint = match answer.unwrap_or_else(|elapsed| Err(elapsed.into())) {
                Ok(has_executors) if suffices(has_executors) => return Ok(()),
                Ok(_) => format!("the scheduler at {self} has no executors"),
                Err(error) => format!("cannot reach a scheduler at {self}: {error}"),
            };
            if Instant::now() >= deadline {
                return Err(io::Error::other(complaint));
            }
            tokio::time::sleep(RETRY).await;
        }
    }

    /// Only the readiness probe tells, which is plain HTTP on the same port.
    async fn has_executors(&self) -> io::Result<bool> {
        let mut connection = TcpStream::connect(format!("{}:{}", self.host, self.port)).await?;
        connection.write_all(b"GET /readyz HTTP/1.0\r\n\r\n").await?;
        let mut status = *b"HTTP/1.0 ...";
        connection.read_exact(&mut status).await?;
        Ok(status.ends_with(READY))
    }
}

/// As it is written before a port.
pub(crate) fn host_text(host: IpAddr) -> String {
    if host.is_ipv6() { format!("[{host}]") } else { host.to_string() }
}
