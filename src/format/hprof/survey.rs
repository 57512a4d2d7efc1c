//! The first pass over a dump's heap data: it checks each record, cuts chunks and counts by class.
//!
//! The data is shared out in runs of segments. A huge segment is split where records seem to
//! start; such a guess stands only if the run before it ends exactly there.

use std::ops::Range;

use rayon::prelude::*;

use super::objects;
use super::outline::{HEADER_SIZE, Stretch};
use super::parts::Parts;
use super::records::{self, ClassRecord, Fault, Record, RootRecord};
use super::tally::{Place, Tallies};
use crate::error::{Result, SnapshotError};
use crate::format::cursor::Cursor;
use crate::format::foreign::is_text;
use crate::heap::{Address, AddressSpace, Chunk, Extent};
use crate::monitor::{Monitor, Phase};

const CHUNK_BYTES: usize = 256 << 10;
const MIN_RUN_BYTES: usize = 1 << 20;
const MAX_RUNS: usize = 64;
/// How far to look for a record's start, and how many objects in a row make one likely.
const GUESS_WINDOW: usize = 64 << 10;
const GUESS_RECORDS: usize = 16;

#[derive(Default)]
pub(super) struct Survey {
    pub tallies: Tallies,
    pub classes: Vec<ClassRecord>,
    pub roots: Vec<RootRecord>,
    /// Where each named heap starts, with the id of its name.
    pub region_marks: Vec<(usize, u64)>,
    pub chunks: Vec<Chunk>,
    pub addresses: AddressSpace,
    /// The last object, while other records part it from the next.
    awaiting_gap: Option<Seen>,
    /// Where the last record read ended.
    end: usize,
}

struct Seen {
    place: Place,
    length: u32,
    address: u64,
}

/// The records of a stretch that start within `starts`.
#[derive(Clone)]
struct Piece<'a> {
    stretch: &'a Stretch,
    starts: Range<usize>,
}

pub(super) fn survey(parts: &Parts, stretches: &[Stretch], id_size: usize, monitor: &Monitor) -> Result<Survey> {
    match id_size {
        4 => survey_with::<4>(parts, stretches, monitor),
        _ => survey_with::<8>(parts, stretches, monitor),
    }
}

fn survey_with<const ID: usize>(parts: &Parts, stretches: &[Stretch], monitor: &Monitor) -> Result<Survey> {
    let total: usize = stretches.iter().map(|stretch| stretch.range.len()).sum();
    let phase = monitor.phase("Scanning", total as u64);
    let runs = share_out::<ID>(parts, stretches, (total / MAX_RUNS).max(MIN_RUN_BYTES));
    let results: Vec<_> = runs.par_iter().with_max_len(1).map(|run| Survey::of::<ID>(parts, run, &phase)).collect();
    let mut whole = Survey::default();
    for (mut run, mut result) in runs.into_iter().zip(results) {
        let first = &mut run[0];
        if first.starts.start != first.stretch.range.start && first.starts.start != whole.end {
            first.starts.start = whole.end;
            result = Survey::of::<ID>(parts, &run, &phase);
        }
        whole.merge(result?)?;
    }
    Ok(whole)
}

fn share_out<'a, const ID: usize>(parts: &Parts, stretches: &'a [Stretch], run_bytes: usize) -> Vec<Vec<Piece<'a>>> {
    let (mut runs, mut run, mut bytes) = (Vec::new(), Vec::new(), 0);
    for stretch in stretches {
        let Range { mut start, end } = stretch.range;
        for near in (start..end.saturating_sub(run_bytes)).step_by(run_bytes).skip(1) {
            if let Some(split) = guess_record_start::<ID>(parts.get(&(near..end))).map(|ahead| near + ahead) {
                run.push(Piece { stretch, starts: start..split });
                runs.push(std::mem::take(&mut run));
                (start, bytes) = (split, 0);
            }
        }
        run.push(Piece { stretch, starts: start..end });
        bytes += end - start;
        if bytes >= run_bytes {
            runs.push(std::mem::take(&mut run));
            bytes = 0;
        }
    }
    runs.extend((!run.is_empty()).then_some(run));
    runs
}

fn guess_record_start<const ID: usize>(bytes: &[u8]) -> Option<usize> {
    (0..GUESS_WINDOW.min(bytes.len())).find(|&start| {
        let mut cursor = Cursor::new(&bytes[start..]);
        (0..GUESS_RECORDS).all(|_| objects::object::<ID>(&mut cursor).and_then(|object| object.class.key()).is_some())
    })
}

