//! Dumps that are compressed, archived or piped.

use std::io::{Cursor, Write};

use super::{NODES, TRUNCATED, ask, nodes};
use crate::support::Sandbox;

pub fn gzip(bytes: &[u8], level: u32) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(level));
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn tar(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = tar::Builder::new(Vec::new());
    for (name, content) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(content.len() as u64);
        archive.append_data(&mut header, name, *content).unwrap();
    }
    archive.into_inner().unwrap()
}

pub fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, content) in members {
        archive.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(content).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

pub fn xz(bytes: &[u8]) -> Vec<u8> {
    liblzma::encode_all(bytes, 0).unwrap()
}

pub fn bzip2(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = bzip2::write::BzEncoder::new(Vec::new(), bzip2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

/// Deflate without its longest match is Deflate64 too, so only the number of the method changes.
fn zip64k(dump: &[u8]) -> Vec<u8> {
    let mut archive = zip(&[("app", dump)]);
    let directory = archive.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    for method in [8, directory + 10] {
        assert_eq!(std::mem::replace(&mut archive[method], 9), 8);
    }
    archive
}

#[test]
fn each_container_as_a_file_and_on_standard_input() {
    let mut heap = nodes(1000);
    // Stored without compression, this looks like the start of another member.
    heap.bytes(&gzip(b"decoy", 6));
    let dump = heap.finish();
    let members = [("notes.txt", &b"notes"[..]), ("heap/app", &dump)];
    let containers = [
        dump.clone(),
        gzip(&dump, 6),
        dump.chunks(700).flat_map(|block| gzip(block, 0)).collect(),
        zstd::encode_all(&dump[..], 1).unwrap(),
        xz(&dump),
        dump.chunks(9000).flat_map(|block| [xz(block), vec![0; 4]].concat()).collect(),
        dump.chunks(9000).flat_map(bzip2).collect(),
        zip64k(&dump),
        tar(&[("logs.xz", &xz(b"a log")), ("app.jar", &zip(&[("A.class", b"code")])), ("app.bz2", &bzip2(&dump))]),
        zip(&members),
        tar(&members),
        gzip(&tar(&members), 6),
        zip(&[("app.gz", &gzip(&dump, 6))]),
    ];
    for container in containers {
        assert_eq!(ask(&container, NODES).assert_quiet().rows(), ["1000|500500"]);
        let piped = Sandbox::new().run_with_input(&["-", "--format", "csv", "-c", NODES], &container);
        assert_eq!(piped.assert_quiet().rows(), ["1000|500500"]);
    }
}

#[test]
fn a_large_member_between_small_ones() {
    let dump = nodes(130_000).finish();
    let packed = [gzip(&dump[..1000], 1), gzip(&dump[1000..dump.len() - 1000], 1), gzip(&dump[dump.len() - 1000..], 1)];
    assert_eq!(ask(packed.concat(), NODES).assert_quiet().rows(), ["130000|8450065000"]);
}

#[test]
fn a_cut_container_gives_what_it_has() {
    let dump = nodes(20_000).finish();
    for packed in [gzip(&dump, 6), zstd::encode_all(&dump[..], 1).unwrap(), xz(&dump), tar(&[("app", &dump)])] {
        let cut = &packed[..packed.len() * 2 / 3];
        assert_eq!(ask(cut, TRUNCATED).assert_warns("unfinished").rows(), ["true"]);
        assert_eq!(
            ask(cut, r#"select count(*) between 5000 and 19999 and count(*) = max(n) from "Node""#).rows(),
            ["true"]
        );
    }
}

#[test]
fn unusable_containers_are_named() {
    let dump = nodes(1000).finish();
    let mut flipped = gzip(&dump, 0);
    flipped[2000] ^= 1;
    ask(flipped, NODES).assert_fails(3, "gzip data");
    ask(zip(&[("notes.txt", b"notes")]), NODES).assert_fails(3, "holds no heap snapshot");
    ask(gzip(b"<html>", 6), NODES).assert_fails(3, "not a heap snapshot");
    ask((0..6).fold(dump.clone(), |packed, _| gzip(&packed, 6)), NODES).assert_fails(3, "layers");

    let sandbox = Sandbox::new();
    sandbox
        .query(&[sandbox.write("bomb", gzip(&dump, 6)), "--max-unpacked", "1K"], NODES)
        .assert_fails(3, "--max-unpacked");
}

#[test]
fn of_several_snapshots_the_user_chooses() {
    let members = [("small", &nodes(3).finish()[..]), ("notes", b"notes"), ("large.gz", &gzip(&nodes(5).finish(), 6))];
    for archive in [zip(&members), gzip(&tar(&members), 6)] {
        let sandbox = Sandbox::new();
        let both = sandbox.write("both", archive);
        for _with_index in [false, true] {
            sandbox.query(&[both], NODES).assert_fails(3, "2  large.gz");
            assert_eq!(sandbox.query(&[both, "--dump", "1"], NODES).assert_quiet().rows(), ["3|6"]);
            assert_eq!(sandbox.query(&[both, "--dump", "2"], NODES).assert_quiet().rows(), ["5|15"]);
        }
        sandbox.query(&[both, "--dump", "3"], NODES).assert_fails(3, "there is no dump 3");
    }
}

#[test]
fn side_files_in_an_archive_or_packed_one_by_one() {
    let heap = nodes(100);
    let (main, segments) = (heap.head(), heap.segments(13));
    let (first, second) = (segments[..4].concat(), gzip(&segments[4..].concat(), 6));
    let members = [("a/dump.p1.gz", &second[..]), ("b/dump.p2", &first), ("a/dump", &main), ("a/dump.p0", &first)];
    for archive in [zip(&members), xz(&tar(&members))] {
        assert_eq!(ask(archive, NODES).assert_warns("unfinished").rows(), ["100|5050"]);
    }
    let sandbox = Sandbox::new();
    sandbox.write("dump.p0.xz", xz(&first));
    sandbox.write("dump.p1.gz", second);
    assert_eq!(sandbox.rows(sandbox.write("dump.gz", gzip(&main, 6)), NODES), ["100|5050"]);
}

#[test]
fn sparse_files_as_gnu_tar_stores_them() {
    let mut heap = nodes(100);
    heap.bytes(&vec![0; 200_000]);
    let dump = super::with_nodes(heap, 10).finish();
    let sandbox = Sandbox::new();
    sandbox.write("dump", &dump);
    for format in ["gnu", "pax"] {
        let script = format!("cp --sparse=always dump holes && tar --sparse --format={format} -cf archive holes");
        let status = std::process::Command::new("sh").args(["-c", &script]).current_dir(sandbox.path("")).status();
        assert!(status.unwrap().success() && sandbox.read("archive").len() < dump.len() / 2);
        assert_eq!(sandbox.query(&["archive"], NODES).assert_quiet().rows(), ["110|5105"]);
        assert_eq!(sandbox.rows("archive", "select length, is_zeroed(address) from byte_arrays"), ["200000|true"]);
    }
}

#[test]
fn unpacking_happens_once_and_again_if_the_copy_is_changed() {
    let sandbox = Sandbox::new();
    let dump = nodes(100).finish();
    sandbox.write("packed", gzip(&dump, 6));
    assert_eq!(sandbox.rows("packed", NODES), ["100|5050"]);
    let mut cached = glob::glob(sandbox.path("cache/**/*").to_str().unwrap()).unwrap().map(Result::unwrap);
    let copy = cached.find(|path| std::fs::read(path).is_ok_and(|content| content == dump)).unwrap();
    let written = || copy.metadata().unwrap().modified().unwrap();
    let first = written();
    assert_eq!(sandbox.rows("packed", NODES), ["100|5050"]);
    assert_eq!(written(), first);
    std::fs::write(&copy, nodes(3).finish()).unwrap();
    assert_eq!(sandbox.rows("packed", NODES), ["100|5050"]);
}
