//! Small inputs for each target to start from.

#[path = "../../tests/integration/support/builder.rs"]
mod builder;
#[path = "../../tests/integration/openj9/samples.rs"]
mod samples;
#[path = "../../tests/integration/openj9/writer.rs"]
mod writer;

use std::collections::HashMap;
use std::io::{Cursor, Write};
use std::path::Path;

use builder::{ClassSpec, HeapBuilder, Id, NULL};

use crate::heap::{Address, ClassId, Lookup, Object, Value};
use crate::index::Cache;
use crate::mappings;
use crate::tour::{all_objects, open};

const MAX_OBJECTS: usize = 12;
const MAX_ELEMENTS: u32 = 16;

/// Fills `corpus` beside `Cargo.toml`. Each real dump gives an excerpt for each of its classes.
pub fn write_seeds(dumps: &[impl AsRef<Path>]) {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let write = |target: &str, seeds: Vec<Vec<u8>>| {
        let directory = root.join("corpus").join(target);
        std::fs::create_dir_all(&directory).unwrap();
        (0..).zip(seeds).for_each(|(nth, seed)| std::fs::write(directory.join(format!("seed-{nth}")), seed).unwrap());
    };
    let excerpts = dumps.iter().flat_map(|dump| excerpts(dump.as_ref()));
    let framings = [(8, "1.0.2"), (4, "1.0.1"), (4, "1.0.3")].map(|(id_size, version)| small_heap(id_size, version));
    write("hprof", excerpts.chain(packed(&framings[0])).chain(framings).collect());
    write("phd", [(5, 4), (5, 8), (6, 4), (6, 8)].map(|(version, word)| samples::sample(version, word)).into());
    write("classic", vec![samples::TEXT.into(), format!("{}\0{}", samples::TEXT, samples::javacore()).into()]);
    write("cores", (0..12).map(|nth| noise(nth, 1 << (3 + nth / 3))).collect());
    mappings::apply(mappings::SEED.as_bytes()).unwrap();
    write("mapping", vec![mappings::SEED.into()]);
    write("index", (0..12).map(|nth| noise(nth, 1 + nth / 3)).collect());
    let manual = std::fs::read_to_string(root.join("../docs/oql.md")).unwrap();
    let queries = manual.split(['`', '\n']).filter(|text| text.to_lowercase().starts_with("select "));
    write("oql", queries.map(Into::into).collect());
}

/// The byte that picks a file, then so many arbitrary changes.
fn noise(choice: u8, changes: u8) -> Vec<u8> {
    let change = |nth| twox_hash::XxHash3_64::oneshot(&[choice, nth]).to_le_bytes();
    [choice].into_iter().chain((0..changes).flat_map(change)).collect()
}

/// Between them, they have every kind of file in the cache.
pub fn small_dumps() -> [Vec<u8>; 3] {
    let heap = small_heap(8, "1.0.2");
    let [gzip, ..] = packed(&heap);
    [heap, gzip, samples::sample(6, 8)]
}

fn small_heap(id_size: usize, version: &'static str) -> Vec<u8> {
    use builder::Value::{Int, Ref};
    let mut heap = HeapBuilder::with_id_size(id_size);
    heap.version = version;
    let name = heap.string("main");
    let fields = [("name", NULL), ("threadStatus", Int(0))];
    let spec = ClassSpec { fields: &fields, statics: &[("first", Ref(name))], ..ClassSpec::default() };
    let class = heap.define("java/lang/Thread", spec);
    let thread = heap.instance(class, &[Ref(name), Int(5)]);
    heap.thread(thread, &[(class, "run", 7)]);
    let array = heap.array(&[Ref(thread), NULL, Ref(class)]);
    heap.root(array);
    heap.finish()
}

