//! The target for the index: an input is a list of changes to a whole cache, and no answer may change.

use std::path::PathBuf;
use std::sync::LazyLock;

use tempfile::TempDir;

use crate::heap::Model;
use crate::index::Cache;
use crate::monitor::Monitor;
use crate::seeds::small_dumps;
use crate::tour::tour;

struct Indexed {
    directory: TempDir,
    answers: u64,
    files: Vec<(PathBuf, Vec<u8>)>,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Change {
    file: u8,
    kind: u8,
    offset: u16,
    bytes: [u8; 4],
}

static SAMPLES: LazyLock<Vec<Indexed>> =
    LazyLock::new(|| small_dumps().iter().map(|dump| Indexed::new(dump)).collect());

/// The first byte picks the dump.
pub fn index(input: &[u8]) {
    let Some((&choice, changes)) = input.split_first() else { return };
    let sample = &SAMPLES[usize::from(choice) % SAMPLES.len()];
    let mut files = sample.files.clone();
    for change in changes.chunks_exact(size_of::<Change>()) {
        apply(bytemuck::pod_read_unaligned(change), &mut files);
    }
    for (path, content) in &files {
        std::fs::write(path, content).unwrap();
        decode_past_the_hash(content);
    }
    assert_eq!(answers(&sample.directory), sample.answers);
}

fn answers(directory: &TempDir) -> u64 {
    tour(&directory.path().join("dump"), Cache::new(Some(directory.path().join("cache")), Monitor::default())).unwrap()
}

/// What opening would do with a record whose hash still fitted.
fn decode_past_the_hash(file: &[u8]) {
    const FIRST_SECTION: usize = 64;
    file.get(FIRST_SECTION..).map(postcard::from_bytes::<Model>);
}

fn apply(Change { file, kind, offset, bytes }: Change, files: &mut [(PathBuf, Vec<u8>)]) {
    let other = files[usize::from(bytes[0]) % files.len()].1.clone();
    let (_, content) = &mut files[usize::from(file) % files.len()];
    let at = usize::from(offset) % (content.len() + 1);
    match kind % 8 {
        0 => content.truncate(at),
        1 => *content = other,
        2 => drop(content.splice(at..at, bytes)),
        _ => content[at..].iter_mut().zip(bytes).for_each(|(byte, flipped)| *byte ^= flipped),
    }
}

impl Indexed {
    fn new(dump: &[u8]) -> Self {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join("dump"), dump).unwrap();
        let answers = answers(&directory);
        let paths = glob::glob(&format!("{}/cache/*/*", directory.path().display())).unwrap().flatten();
        let files = paths.map(|path| (path.clone(), std::fs::read(path).unwrap()));
        Self { files: files.filter(|(_, content)| !content.is_empty()).collect(), directory, answers }
    }
}
