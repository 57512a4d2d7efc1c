//! The targets whose input is a whole dump.

use crate::index::Cache;
use crate::tour::tour;

const DUMP: &str = "heapdump.20240101.120000.42.0002.phd";
const JAVACORE: &str = "javacore.20240101.120000.42.0003.txt";

fn tour_with_javacore(dump: &[u8], javacore: Option<&[u8]>) {
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join(DUMP), dump).unwrap();
    if let Some(javacore) = javacore {
        std::fs::write(directory.path().join(JAVACORE), javacore).unwrap();
    }
    tour(&directory.path().join(DUMP), Cache::default()).ok();
}

pub fn hprof(input: &[u8]) {
    tour_with_javacore(input, None);
}

pub fn phd(input: &[u8]) {
    if input.starts_with(b"\x00\x12portable heap dump") {
        tour_with_javacore(input, None);
    }
}

/// A zero byte ends the dump, and starts a javacore.
pub fn classic(input: &[u8]) {
    let mut parts = input.splitn(2, |&byte| byte == 0);
    if let Some(dump) = parts.next().filter(|dump| dump.starts_with(b"// Version: ")) {
        tour_with_javacore(dump, parts.next());
    }
}