fn packed(dump: &[u8]) -> [Vec<u8>; 4] {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(dump).unwrap();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("dump", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(dump).unwrap();
    let (mut tar, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_ustar());
    header.set_size(dump.len() as u64);
    tar.append_data(&mut header, "dump", dump).unwrap();
    let zstd = zstd::encode_all(dump, 1).unwrap();
    [gzip.finish().unwrap(), zstd, zip.finish().unwrap().into_inner(), tar.into_inner().unwrap()]
}

fn excerpts(dump: &Path) -> Vec<Vec<u8>> {
    let snapshot = open(dump, Cache::default()).unwrap();
    let lookup = snapshot.heap().lookup().unwrap();
    let by_class: HashMap<_, _> =
        all_objects(snapshot.heap()).into_iter().map(|object| (object.class, object)).collect();
    let is_decoded = |object: &&Object| lookup.collection(object).is_some() || lookup.text(object).is_some();
    by_class.values().filter(is_decoded).map(|&object| Excerpt::around(lookup, object)).collect()
}

/// A heap of one real object and those nearest to it.
struct Excerpt<'a> {
    lookup: Lookup<'a>,
    heap: HeapBuilder,
    classes: HashMap<ClassId, Id>,
    /// In the order in which they were met, each with its new address.
    objects: Vec<(Object<'a>, Id)>,
}

impl<'a> Excerpt<'a> {
    fn around(lookup: Lookup<'a>, object: Object<'a>) -> Vec<u8> {
        let mut excerpt = Self { lookup, heap: HeapBuilder::new(), classes: HashMap::new(), objects: Vec::new() };
        let root = excerpt.id(object.address);
        excerpt.heap.root(root);
        for nth in 0..MAX_OBJECTS {
            excerpt.objects.get(nth).copied().into_iter().for_each(|(object, id)| excerpt.copy(&object, id));
        }
        excerpt.heap.finish()
    }

    fn id(&mut self, address: Address) -> Id {
        let known = self.objects.iter().find(|(object, _)| object.address == address).map(|&(_, id)| id);
        known.unwrap_or_else(|| {
            let id = self.heap.reserve();
            self.objects.extend(self.lookup.object(address).map(|object| (object, id)));
            id
        })
    }

    fn value(&mut self, value: Value) -> builder::Value {
        match value {
            Value::Object(target) => builder::Value::Ref(target.map_or(0, |target| self.id(target))),
            Value::Boolean(value) => builder::Value::Boolean(value),
            Value::Char(value) => builder::Value::Char(value),
            Value::Float(value) => builder::Value::Float(value),
            Value::Double(value) => builder::Value::Double(value),
            Value::Byte(value) => builder::Value::Byte(value),
            Value::Short(value) => builder::Value::Short(value),
            Value::Int(value) => builder::Value::Int(value),
            Value::Long(value) => builder::Value::Long(value),
        }
    }

    fn array(&mut self, id: Id, elements: &[builder::Value]) {
        self.heap.array(elements);
        let record = self.heap.heap.last_mut().unwrap();
        record[1..][..size_of::<Id>()].copy_from_slice(&id.to_be_bytes());
    }

    fn copy(&mut self, object: &Object<'a>, id: Id) {
        let lookup = self.lookup;
        if object.length().is_some() {
            let elements: Vec<_> =
                lookup.heap().elements(object, 0..MAX_ELEMENTS).map(|value| self.value(value)).collect();
            if !elements.is_empty() {
                self.array(id, &elements);
            }
            return;
        }
        // A record has the fields of the class itself first.
        let mut slots = lookup.heap().fields_of(object.class).to_vec();
        slots.sort_by_key(|slot| lookup.heap().lineage(object.class).position(|class| class == slot.declared_in));
        let read = |&slot| Some((slot, self.value(lookup.heap().read(object, slot)?)));
        let Some(fields) = slots.iter().map(read).collect::<Option<Vec<_>>>() else { return };
        let mut parent = 0;
        for class in lookup.heap().lineage(object.class).collect::<Vec<_>>().into_iter().rev().skip(1) {
            let own = fields.iter().filter(|(slot, _)| slot.declared_in == class);
            let own: Vec<_> = own.map(|&(slot, value)| (lookup.heap().field(slot).name.as_str(), value)).collect();
            let spec = ClassSpec { parent, fields: &own, ..ClassSpec::default() };
            parent =
                *self.classes.entry(class).or_insert_with(|| self.heap.define(&lookup.heap().class(class).name, spec));
        }
        let class = if parent == 0 { self.heap.object_class } else { parent };
        self.heap.instance_at(id, class, &fields.iter().map(|&(_, value)| value).collect::<Vec<_>>());
    }
}
