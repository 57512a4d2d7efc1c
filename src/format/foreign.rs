//! Names what a file is, or what happened to it, when it cannot be read.

use memchr::memmem;

use super::hprof;
use crate::error::SnapshotError;

/// Text before a dump is looked for within so many bytes.
const MAX_PREAMBLE: usize = 4096;
/// A healthy file has a carriage return before each of so many line feeds once in billions of times.
const TELLING_LINE_FEEDS: usize = 4;

const OTHER_PACKERS: [(&[u8], &str); 9] = [
    (b"\x04\x22\x4d\x18", "lz4"),
    (b"\x02\x21\x4c\x18", "lz4"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "rar"),
    (b"LZIP", "lzip"),
    (b"\x5d\0\0", "lzma"),
    (b"\x89LZO", "lzop"),
    (b"\xff\x06\0\0sNaPpY", "snappy"),
    (b"\x1f\x9d", "compress"),
];

const LOOKALIKES: [(&[u8], &str); 9] = [
    (hprof::TEXT_MAGIC, "it is the profiling agent's text output; run the agent with format=b"),
    (b"FLR\0", "it is a Flight Recorder file, which holds no heap"),
    (b"0SECTION", "it is a javacore; open the heap dump that was written beside it"),
    (b"MDMP", "it is a Windows minidump, and only Linux cores can be read"),
    (b"SkFWQSBQUk9GSUxF", "it is a heap dump in base64; decode it first"),
    (b"H4sI", "it is a gzip file in base64; decode it first"),
    (b"\xff\xfeJ\0A\0V\0A\0", "it was saved as UTF-16 text, as PowerShell's > does; copy it again as a binary file"),
    (b"\xef\xbb\xbfJAVA PROFILE", "it was saved as UTF-8 text; copy it again as a binary file"),
    (b"PK\x07\x08", "it is one part of a split zip file; join the parts first"),
];

/// Says why bytes that start so are no snapshot.
pub(super) fn refusal(bytes: &[u8]) -> SnapshotError {
    let named = |table: &[(&[u8], &'static str)]| table.iter().find(|row| bytes.starts_with(row.0)).map(|row| row.1);
    let preamble = memmem::find(&bytes[..bytes.len().min(MAX_PREAMBLE)], hprof::MAGIC);
    SnapshotError::unsupported(if let Some(packer) = named(&OTHER_PACKERS) {
        format!("it is packed with {packer}; unpack it first, or use gzip, zstd, xz, bzip2, zip or tar")
    } else if let Some(what) = named(&LOOKALIKES) {
        what.into()
    } else if hprof::is_side_file(bytes) {
        "it is a side file of a heap dump; open the file of the same name without its .p0, .p1, …".into()
    } else if let Some(length) = preamble.filter(|&length| length > 0 && is_text(&bytes[..length])) {
        format!("{length} bytes of text come before the dump; remove them with `tail -c +{}`", length + 1)
    } else if bytes.is_empty() {
        return SnapshotError::Empty;
    } else {
        return SnapshotError::Foreign { start: bytes[..bytes.len().min(24)].escape_ascii().to_string() };
    })
}

/// Whether a program may have printed the byte, as `kubectl` and `ssh` do after the file that they copy.
pub(super) fn is_text_byte(byte: &u8) -> bool {
    !byte.is_ascii_control() || matches!(byte, b'\t' | b'\n' | b'\r' | 0x1b)
}

pub(super) fn is_text(bytes: &[u8]) -> bool {
    bytes.iter().all(is_text_byte)
}

/// The refusal for a binary file whose line feeds were all turned into CRLF.
pub(super) fn changed_line_ends(bytes: &[u8]) -> Option<SnapshotError> {
    let has_return = |at: usize| at > 0 && bytes[at - 1] == b'\r';
    let count = memchr::memchr_iter(b'\n', bytes).try_fold(0, |count, at| has_return(at).then_some(count + 1))?;
    (count >= TELLING_LINE_FEEDS && !is_text(bytes)).then(|| {
        SnapshotError::unsupported(
            "each line feed in it has become CRLF, as happens in a terminal or a transfer in text mode. \
             Copy it again as a binary file, and without the -t of ssh, kubectl or docker",
        )
    })
}
