//! Starts the cluster's servers, and connects a session to them.

use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use futures::TryFutureExt;

use super::{ExecutorArguments, SchedulerArguments, SecretArguments};
use crate::cli::arguments::QueryArguments;
use crate::cli::configuration;
use crate::cli::failure::{Failure, say};
use crate::cli::open::Environment;
use crate::cli::options::OpenArguments;
use crate::cli::source::is_stream;
use crate::cluster::{self, ExecutorOptions, PATIENCE, RETRY, Root, SchedulerOptions, Secret};
use crate::engine::Session;
use crate::sql::MAX_SNAPSHOTS_AT_ONCE;

impl SecretArguments {
    fn path(&self) -> Result<PathBuf, Failure> {
        let path = self.secret_file.clone().or_else(|| configuration("cluster.pem"));
        path.ok_or_else(|| {
            Failure::Usage("there is no home directory for the secret: name it with --secret-file".into())
        })
    }

    fn for_server(&self) -> Result<Secret, Failure> {
        let path = self.path()?;
        Secret::read_or_make(&path).map_err(|error| unusable(&path, &error))
    }

    fn for_client(&self) -> Result<Secret, Failure> {
        let (path, start) = (self.path()?, Instant::now());
        // A server that was started a moment ago may be about to make it.
        while !path.exists() {
            if start.elapsed() >= PATIENCE {
                let advice = "there is no such file: copy the scheduler's there, or name it with --secret-file";
                return Err(unusable(&path, &io::Error::other(advice)));
            }
            std::thread::sleep(RETRY);
        }
        Secret::read(&path).map_err(|error| unusable(&path, &error))
    }
}

fn unusable(secret: &Path, cause: &io::Error) -> Failure {
    Failure::Usage(format!("cannot use {} as the cluster's secret: {cause}", secret.display()))
}

pub(in crate::cli) fn connect(
    scheduler: &str,
    arguments: &QueryArguments,
    environment: &Environment,
) -> Result<Session, Failure> {
    let (scheduler, source) = (scheduler.parse().map_err(Failure::Usage)?, &arguments.source);
    let fleet = arguments.fleet.resolve(source)?;
    if fleet.files.is_empty() || fleet.files.iter().any(|(_, path)| is_stream(path)) {
        return Err(Failure::Usage("a cluster reads files that its executors see, not a stream or a process".into()));
    }
    if !environment.reading.read.mappings.is_empty() {
        return Err(Failure::Usage("a cluster cannot use --mapping: export each snapshot with it first".into()));
    }
    let secret = arguments.secret.for_client()?;
    let order = cluster::Fleet {
        files: fleet.files.clone(),
        options: fleet.options,
        read: environment.reading.read.clone(),
        only_live: environment.reading.only_live,
        retention: environment.reading.retention,
        jvm: source.jvm(),
        collections: environment.collections.texts()?,
        knowledge: environment.knowledge.texts()?,
        application: environment.knowledge.application(),
    };
    let snapshots = environment.open_all(source, fleet)?;
    let session = environment.session_on(snapshots, arguments.output.raw)?;
    environment.block_on(cluster::connect(session.sql(), scheduler, secret, order).map_err(Failure::System))?;
    Ok(session)
}

pub(in crate::cli) fn scheduler(arguments: &SchedulerArguments, environment: &Environment) -> Result<(), Failure> {
    let bind = arguments.listening.bind;
    let options = SchedulerOptions {
        address: (bind, arguments.port).into(),
        secret: arguments.listening.secret.for_server()?,
        advertised_host: arguments.advertise.clone().unwrap_or_else(|| cluster::host_text(bind)),
        executor_timeout: Duration::from_secs(arguments.executor_timeout.into()),
    };
    let announce = |address| say("scheduler", &format!("listening on {address}"));
    environment.block_on(options.serve(announce).map_err(Failure::System))
}

/// Sets up its own environment, since only threads that start after the confinement are held to it.
pub(in crate::cli) fn executor(arguments: &ExecutorArguments, open: &OpenArguments) -> Result<(), Failure> {
    let scheduler = arguments.scheduler.parse().map_err(Failure::Usage)?;
    let secret = arguments.listening.secret.for_server()?;
    let root = Root::new(&arguments.root)
        .map_err(|error| Failure::Usage(format!("cannot use {} as the root: {error}", arguments.root.display())))?;
    tempfile::env::override_temp_dir(&root.work()).ok();
    if let Err(error) = root.confine() {
        say("warning", &format!("only the paths that queries name are held to the root: {error}"));
    }
    let environment = Environment::new(open, Some(root.cache()))?;
    let default_slots = NonZeroUsize::new(environment.engine.workers().threads().min(MAX_SNAPSHOTS_AT_ONCE));
    let options = ExecutorOptions {
        scheduler,
        secret,
        root,
        bind: arguments.listening.bind,
        slots: arguments.slots.or(default_slots).unwrap_or(NonZeroUsize::MIN),
        cache: environment.engine.cache().clone(),
        query_memory: environment.engine.query_memory().map(|limit| limit.bytes as u64),
    };
    let announce = || say("executor", &format!("working for {}", arguments.scheduler));
    environment.block_on(options.serve(announce).map_err(Failure::System))
}
