//! Only who has the secret gets in, and talks only to servers that have it.

use std::fs::{self, Permissions};
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;

use arrow_flight::FlightDescriptor;
use arrow_flight::flight_service_client::FlightServiceClient;
use tonic::Code;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

use super::servers::Server;
use super::{Cluster, cluster_with_dumps};

const SECRET: &str = "home/.config/oopsql/cluster.pem";
const COUNT: &str = "select count(*) from app.Item";

/// Whether the server's gRPC layer answers. It implements the method on no port, and says so to whom it lets in.
fn answers(address: SocketAddr, tls: Option<ClientTlsConfig>) -> bool {
    let endpoint = match tls {
        Some(tls) => Endpoint::from_shared(format!("https://{address}")).unwrap().tls_config(tls).unwrap(),
        None => Endpoint::from_shared(format!("http://{address}")).unwrap(),
    };
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let answer = FlightServiceClient::new(endpoint.connect_lazy()).get_schema(FlightDescriptor::default()).await;
        answer.unwrap_err().code() == Code::Unimplemented
    })
}

/// A second scheduler of the same user, with the secret `other.pem`.
fn other_scheduler(cluster: &Cluster) -> (Server, String) {
    let arguments = ["scheduler", "--port", "0", "--secret-file", "other.pem"];
    Server::start(&cluster.sandbox, &arguments, "scheduler: listening on ")
}

#[test]
fn every_port_demands_the_secret() {
    let cluster = cluster_with_dumps();
    assert_eq!(cluster.query(&["root"], COUNT).rows(), ["280"]);
    drop(other_scheduler(&cluster));
    let (secret, other) = (cluster.sandbox.read(SECRET), cluster.sandbox.read("other.pem"));
    // Each caller trusts the server, so that it is the server that refuses.
    let trusting =
        ClientTlsConfig::new().domain_name("cluster.oopsql.invalid").ca_certificate(Certificate::from_pem(&secret));
    let showing = |pem| Some(trusting.clone().identity(Identity::from_pem(pem, pem)));

    let addresses: Vec<_> = cluster.executors.iter().chain([&cluster.scheduler]).flat_map(Server::addresses).collect();
    assert_eq!(addresses.len(), 3);
    for address in addresses {
        assert!(!answers(address, None), "{address} answers without TLS");
        assert!(!answers(address, Some(trusting.clone())), "{address} answers without a secret");
        assert!(!answers(address, showing(&other)), "{address} answers to another secret");
        assert!(answers(address, showing(&secret)), "{address} refuses the secret");
    }
}

#[test]
fn nobody_talks_to_a_scheduler_with_another_secret() {
    let cluster = cluster_with_dumps();
    let (sandbox, (_impostor, address)) = (&cluster.sandbox, other_scheduler(&cluster));
    let refusal = "does not have the secret in";
    sandbox.query(&["root", "--cluster", &address], COUNT).assert_fails(1, refusal);
    sandbox.run(&["executor", "--scheduler", &address, "--root", "root"]).assert_fails(1, refusal);
    cluster.query(&["root", "--secret-file", "other.pem"], COUNT).assert_fails(1, refusal);

    let arguments = ["executor", "--scheduler", &address, "--root", "root", "--secret-file", "other.pem"];
    let _executor = Server::start(sandbox, &arguments, "executor: ");
    assert_eq!(sandbox.query(&["root", "--cluster", &address, "--secret-file", "other.pem"], COUNT).rows(), ["280"]);
}

#[test]
fn the_secret_is_its_owners_alone() {
    let cluster = Cluster::start(0);
    let sandbox = &cluster.sandbox;
    assert_eq!(sandbox.path(SECRET).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let start = |secret| sandbox.run(&["scheduler", "--port", "0", "--secret-file", secret]);
    fs::set_permissions(sandbox.path(SECRET), Permissions::from_mode(0o640)).unwrap();
    start(SECRET).assert_fails(2, "other users have access");

    for text in ["", "swordfish"] {
        fs::set_permissions(sandbox.path(sandbox.write("weak", text)), Permissions::from_mode(0o600)).unwrap();
        let outcome = start("weak");
        outcome.assert_fails(2, "does not hold a key");
        assert!(!outcome.stderr.contains("swordfish"));
        assert_eq!(sandbox.read("weak"), text.as_bytes());
    }
}
