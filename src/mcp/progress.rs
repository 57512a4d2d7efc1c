//! Tells a client how far a call has come.

use std::convert::Infallible;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::Notify;

use crate::monitor::ProgressView;

/// A client may give up on a call that is silent for long.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Progress {
    phase: Mutex<Option<Phase>>,
    has_begun: Notify,
}

struct Phase {
    name: String,
    done: u64,
    total: u64,
}

impl Progress {
    /// Nobody knows ahead how many phases a call takes, so the number counts the reports, and the text has the share.
    pub async fn report(&self, client: &RequestContext<RoleServer>) -> Infallible {
        let Some(token) = client.meta.get_progress_token() else { return std::future::pending().await };
        let mut count = 0.0;
        loop {
            tokio::time::timeout(INTERVAL, self.has_begun.notified()).await.ok();
            count += 1.0;
            let report = ProgressNotificationParam::new(token.clone(), count).with_message(self.message());
            // A client that has gone cancels the call.
            client.peer.notify_progress(report).await.ok();
        }
    }

    fn message(&self) -> String {
        match &*self.phase.lock() {
            None => "Working".into(),
            Some(Phase { name, total: 0, .. }) => name.clone(),
            Some(Phase { name, done, total }) => format!("{name}: {}%", done.min(total).saturating_mul(100) / total),
        }
    }
}

impl ProgressView for Progress {
    fn begin(&self, phase: &str, total: u64) {
        *self.phase.lock() = Some(Phase { name: phase.into(), done: 0, total });
        self.has_begun.notify_one();
    }

    fn advance(&self, steps: u64) {
        if let Some(phase) = &mut *self.phase.lock() {
            phase.done = phase.done.saturating_add(steps);
        }
    }

    fn end(&self) {
        *self.phase.lock() = None;
    }
}
