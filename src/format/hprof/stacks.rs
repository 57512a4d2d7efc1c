//! Resolves roots, threads and stack frames, which refer to each other by serial numbers.

use foldhash::HashMap;

use super::allowance::Allowance;
use super::outline::Outline;
use super::records::RootRecord;
use crate::format::cursor::Cursor;
use crate::heap::{Address, Frame, FrameId, Root, RootKind, Thread};

#[derive(Default)]
pub(super) struct Stacks {
    pub roots: Vec<Root>,
    pub threads: Vec<Thread>,
    pub frames: Vec<Frame>,
}

pub(super) fn resolve(outline: &Outline, allowance: &Allowance, records: &[RootRecord]) -> Stacks {
    let mut stacks = Stacks::default();
    let mut threads: HashMap<u32, Address> = HashMap::default();
    let mut frame_ids = HashMap::default();
    // A trace serves one thread only, so a forged dump cannot multiply a large one.
    let mut traces = outline.traces.clone();
    for record in records.iter().filter(|record| record.kind == RootKind::ThreadObject) {
        let Some((serial, address)) = record.thread_serial.zip(record.address) else { continue };
        if threads.insert(serial, address) == Some(address) {
            continue;
        }
        let mut trace = Cursor::new(record.detail.and_then(|serial| traces.remove(&serial)).unwrap_or(&[]));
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
        stacks.threads.push(Thread { object: Some(address), frames: frames.collect(), facts: None });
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
