//! Inflates gzip, in parallel if it has many small members, as the JVM's own has.
//!
//! Nothing says where a member ends, so each place that looks like a start is tried. A result
//! counts only if the member before it ended there.

use std::io::Read;

use flate2::bufread::GzDecoder;
use memchr::memmem;
use rayon::prelude::*;

use super::sink::{Ending, Sink};
use crate::error::Result;

const MEMBER_START: &[u8] = &[0x1f, 0x8b, 8];
/// A larger member is streamed.
const MAX_BUFFERED: u64 = 4 << 20;
const MEMBERS_PER_THREAD: usize = 8;

pub(super) fn inflate(packed: &[u8], sink: &mut Sink) -> Result<Ending> {
    let mut at = 0;
    loop {
        let end = inflate_small_members(packed, at, sink)?;
        if end > at {
            at = end;
        } else {
            let mut decoder = GzDecoder::new(&packed[at..]);
            let position = |decoder: &GzDecoder<&[u8]>| packed.len() - decoder.get_ref().len();
            if sink.drain(&mut decoder, position)? == Ending::Cut {
                return Ok(Ending::Cut);
            }
            at = position(&decoder);
        }
        // Like gzip itself, take whatever else follows for padding.
        if !packed[at..].starts_with(MEMBER_START) {
            return Ok(Ending::Whole);
        }
    }
}

/// Inflates a run of members from `start`, and returns where the last one ended.
fn inflate_small_members(packed: &[u8], start: usize, sink: &mut Sink) -> Result<usize> {
    let count = rayon::current_num_threads() * MEMBERS_PER_THREAD;
    let window = &packed[start..packed.len().min(start + count * MAX_BUFFERED as usize)];
    let candidates: Vec<usize> = memmem::find_iter(window, MEMBER_START).take(count).map(|at| start + at).collect();
    let members: Vec<_> = candidates.into_par_iter().filter_map(|at| inflate_member(packed, at)).collect();
    let (mut end, mut blocks) = (start, Vec::new());
    for member in &members {
        if member.start == end {
            blocks.push(&member.content[..]);
            end = member.end;
        }
    }
    sink.append(&blocks, end)?;
    Ok(end)
}

struct Member {
    start: usize,
    end: usize,
    content: Vec<u8>,
}

fn inflate_member(packed: &[u8], start: usize) -> Option<Member> {
    let mut decoder = GzDecoder::new(&packed[start..]);
    let mut content = Vec::with_capacity(MAX_BUFFERED as usize / 2);
    let length = decoder.by_ref().take(MAX_BUFFERED).read_to_end(&mut content).ok()?;
    (length < MAX_BUFFERED as usize).then(|| Member { start, end: packed.len() - decoder.get_ref().len(), content })
}
