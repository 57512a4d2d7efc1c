//! A path as one line of text.

use std::fmt::Write;

use super::long_paths::{END_STEPS, Ends};
use super::paths::Paths;
use super::steps::holder_class;
use super::{Graph, Step, Strength, Via};
use crate::error::Result;
use crate::heap::{Frame, ObjectIndex, Root, RootKind, Shape};

/// The text between the steps of a path.
pub(crate) const ARROW: &str = " -> ";
/// The most steps in a pattern whose repeats are folded.
pub(super) const MAX_PERIOD: usize = 8;
/// Fewer repeats are written out.
const MIN_REPEATS: usize = 4;
/// Of a longer path, only the ends are read.
const MAX_WHOLE: usize = 2 * END_STEPS + 2 * MAX_PERIOD;

/// A pattern of steps, and how often it comes in a row.
struct Run {
    start: usize,
    period: usize,
    repeats: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Detail {
    Full,
    /// The text has no addresses or indexes.
    Signature,
}

impl<'a> Graph<'a> {
    /// Returns `None` if no path leads to the object.
    pub fn path_text(&self, paths: &Paths, end: ObjectIndex) -> Result<Option<String>> {
        if std::iter::successors(Some(end), |&object| paths.parent(object)).nth(MAX_WHOLE).is_none() {
            return Ok(self.steps(paths, end)?.map(|steps| self.runs_text(&steps, &self.runs(&steps))));
        }
        let Some(Ends { steps, skipped, period }) = self.ends(paths, end)? else { return Ok(None) };
        let mut runs = self.runs(&steps);
        let spans_gap = |run: &&mut Run| (run.start + 1..run.start + run.period * run.repeats).contains(&END_STEPS);
        if let Some(run) = runs.iter_mut().find(spans_gap).filter(|run| Some(run.period) == period) {
            run.repeats += skipped / run.period;
            return Ok(Some(self.runs_text(&steps, &runs)));
        }
        let (first, last) = steps.split_at(END_STEPS);
        let [first, last] = [first, last].map(|steps| self.runs_text(steps, &self.runs(steps)));
        Ok(Some(format!("{first}{ARROW}({skipped} more steps){ARROW}{last}")))
    }

    /// Any steps, with their repeats folded.
    pub fn steps_text(&self, steps: &[Step<'a>]) -> String {
        self.runs_text(steps, &self.runs(steps))
    }

    fn runs_text(&self, steps: &[Step<'a>], runs: &[Run]) -> String {
        let mut text = String::new();
        for &Run { start, period, repeats } in runs {
            text += if text.is_empty() { "" } else { ARROW };
            text += if repeats > 1 { "(" } else { "" };
            for (nth, step) in steps[start..start + period].iter().enumerate() {
                text += if nth == 0 { "" } else { ARROW };
                self.write_step(&mut text, step, if repeats > 1 { Detail::Signature } else { Detail::Full });
            }
            if repeats > 1 {
                write!(text, ") x {repeats}").ok();
            }
        }
        text
    }

    fn runs(&self, steps: &[Step<'a>]) -> Vec<Run> {
        let (mut runs, mut start) = (Vec::new(), 0);
        while start < steps.len() {
            let (period, repeats) = self.repetition(&steps[start..]);
            runs.push(Run { start, period, repeats });
            start += period * repeats;
        }
        runs
    }

    /// The length of the pattern that the steps start with, and how often it comes.
    fn repetition(&self, steps: &[Step<'a>]) -> (usize, usize) {
        let repeats = |period: usize| {
            1 + steps.iter().zip(&steps[period..]).take_while(|(one, other)| self.alike(one, other)).count() / period
        };
        let periods = 1..=MAX_PERIOD.min(steps.len() / MIN_REPEATS);
        periods.map(|period| (period, repeats(period))).find(|&(_, repeats)| repeats >= MIN_REPEATS).unwrap_or((1, 1))
    }

    pub(super) fn alike(&self, one: &Step<'a>, other: &Step<'a>) -> bool {
        let key = |step: &Step<'a>| {
            let via = step.onward.map(|edge| (std::mem::discriminant(&edge.via), edge.via.name(self.heap())));
            (holder_class(step.object.class, step.object.shape), via, step.root)
        };
        key(one) == key(other)
    }

    pub(super) fn write_step(&self, text: &mut String, step: &Step<'a>, detail: Detail) {
        let (heap, via) = (self.heap(), step.onward.map(|edge| edge.via));
        if let Some(kind) = step.root {
            self.write_root(text, step, kind);
        }
        *text += if matches!(step.object.shape, Shape::Class(_)) { "class " } else { "" };
        let name = step.class_name(heap);
        match (via, step.field(heap)) {
            (Some(Via::Element(index)), _) if detail == Detail::Full => {
                write!(text, "{}[{index}]", name.strip_suffix("[]").unwrap_or(name)).ok();
            }
            (_, Some(field)) => text.extend([name, ".", &field]),
            _ => *text += name,
        }
        if detail == Detail::Full {
            write!(text, " @{}", step.object.address).ok();
        }
        if let Some(strength) = step.onward.map(|edge| edge.strength).filter(|&strength| strength != Strength::Strong) {
            text.extend([" (", strength.into(), ")"]);
        }
        if let Some(frame) = self.frame_text(step) {
            text.extend([" in ", &frame]);
        }
    }

    /// The method and line, if the step leads on through a local.
    pub fn frame_text(&self, step: &Step) -> Option<String> {
        let Via::Local(local) = step.onward?.via else { return None };
        let frame = self.frames_from(local)?.next()?;
        let (class, method) = (frame.class_name.as_deref().unwrap_or("?"), frame.method.as_deref().unwrap_or("?"));
        Some(format!("{class}.{method}{}", frame.line.map_or(String::new(), |line| format!(":{line}"))))
    }

    fn write_root(&self, text: &mut String, step: &Step, kind: RootKind) {
        text.extend(["[", kind.into()]);
        if self.heap().descends_from(step.object.class, "java.lang.Thread")
            && let Some(name) = self.lookup.thread_facts(&step.object).name
        {
            text.extend([" \"", &name, "\""]);
        }
        *text += "] ";
    }

    /// The frame that holds a local, then its callers.
    pub fn frames_from(&self, local: &Root) -> Option<impl Iterator<Item = &'a Frame> + use<'a>> {
        let heap = self.heap();
        let thread = heap.threads().get(self.rules().ok()?.thread_position(local.thread?)?)?;
        Some(heap.frames(thread).skip(local.frame_depth? as usize))
    }
}
