//! A progress bar on standard error, for work that lasts.

use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};
use parking_lot::Mutex;

use crate::monitor::{Latest, ProgressView};

/// Quicker work shows nothing, rather than a flicker.
const QUIET_TIME: Duration = Duration::from_millis(300);
/// Phases that follow each other within this time count as one piece of work.
const PAUSE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub(super) struct TerminalProgress(Mutex<State>);

#[derive(Default)]
struct State {
    latest: Latest,
    bar: Option<ProgressBar>,
    busy_since: Option<Instant>,
    idle_since: Option<Instant>,
}

impl ProgressView for TerminalProgress {
    fn begin(&self, phase: &str, total: u64) {
        let template =
            if total == 0 { "{msg} {spinner} {elapsed}" } else { "{msg:29} {wide_bar} {percent:>3}% {prefix:>11}" };
        let style = ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
        let mut state = self.0.lock();
        state.latest.begin(phase, total);
        state.bar = Some(
            ProgressBar::with_draw_target(Some(total), ProgressDrawTarget::hidden())
                .with_style(style)
                .with_message(phase.to_owned()),
        );
        if state.idle_since.is_none_or(|since| since.elapsed() > PAUSE) {
            state.busy_since = Some(Instant::now());
        }
    }

    fn advance(&self, steps: u64) {
        let state = self.0.lock();
        let Some(bar) = &state.bar else { return };
        if bar.is_hidden() && state.busy_since.is_some_and(|since| since.elapsed() > QUIET_TIME) {
            bar.set_draw_target(ProgressDrawTarget::stderr());
        }
        state.latest.advance(steps);
        let left = state.latest.get().and_then(|standing| standing.time_left()).unwrap_or_default();
        if left != bar.prefix() {
            bar.set_prefix(left);
        }
        bar.inc(steps);
    }

    fn rename(&self, phase: &str) {
        self.0.lock().bar.iter().for_each(|bar| bar.set_message(phase.to_owned()));
    }

    fn end(&self) {
        let mut state = self.0.lock();
        state.idle_since = Some(Instant::now());
        if let Some(bar) = state.bar.take() {
            bar.finish_and_clear();
        }
    }
}
