//! Opens a snapshot, and asks it all that the tables and functions can ask.

use std::fmt::Debug;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;
use std::sync::Once;

use crate::error::Result;
use crate::format::{Input, ReadOptions, Redaction, write_hprof};
use crate::graph::Graph;
use crate::heap::{Heap, Key, Lookup, Object, ReadLimits};
use crate::index::Cache;
use crate::snapshot::{OpenOptions, Part, Snapshot};

/// Of a larger heap, a sample gets the costly questions.
const MAX_EXAMINED: usize = 200;
const MAX_UNPACKED: u64 = 4 << 20;

/// A hash of all that was answered.
#[derive(Default)]
struct Answers(DefaultHasher);

impl Answers {
    fn note(&mut self, answer: impl Hash) {
        answer.hash(&mut self.0);
    }

    fn note_shown(&mut self, answer: impl Debug) {
        self.note(format!("{answer:?}"));
    }
}

/// On one thread, an input always covers the same code.
pub fn use_one_thread() {
    static POOL: Once = Once::new();
    POOL.call_once(|| rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap());
}

pub fn open(path: &Path, cache: Cache) -> Result<Snapshot> {
    use_one_thread();
    let read = ReadOptions { max_unpacked: MAX_UNPACKED, ..ReadOptions::default() };
    Snapshot::read(path, Input::Path(path.into()), &OpenOptions { read, cache, ..OpenOptions::default() })
}

pub fn all_objects(heap: &Heap) -> Vec<Object<'_>> {
    let (classes, mut objects) = (heap.all_classes(), Vec::new());
    heap.chunks_with(&classes).into_iter().for_each(|chunk| heap.scan(chunk, &classes, &mut objects));
    objects
}

/// Returns a hash of the answers.
pub fn tour(path: &Path, cache: Cache) -> Result<u64> {
    let snapshot = open(path, cache)?;
    let (heap, mut answers) = (snapshot.heap(), Answers::default());
    let objects = all_objects(heap);
    assert_eq!(objects.len() as u64, heap.object_count(), "a scan disagrees with the totals");
    snapshot.prepare(Part::KEPT)?;
    let graph = snapshot.graph()?;
    read_metadata(graph, &mut answers)?;
    for object in objects.iter().step_by(objects.len() / MAX_EXAMINED + 1) {
        read_content(graph.lookup(), object, &mut answers);
        read_relations(graph, object, &mut answers)?;
    }
    for holding in crate::analysis::holdings(graph)? {
        answers.note(holding.bytes);
    }
    for finding in &snapshot.diagnosis()?.findings {
        answers.note((&finding.culprit, finding.size.heap));
    }
    answers.note(snapshot.examine(crate::analysis::inventory)?.len());
    let scan = |chunk, wanted: &_, out: &mut _| snapshot.scan(chunk, wanted, out);
    write_hprof(heap, scan, Redaction::None, &mut std::io::sink()).ok();
    Ok(answers.0.finish())
}

fn read_metadata(graph: Graph, answers: &mut Answers) -> Result<()> {
    answers.note((graph.lookup().java_version(), graph.retained_totals()?));
    answers.note_shown((graph.heap().info(), graph.live_totals()?));
    for (id, class) in graph.heap().classes() {
        answers.note((&class.name, class.instances.bytes, graph.heap().is_assignable(id, "java.lang.Object[]")));
        for member in class.methods.iter().chain(&class.field_declarations) {
            answers.note((member.type_name(), member.parameter_types()));
        }
    }
    for thread in graph.heap().threads() {
        answers.note((graph.heap().frames(thread).count(), graph.heap().threw_out_of_memory(thread)));
        answers.note_shown(
            thread.object.and_then(|object| graph.lookup().object(object)).map(|it| graph.lookup().thread_facts(&it)),
        );
    }
    Ok(())
}

fn read_content<'a>(lookup: Lookup<'a>, object: &Object<'a>, answers: &mut Answers) {
    lookup.heap().visit(object, |_, value| answers.note((value.address(), value.integer())));
    answers.note((lookup.texts(&[Some(*object)]), lookup.label(object.address), lookup.bytes(object)));
    answers.note((lookup.heap().region(object), lookup.size(object), object.size));
    answers.note(lookup.read_object(object.address, ReadLimits { depth: 3, bytes: 512 }));
    if let Some(collection) = lookup.collection(object) {
        answers.note((collection.capacity(), collection.items().len()));
        answers.note_shown(lookup.key_index(object).map(|keys| keys.get(lookup, &Key::number(1.0))));
    }
}

fn read_relations(graph: Graph, object: &Object, answers: &mut Answers) -> Result<()> {
    let number = graph.lookup().index_of(object.address).expect("a scanned object is in the index");
    let (retention, tree, paths) = (graph.retention()?, graph.tree()?, graph.paths(None)?);
    answers.note((retention.size(number), retention.dominator(number), tree.children(number).map(Iterator::count)));
    answers.note((graph.outbound(object)?, graph.inbound()?.sources(number).count()));
    answers.note((graph.owners(None)?.of(number), graph.signatures(&paths, &[Some(number)])?));
    answers.note((graph.path_text(&paths, number)?, graph.liveness()?.is_known_live(number)));
    Ok(())
}
