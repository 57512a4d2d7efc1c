//! What happens to a dump on its way, and files that are taken for one.

use super::containers::{bzip2, gzip, xz, zip};
use super::{NODES, TRUNCATED, ask, nodes};
use crate::support::Sandbox;
use crate::support::builder::record;

#[test]
fn text_after_the_end_changes_nothing() {
    let heap = nodes(100);
    let (dump, one_record) = (heap.finish(), [heap.head(), record(0x0C, &heap.heap.concat())].concat());
    let packed = [xz(&dump), bzip2(&dump), zstd::encode_all(&dump[..], 1).unwrap(), zip(&[("app", &dump)])];
    let cases = packed.iter().map(|file| (file, "Connection closed.\r\n"));
    let texts = ["pod \"copy\" deleted\n", "\nConnection to café closed.\r\n", ",", "\x1b[0m"];
    for (file, text) in cases.chain(texts.into_iter().flat_map(|text| [(&dump, text), (&one_record, text)])) {
        let sandbox = Sandbox::new();
        if file != &one_record {
            sandbox.write("dump.p0", nodes(5).segments(1000).concat());
        }
        let outcome = sandbox.query(&[sandbox.write("dump", [file, text.as_bytes()].concat())], NODES);
        assert_eq!(outcome.assert_quiet().rows(), ["100|5050"], "{text}");
    }
}

#[test]
fn text_after_a_cut_does_not_hide_it() {
    let heap = nodes(100);
    let cut = [heap.head(), heap.segments(13)[0].clone(), b"command terminated with exit code 137\n".to_vec()].concat();
    assert_eq!(ask(&cut, NODES).assert_warns("unfinished").rows(), ["10|55"]);
    assert_eq!(ask(&cut, TRUNCATED).rows(), ["true"]);
}

#[test]
fn a_terminal_that_changed_line_ends_is_named() {
    let dump = nodes(5000).finish();
    for file in [gzip(&dump, 6), dump] {
        let lines: Vec<&[u8]> = file.split(|&byte| byte == b'\n').collect();
        ask(lines.join(&b"\r\n"[..]), NODES).assert_fails(3, "CRLF");
    }
}

#[test]
fn what_cannot_be_read_is_named() {
    let heap = nodes(1);
    let wide: Vec<u8> = "\u{feff}JAVA PROFILE 1.0.2".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (file, complaint) in [
        (&b"\x04\x22\x4d\x18\x64\x40"[..], "packed with lz4"),
        (b"7z\xbc\xaf\x27\x1c\0\x04", "packed with 7z"),
        (b"JAVA PROFILE 1.0.1, created Mon Jan  1 00:00:00 2024\n", "format=b"),
        (&wide, "UTF-16"),
        (&[b"Last login\n", &heap.finish()[..]].concat(), "tail -c +12"),
        (&heap.segments(10).concat(), "side file"),
        (&[heap.head(), record(0x0D, &[0; 8])].concat(), "a profile with no heap dump"),
        (&heap.head(), "no side file"),
    ] {
        ask(file, NODES).assert_fails(3, complaint);
    }
}
