//! Where a scheduler listens.

use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use url::Url;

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
        format!("https://{}:{}", self.host, self.port)
    }
}

/// As it is written before a port.
pub(crate) fn host_text(host: IpAddr) -> String {
    if host.is_ipv6() { format!("[{host}]") } else { host.to_string() }
}
