//! A scheduler and its executors, as processes on loopback.

use std::io::{BufRead, BufReader};
#[cfg(target_os = "linux")]
use std::net::{Ipv4Addr, SocketAddr};
use std::process::{Child, Stdio};

use crate::support::{Outcome, Sandbox};

/// Dropping it kills the process.
pub struct Server(pub Child);

impl Server {
    /// Also returns the rest of the line in which it says that it is ready.
    pub fn start(sandbox: &Sandbox, arguments: &[&str], ready: &str) -> (Self, String) {
        let mut server = Self(sandbox.command(arguments).stderr(Stdio::piped()).spawn().unwrap());
        let mut lines = BufReader::new(server.0.stderr.take().unwrap()).lines().map_while(Result::ok);
        let said = lines.by_ref().inspect(|line| eprintln!("{line}")).find(|line| line.starts_with(ready));
        std::thread::spawn(move || lines.for_each(|line| eprintln!("{line}")));
        (server, said.expect("the server has ended")[ready.len()..].to_owned())
    }

    /// All that the process listens on, as the kernel has it.
    #[cfg(target_os = "linux")]
    pub fn addresses(&self) -> Vec<SocketAddr> {
        use std::fs;

        const LISTENING: &str = "0A";
        let tables = ["/proc/net/tcp", "/proc/net/tcp6"].map(|table| fs::read_to_string(table).unwrap_or_default());
        let files = fs::read_dir(format!("/proc/{}/fd", self.0.id())).unwrap();
        let files: Vec<_> = files.filter_map(|file| fs::read_link(file.ok()?.path()).ok()).collect();
        let rows = tables.iter().flat_map(|table| table.lines()).map(|row| row.split_whitespace().collect::<Vec<_>>());
        let own = rows.filter(|row| row[3] == LISTENING && files.contains(&format!("socket:[{}]", row[9]).into()));
        let address = |row: Vec<&str>| {
            let (host, port) = row[1].split_once(':').unwrap();
            let host = Ipv4Addr::from(u32::from_str_radix(host, 16).unwrap().to_ne_bytes());
            SocketAddr::from((host, u16::from_str_radix(port, 16).unwrap()))
        };
        own.map(address).collect()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().unwrap();
    }
}

/// Its root is the sandbox's directory `root`, and each executor has one slot.
pub struct Cluster {
    pub executors: Vec<Server>,
    pub scheduler: Server,
    pub address: String,
    pub sandbox: Sandbox,
}

impl Cluster {
    pub fn start(executors: usize) -> Self {
        let sandbox = Sandbox::new();
        std::fs::create_dir(sandbox.path("root")).unwrap();
        let arguments = ["scheduler", "--port", "0", "--executor-timeout", "6"];
        let (scheduler, address) = Server::start(&sandbox, &arguments, "scheduler: listening on ");
        let arguments = ["executor", "--scheduler", &address, "--root", "root", "--slots", "1"];
        let executors = (0..executors).map(|_| Server::start(&sandbox, &arguments, "executor: ").0).collect();
        Self { executors, scheduler, address, sandbox }
    }

    pub fn query(&self, arguments: &[&str], query: &str) -> Outcome {
        self.sandbox.query(&[arguments, &["--cluster", &self.address]].concat(), query)
    }
}