impl Survey {
    fn of<const ID: usize>(parts: &Parts, run: &[Piece], phase: &Phase) -> Result<Self> {
        let mut survey = Self::default();
        for Piece { stretch, starts } in run {
            survey.end = starts.start;
            while survey.end < starts.end {
                let start = survey.end;
                let room = survey.open_chunk(start);
                let rest = parts.get(&(start..stretch.range.end));
                let (length, fault) = survey.read_records::<ID>(rest, start, room.min(starts.end - start))?;
                survey.end = start + length;
                if let Some(chunk) = survey.chunks.last_mut() {
                    chunk.span.end = survey.end as u64;
                }
                match fault {
                    None => phase.advance(length as u64)?,
                    Some(fault) if stretch.is_cut && is_cut_off(&fault, &rest[length..]) => {
                        survey.end = stretch.range.end
                    }
                    Some(fault) => return Err(SnapshotError::damaged(fault.to_string(), survey.end)),
                }
            }
        }
        Ok(survey)
    }

    /// Returns how many more bytes the current chunk should take. Small segments share a chunk.
    fn open_chunk(&mut self, at: usize) -> usize {
        let at = at as u64;
        let adjoining = self.chunks.last().filter(|chunk| chunk.span.end + HEADER_SIZE as u64 == at);
        let room = adjoining.map_or(0, |chunk| CHUNK_BYTES.saturating_sub((at - chunk.span.start) as usize));
        if room > 0 {
            return room;
        }
        self.chunks.push(Chunk::new(at..at));
        CHUNK_BYTES
    }

    /// Reads the records that start in the first `limit` bytes, up to any fault, and returns their length.
    fn read_records<const ID: usize>(
        &mut self,
        bytes: &[u8],
        base: usize,
        limit: usize,
    ) -> Result<(usize, Option<Fault>)> {
        let mut cursor = Cursor::new(bytes);
        loop {
            cursor = self.count_objects::<ID>(cursor, bytes.len().saturating_sub(limit));
            let at = bytes.len() - cursor.rest().len();
            if at >= limit {
                return Ok((at, None));
            }
            if let Some(key) = objects::object::<ID>(&mut { cursor }).and_then(|object| object.class.key()) {
                self.tallies.find_or_add(key, base + at)?;
                continue;
            }
            match self.read_other(cursor, base + at, ID) {
                Ok(rest) => cursor = rest,
                Err(fault) => return Ok((at, Some(fault))),
            }
        }
    }

    /// Goes on for as long as there are objects of known classes, and more than `beyond` bytes.
    #[inline(never)]
    fn count_objects<'a, const ID: usize>(&mut self, mut cursor: Cursor<'a>, beyond: usize) -> Cursor<'a> {
        let (chunk, tallies) = (self.chunks.len() as u32 - 1, &mut self.tallies);
        let (first, mut count) = (objects::next_address::<ID>(cursor), 0);
        if let Some(next) = first
            && let Some(Seen { place, length, address }) = self.awaiting_gap.take()
        {
            tallies.note_gap(place, length, next.wrapping_sub(address));
        }
        while cursor.rest().len() > beyond {
            cursor.fetch_ahead();
            let mut after = cursor;
            let Some(object) = objects::object::<ID>(&mut after) else { break };
            let Some(place) = tallies.find(object.class) else { break };
            let (length, address) = (object.length, object.address.get());
            let gap = objects::next_address::<ID>(after).map(|next| next.wrapping_sub(address));
            tallies.count(place, length, chunk, gap);
            if gap.is_none() {
                self.awaiting_gap = Some(Seen { place, length, address });
            }
            self.addresses.note(object.address);
            (cursor, count) = (after, count + 1);
        }
        if let Some(first) = first.and_then(Address::new) {
            self.chunks[chunk as usize].extent.get_or_insert(Extent { first, count: 0 }).count += count;
        }
        cursor
    }

    fn read_other<'a>(&mut self, mut cursor: Cursor<'a>, offset: usize, id_size: usize) -> Result<Cursor<'a>, Fault> {
        match records::other(&mut cursor, offset, id_size)? {
            Record::Class(class) => self.classes.push(class),
            Record::Root(root) => self.roots.push(root),
            Record::Region(name) => self.region_marks.push((offset, name)),
            Record::Remark => {}
        }
        Ok(cursor)
    }

    fn merge(&mut self, later: Self) -> Result<()> {
        self.tallies.merge(later.tallies, self.chunks.len() as u32)?;
        self.classes.extend(later.classes);
        self.roots.extend(later.roots);
        self.region_marks.extend(later.region_marks);
        self.chunks.extend(later.chunks);
        self.addresses.merge(later.addresses);
        self.end = later.end;
        Ok(())
    }
}

fn is_cut_off(fault: &Fault, rest: &[u8]) -> bool {
    matches!(fault, Fault::Short) || rest.iter().all(|&byte| byte == 0) || is_text(rest)
}
