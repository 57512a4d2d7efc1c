//! The flags of `--cluster` and of its two servers. A build without the feature knows them, and says what it lacks.

#[cfg_attr(not(feature = "cluster"), path = "absent.rs")]
mod run;

use std::net::{IpAddr, Ipv4Addr};
use std::num::NonZeroUsize;
use std::path::PathBuf;

pub(super) use run::{connect, executor, scheduler};

#[derive(Debug, clap::Args)]
pub(super) struct SchedulerArguments {
    /// The port to listen on; 0 takes a free one
    #[arg(long, default_value_t = 50050)]
    port: u16,
    #[command(flatten)]
    listening: Listening,
    /// The name or address of this machine, for the line that says where it listens [default: that of --bind]
    #[arg(long, value_name = "HOST")]
    advertise: Option<String>,
    /// Give up an executor that is silent for so long, and run its tasks elsewhere
    #[arg(long, value_name = "SECONDS", default_value_t = 30, value_parser = clap::value_parser!(u32).range(3..))]
    executor_timeout: u32,
}

#[derive(Debug, clap::Args)]
pub(super) struct ExecutorArguments {
    /// The scheduler to work for
    #[arg(long, value_name = "df://HOST:PORT")]
    scheduler: String,
    /// The directory with the snapshots; nothing outside it is read or written
    #[arg(long, value_name = "DIR")]
    root: PathBuf,
    #[command(flatten)]
    listening: Listening,
    /// So many snapshots are worked on at once [default: one a thread, up to 4]
    #[arg(long, value_name = "N")]
    slots: Option<NonZeroUsize>,
}

#[derive(Debug, clap::Args)]
struct Listening {
    /// The address to listen on. All traffic is TLS, and only callers with the secret get in
    #[arg(long, value_name = "ADDRESS", default_value_t = Ipv4Addr::LOCALHOST.into())]
    bind: IpAddr,
    #[command(flatten)]
    secret: SecretArguments,
}

#[derive(Debug, clap::Args)]
pub(super) struct SecretArguments {
    /// The cluster's secret, which a server makes if it is missing [default: oopsql/cluster.pem in the configuration
    /// directory]
    #[arg(long, value_name = "FILE")]
    secret_file: Option<PathBuf>,
}
