//! Shows the phases of one build as a single phase, so that its share and its time left are those of the whole.

use std::sync::Arc;

use parking_lot::Mutex;

use super::{Monitor, ProgressView};

/// The steps of the whole for each unit of a stage's weight.
const STEPS: u64 = 100;

struct Stages {
    outer: Arc<dyn ProgressView>,
    /// The name of each phase, with its steps in the whole.
    plan: Vec<(&'static str, u64)>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The stages before this one are over.
    next: usize,
    /// The steps done in the current stage and all its steps, unless the phase is none of the plan.
    current: Option<(u64, u64)>,
    shown: u64,
}

impl Monitor {
    /// Runs `work` as one phase, which starts as `name`. `plan` has the work's own phases in order, each with its share of the time.
    /// It may skip some of them. Those that it repeats, and any others, move nothing.
    pub fn in_stages<T>(&self, name: &str, plan: &[(&'static str, u32)], work: impl FnOnce(Self) -> T) -> T {
        let plan = Vec::from_iter(plan.iter().map(|&(stage, weight)| (stage, STEPS * u64::from(weight))));
        let _phase = self.phase(name, plan.iter().map(|&(_, steps)| steps).sum());
        let view = self.view.clone().map(|outer| Arc::new(Stages { outer, plan, state: Mutex::default() }) as _);
        work(Self { view, ..self.clone() })
    }
}

impl ProgressView for Stages {
    fn begin(&self, phase: &str, total: u64) {
        let mut state = self.state.lock();
        let ahead = self.plan[state.next..].iter().position(|&(stage, _)| stage == phase);
        state.current = ahead.map(|_| (0, total.max(1)));
        if let Some(skipped) = ahead {
            state.next += skipped + 1;
            self.outer.rename(phase);
        }
    }

    fn advance(&self, steps: u64) {
        let State { next, current: Some((done, total)), shown } = &mut *self.state.lock() else { return };
        *done = done.saturating_add(steps).min(*total);
        let before: u64 = self.plan[..*next - 1].iter().map(|&(_, steps)| steps).sum();
        let reached = before + self.plan[*next - 1].1 * *done / *total;
        self.outer.advance(reached - std::mem::replace(shown, reached));
    }

    fn end(&self) {
        self.state.lock().current = None;
    }
}

#[cfg(test)]
mod tests {
    use super::super::Latest;
    use super::*;

    #[test]
    fn the_whole_moves_by_weights_and_never_back() {
        let latest = Arc::new(Latest::default());
        let percent = || latest.get().and_then(|standing| standing.percent());
        Monitor::showing(latest.clone()).in_stages("Whole", &[("A", 2), ("B", 3), ("C", 5)], |monitor| {
            let after = |phase: &str, done: u64| monitor.phase(phase, 10).advance(done).map(|()| percent()).unwrap();
            let shares = [after("A", 5), after("Other", 9), after("C", 2), after("A", 10), after("C", 99)];
            assert_eq!(shares, [10, 10, 60, 60, 60].map(Some));
            assert_eq!(latest.get().unwrap().name, "C");
        });
        assert!(latest.get().is_none());
    }
}
