//! Dumps that are cut or overwritten at many offsets.

use std::io::Write;

use fastrand::Rng;

use super::{PACKED_REAL_DUMP, real_dump, run_capped};
use crate::openj9::samples::{TEXT, sample};
use crate::support::builder::{END, HeapBuilder, record};
use crate::support::{Outcome, Sandbox};

const COUNT: &str = "select count(*) from objects";
/// Its first cell is the count of objects.
const DEEP_READ: &str = "select count(*), max(retained_size), count(to_string(address)), sum(size(address)), \
                         (select count(name) from threads) t, (select count(*) from stack_frames) f from objects";

fn ask(dump: &[u8], query: &str) -> Outcome {
    let sandbox = Sandbox::new();
    run_capped(&sandbox, &[sandbox.write("dump", dump), "--no-cache", "-c", query])
}

/// Whether there is an answer without a warning. Anything but an answer or a refusal fails the test.
#[track_caller]
fn is_silent(outcome: &Outcome, case: &str) -> bool {
    match outcome.code {
        Some(0) => !outcome.stderr.contains("warning: "),
        Some(3) if outcome.stderr.contains("error: dump: ") => false,
        _ => panic!("{case}: {outcome:?}"),
    }
}

/// Half of a real dump is names, so the later half gets most of the offsets.
fn some_offset(random: &mut Rng, dump: &[u8]) -> usize {
    random.usize(..dump.len()).max(random.usize(..dump.len()))
}

fn cut_at_many_offsets(dump: &[u8], rounds: u64) {
    for seed in 0..rounds {
        let length = some_offset(&mut Rng::with_seed(seed), dump);
        let outcome = ask(&dump[..length], if seed % 4 == 0 { DEEP_READ } else { COUNT });
        assert!(!is_silent(&outcome, &format!("cut at {length}")), "a cut at {length} went unnoticed");
    }
}

/// HPROF has no checksum, so a changed value cannot be noticed. A lost object must be.
fn overwrite_at_many_offsets(dump: &[u8], rounds: u64) {
    let whole = ask(dump, COUNT).assert_quiet().rows().remove(0);
    for seed in 0..rounds {
        let (mut random, mut changed) = (Rng::with_seed(seed), dump.to_vec());
        let start = some_offset(&mut random, dump);
        let place = &mut changed[start..dump.len().min(start + (1 << random.u32(..8)))];
        match seed % 3 {
            0 => place.fill(0),
            1 => place.fill(0xff),
            _ => random.fill(place),
        }
        let outcome = ask(&changed, if seed % 4 == 0 { DEEP_READ } else { COUNT });
        if is_silent(&outcome, &format!("seed {seed}")) {
            assert_eq!(outcome.cells()[0][0], whole, "seed {seed}");
        }
    }
}

#[test]
fn a_real_dump_that_is_cut() {
    cut_at_many_offsets(&real_dump(), 40);
}

#[test]
fn a_real_dump_that_is_overwritten() {
    overwrite_at_many_offsets(&real_dump(), 60);
}

#[test]
fn a_real_dump_in_a_damaged_container() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&real_dump()).unwrap();
    for packed in [PACKED_REAL_DUMP, &gzip.finish().unwrap()] {
        cut_at_many_offsets(packed, 8);
        overwrite_at_many_offsets(packed, 8);
    }
}

#[cfg(feature = "jvm-tests")]
#[test]
fn dumps_of_the_oldest_and_the_newest_jdk() {
    use crate::support::jvm::{Jdk, Jvm};

    for jdk in [Jdk(8), Jdk(25)] {
        let sandbox = Sandbox::new();
        Jvm::start(jdk, &mut jdk.java(&sandbox, &[], "Zoo")).dump(&sandbox.path("dump"));
        cut_at_many_offsets(&sandbox.read("dump"), 12);
        overwrite_at_many_offsets(&sandbox.read("dump"), 12);
    }
}

#[test]
fn an_openj9_dump_that_is_cut_at_any_offset() {
    // The last newline says nothing.
    for dump in [&sample(5, 4)[..], &sample(6, 8), TEXT.trim_end().trim_end_matches(')').as_bytes()] {
        let sandbox = Sandbox::new();
        (0..dump.len()).for_each(|length| _ = sandbox.write(&format!("cuts/{length}"), &dump[..length]));
        let query = "select count(*) > 100, bool_and(truncated) from snapshot_info";
        let outcome = run_capped(&sandbox, &["cuts", "--skip-unreadable", "--no-cache", "-c", query]);
        assert_eq!(outcome.assert_warns("cut off").rows(), ["true|true"]);
    }
}

#[test]
fn a_segment_whose_kind_is_overwritten_is_missed_aloud() {
    let mut heap = HeapBuilder::new();
    (0..10).for_each(|_| _ = heap.bytes(b"content"));
    let mut segments = heap.segments(4);
    segments[1][0] ^= 0x40;
    let dump = [heap.head(), segments.concat(), record(END, &[])].concat();
    assert_eq!(ask(&dump, "select count(*) from byte_arrays").assert_warns("of no known kind").rows(), ["6"]);
}
