//! The secret that the members of a cluster share: one key with its certificate, in one file.
//!
//! Every connection is mutual TLS, in which each side shows that certificate and trusts no other.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, path};

use ballista_core::utils::{GrpcServerConfig, create_grpc_server};
use tempfile::NamedTempFile;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity, Server, ServerTlsConfig};

use crate::files;
use crate::sys::create_private_directory;

/// The certificate stands for the cluster and not for a host, so it works under any address.
const NAME: &str = "cluster.oopsql.invalid";
const HANDSHAKE: Duration = Duration::from_secs(10);
const MAX_BYTES: u64 = 64 << 10;

#[derive(Clone)]
pub(crate) struct Secret {
    path: PathBuf,
    pem: Arc<[u8]>,
}

impl Secret {
    /// Of servers that start together, the first makes it, and all read that one.
    pub fn read_or_make(path: &Path) -> io::Result<Self> {
        if !path.try_exists()? {
            let path = path::absolute(path)?;
            let directory = path.parent().unwrap_or(&path);
            create_private_directory(directory)?;
            let made = rcgen::generate_simple_self_signed([NAME.into()]).map_err(io::Error::other)?;
            let mut file = NamedTempFile::new_in(directory)?;
            write!(file, "{}{}", made.signing_key.serialize_pem(), made.cert.pem())?;
            file.as_file().sync_data()?;
            match file.persist_noclobber(&path) {
                Err(failure) if failure.error.kind() != ErrorKind::AlreadyExists => return Err(failure.error),
                _ => {}
            }
        }
        Self::read(path)
    }

    pub fn read(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        super::require_private(&file.metadata()?)?;
        let mut pem = Vec::new();
        file.take(MAX_BYTES).read_to_end(&mut pem)?;
        files::protect(path);
        let secret = Self { path: path.into(), pem: pem.into() };
        // The library's own message could quote the file.
        secret.server().map_err(|_| {
            io::Error::other("it does not hold a key and its certificate: name a new file, and a server makes them")
        })?;
        Ok(secret)
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    /// A server that answers only callers who have the secret.
    pub(super) fn server(&self) -> Result<Server, tonic::transport::Error> {
        let tls = ServerTlsConfig::new().identity(self.identity()).client_ca_root(self.certificate());
        create_grpc_server(&GrpcServerConfig::default()).tls_config(tls.timeout(HANDSHAKE))
    }

    /// Has an `https` endpoint talk only to a server that has the secret.
    pub(super) fn guard(&self, endpoint: Endpoint) -> Result<Endpoint, tonic::transport::Error> {
        let tls = ClientTlsConfig::new().identity(self.identity()).ca_certificate(self.certificate());
        endpoint.tls_config(tls.domain_name(NAME).timeout(HANDSHAKE))
    }

    fn identity(&self) -> Identity {
        Identity::from_pem(&self.pem, &self.pem)
    }

    fn certificate(&self) -> Certificate {
        Certificate::from_pem(&self.pem)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Secret").field(&self.path).finish()
    }
}

/// Whether a connection failed because the other side has another secret, or none.
pub(super) fn is_mismatch(error: &(dyn std::error::Error + 'static)) -> bool {
    let mut causes = std::iter::successors(Some(error), |cause| cause.source());
    causes.any(|cause| cause.downcast_ref::<io::Error>().is_some_and(|cause| cause.kind() == ErrorKind::InvalidData))
}
