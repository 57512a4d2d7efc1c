//! Small files that claim much.

use std::io::Write;

use super::run_capped;
use crate::support::builder::Value::{Byte, Int, Ref, Short};
use crate::support::builder::{ClassSpec, HeapBuilder, NULL, record};
use crate::support::{Outcome, Sandbox};

const REPEATED: &str = "repeated far more often";

fn ask(heap: &HeapBuilder, query: &str) -> Outcome {
    let sandbox = Sandbox::new();
    run_capped(&sandbox, &[sandbox.write("dump", heap.finish()), "-c", query])
}

#[test]
fn one_long_name_for_every_field() {
    let mut heap = HeapBuilder::new();
    let (name, class) = (heap.name("x".repeat(65_000)), Ref(heap.reserve()));
    let head = [&[class, Int(0)][..], &[NULL; 6], &[Int(0), Short(0), Short(0), Short(30_000)]].concat();
    heap.heap_record(0x20, &[head, [name, Byte(10)].repeat(30_000)].concat());
    ask(&heap, "select 1").assert_fails(3, REPEATED);
}

#[test]
fn one_long_name_for_every_frame() {
    let mut heap = HeapBuilder::new();
    let (name, thread) = (heap.name("x".repeat(65_000)), Ref(heap.reserve()));
    for line in 1..=10_000 {
        heap.records.push(record(0x04, &heap.encode(&[Ref(line as u64), name, name, name, Int(0), Int(line)])));
    }
    let trace: Vec<_> = [Int(1), Int(1), Int(10_000)].into_iter().chain((1..=10_000).map(Ref)).collect();
    heap.records.push(record(0x05, &heap.encode(&trace)));
    heap.heap_record(0x08, &[thread, Int(1), Int(1)]);
    ask(&heap, "select 1").assert_fails(3, REPEATED);
}

#[test]
fn many_subclasses_of_a_class_with_many_fields() {
    let mut heap = HeapBuilder::new();
    let parent = heap.class("Wide", &[("f", NULL); 30_000]);
    (0..5_000).for_each(|_| _ = heap.define("Heir", ClassSpec { parent, ..ClassSpec::default() }));
    ask(&heap, "select sum(reference_slots) from classes").assert_fails(3, REPEATED);
}

#[test]
fn an_object_with_many_fields_is_read_in_one_pass() {
    let mut heap = HeapBuilder::new();
    let names: Vec<_> = (0..65_000).map(|nth| format!("f{nth}")).collect();
    let class = heap.class("Wide", &names.iter().map(|name| (name.as_str(), Byte(0))).collect::<Vec<_>>());
    let wide = heap.instance(class, &[Byte(7); 65_000]);
    let query = format!(r#"select read_object(object_at({wide})) like '%"f64999":7}}'"#);
    assert_eq!(ask(&heap, &query).rows(), ["true"]);
}

#[test]
fn a_bomb_stops_at_the_limit_and_leaves_nothing() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip.write_all(&[0; 1 << 20]).unwrap();
    let (head, sandbox) = (HeapBuilder::new().head(), Sandbox::new());
    let (gzip, zstd) = (gzip.finish().unwrap(), zstd::encode_all(&[0; 1 << 20][..], 1).unwrap());
    let mut gzip_head = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    gzip_head.write_all(&head).unwrap();
    let heads = [gzip_head.finish().unwrap(), zstd::encode_all(&head[..], 1).unwrap()];
    for (head, megabyte) in heads.into_iter().zip([gzip, zstd]) {
        sandbox.write("bomb", [head, megabyte.repeat(20_000)].concat());
        run_capped(&sandbox, &["bomb", "--max-unpacked", "16M", "-c", "select 1"]).assert_fails(3, "--max-unpacked");
    }
    let mut left = glob::glob(sandbox.path("cache/*/*").to_str().unwrap()).unwrap().flatten();
    assert!(left.all(|file| file.metadata().unwrap().len() < 1000));
}

/// A dump of billions of objects is too large for a test, so its index says that it has them.
#[test]
fn too_many_objects_for_the_graph() {
    const OBJECTS: u64 = 1234;
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let class = heap.class("Item", &[]);
    (0..OBJECTS).for_each(|_| _ = heap.instance(class, &[]));
    let count = "select instance_count from classes where name = 'Item'";
    assert_eq!(sandbox.rows(sandbox.write("dump", heap.finish()), count), [OBJECTS.to_string()]);

    let totals = |count: u64| postcard::to_stdvec(&(count, count * 16)).unwrap();
    replace_in_index(&sandbox, &totals(OBJECTS), &totals(3_000_000_000));
    let ask = |query| run_capped(&sandbox, &["dump", "-c", query]);
    assert_eq!(ask(count).rows(), ["3000000000"]);
    ask("select max(retained_size) from objects").assert_fails(1, "3000000003 objects, and the graph holds at most");
}

/// Changes the record of classes, and makes its length and hash fit.
fn replace_in_index(sandbox: &Sandbox, old: &[u8], new: &[u8]) {
    let pattern = sandbox.path("cache/*/classes-????????????????");
    let path = glob::glob(pattern.to_str().unwrap()).unwrap().next().unwrap().unwrap();
    let mut file = std::fs::read(&path).unwrap();
    let at = memchr::memmem::find(&file, old).unwrap();
    file.splice(at..at + old.len(), new.iter().copied());
    let (header, record) = file.split_at_mut(64);
    let hash = twox_hash::XxHash3_64::oneshot(&twox_hash::XxHash3_64::oneshot(record).to_ne_bytes());
    header[16..32].copy_from_slice(bytemuck::bytes_of(&[record.len() as u64, hash]));
    std::fs::write(path, file).unwrap();
}
