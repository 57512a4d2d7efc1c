//! Resolves roots, threads and stack frames, which refer to each other by serial numbers.

use foldhash::HashMap;

use super::allowance::Allowance;
use super::outline::Outline;
use super::records::RootRecord;
use crate::format::cursor::Cursor;
use crate::heap::{Address, Frame, FrameId, Root, RootKind, Thread};

/// The serial number of the trace that stands for none.
const EMPTY_TRACE: u32 = 1;

#[derive(Default)]
pub(super) struct Stacks {
    pub roots: Vec<Root>,
    pub threads: Vec<Thread>,
    pub frames: Vec<Frame>,
    /// All threads name the empty trace.
    pub are_detached: bool,
    /// If so, the traces that follow that one.
    pub loose: Vec<Vec<FrameId>>,
}

pub(super) fn resolve(outline: &Outline, allowance: &Allowance, records: &[RootRecord]) -> Stacks {
    let mut stacks = Stacks::default();
    let mut threads: HashMap<u32, Address> = HashMap::default();
    let mut frame_ids = HashMap::default();
    let mut read_trace = |trace: &[u8]| -> Vec<FrameId> {
        let mut trace = Cursor::new(trace);
        let frames = std::iter::from_fn(|| trace.word(outline.id_size)).map(|id| {
            // Each frame of each thread has its own id, but a million virtual threads repeat a few.
            let record = outline.frames.get(&id);
            let key = record.map(|frame| (frame.class_serial, frame.method, frame.signature, frame.line));
            *frame_ids.entry(key).or_insert_with(|| {
                stacks.frames.push(record.map_or_else(Frame::default, |frame| Frame {
                    class_name: allowance.name(|| outline.class_name_by_serial(frame.class_serial)),
                    method: allowance.name(|| outline.name(frame.method)),
                    signature: allowance.name(|| outline.name(frame.signature)),
                    file: allowance.name(|| outline.name(frame.file)),
                    line: u32::try_from(frame.line).ok().filter(|&line| line > 0),
                }));
                FrameId(stacks.frames.len() as u32 - 1)
            })
        });
        frames.collect()
    };
    // A trace serves one thread only, so a forged dump cannot multiply a large one.
    let mut traces = outline.traces.clone();
    let thread_records = || records.iter().filter(|record| record.kind == RootKind::ThreadObject);
    for record in thread_records() {
        let Some((serial, address)) = record.thread_serial.zip(record.address) else { continue };
        if threads.insert(serial, address) == Some(address) {
            continue;
        }
        let frames = read_trace(record.detail.and_then(|serial| traces.remove(&serial)).unwrap_or(&[]));
        stacks.threads.push(Thread { object: Some(address), frames, threw_oom: false, facts: None, monitor: None });
    }
    stacks.are_detached = stacks.threads.len() > 1
        && stacks.threads[0].frames.is_empty()
        && thread_records().all(|record| record.detail == Some(EMPTY_TRACE));
    if stacks.are_detached {
        stacks.loose = (EMPTY_TRACE + 1..).map_while(|serial| traces.remove(&serial)).map(read_trace).collect();
    }
    stacks.roots.extend(records.iter().filter_map(|record| {
        Some(Root {
            address: record.address?,
            kind: record.kind,
            thread: record.thread_serial.and_then(|serial| threads.get(&serial).copied()),
            frame_depth: record.detail.filter(|&depth| record.kind != RootKind::ThreadObject && depth != u32::MAX),
        })
    }));
    stacks
}
