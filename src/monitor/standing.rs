//! How far a phase has come, and how long it will still take.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::ProgressView;

/// An estimate from less time than this, or from less than one step in so many, would be noise.
const LEAST_TIME: Duration = Duration::from_millis(300);
const LEAST_SHARE: u64 = 50;

#[derive(Clone)]
pub(crate) struct Standing {
    pub name: String,
    pub done: u64,
    /// It is 0 if the steps are not known.
    pub total: u64,
    began: Instant,
}

impl Standing {
    pub fn percent(&self) -> Option<u64> {
        self.done.saturating_mul(100).checked_div(self.total)
    }

    /// As in `12 s left`.
    pub fn time_left(&self) -> Option<String> {
        self.time_left_after(self.began.elapsed())
    }

    fn time_left_after(&self, elapsed: Duration) -> Option<String> {
        (elapsed >= LEAST_TIME && self.done > self.total / LEAST_SHARE).then(|| {
            match (elapsed.as_secs_f64() * (self.total - self.done) as f64 / self.done as f64).ceil() as u64 {
                seconds @ ..100 => format!("{} s left", seconds.max(1)),
                seconds => format!("{} min left", (seconds + 30) / 60),
            }
        })
    }
}

/// A view that keeps the phase under way, for whoever asks.
#[derive(Default)]
pub(crate) struct Latest(Mutex<Option<Standing>>);

impl Latest {
    pub fn get(&self) -> Option<Standing> {
        self.0.lock().clone()
    }
}

impl ProgressView for Latest {
    fn begin(&self, phase: &str, total: u64) {
        *self.0.lock() = Some(Standing { name: phase.into(), done: 0, total, began: Instant::now() });
    }

    fn advance(&self, steps: u64) {
        if let Some(standing) = &mut *self.0.lock() {
            // Hot loops report their steps in whole strides.
            standing.done = standing.done.saturating_add(steps).min(standing.total);
        }
    }

    fn rename(&self, phase: &str) {
        self.0.lock().iter_mut().for_each(|standing| standing.name = phase.into());
    }

    fn end(&self) {
        *self.0.lock() = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_from_the_pace_so_far() {
        let left = |done, total, milliseconds| {
            let standing = Standing { name: String::new(), done, total, began: Instant::now() };
            standing.time_left_after(Duration::from_millis(milliseconds))
        };
        assert_eq!(left(250, 1000, 4000).unwrap(), "12 s left");
        assert_eq!(left(100, 1000, 20_000).unwrap(), "3 min left");
        assert_eq!([left(250, 1000, 100), left(10, 1000, 4000), left(0, 0, 4000)], [None, None, None]);
    }
}
