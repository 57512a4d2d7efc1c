//! Tells a client how far a call has come.

use std::convert::Infallible;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::Notify;

use crate::monitor::{Latest, ProgressView};

/// A client may give up on a call that is silent for long.
const INTERVAL: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(super) struct Progress {
    latest: Latest,
    has_begun: Notify,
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
        let Some(standing) = self.latest.get() else { return "Working".into() };
        let share = standing.percent().map(|percent| format!(": {percent}%")).unwrap_or_default();
        let left = standing.time_left().map(|left| format!(", {left}")).unwrap_or_default();
        format!("{}{share}{left}", standing.name)
    }
}

impl ProgressView for Progress {
    fn begin(&self, phase: &str, total: u64) {
        self.latest.begin(phase, total);
        self.has_begun.notify_one();
    }

    fn advance(&self, steps: u64) {
        self.latest.advance(steps);
    }

    fn rename(&self, phase: &str) {
        self.latest.rename(phase);
    }

    fn end(&self) {
        self.latest.end();
    }
}
