//! The classes, objects and thread of the made-up JVM. Objects have headers of 12 bytes, and references of 8.

use super::Collector;
use super::collectors::HEAP;
use super::image::{BASE, Image, STRUCTURE, bytes_of};

const STATIC: u8 = 8;
const UNLOCKED: u64 = 1;
/// A class object has its size in words here, and then one static.
const CLASS_SIZE_OFFSET: u64 = 12;

/// A name, a descriptor, an offset and access flags.
type Field = (&'static str, &'static str, u8, u8);

const OBJECT: &str = "Ljava/lang/Object;";
/// Each with its layout helper: the size of an instance, or the form of an array.
const CLASSES: [(&str, u64, &[Field]); 9] = [
    ("java/lang/Object", 16, &[]),
    ("java/lang/Class", 16, &[]),
    ("java/lang/ref/Reference", 24, &[("referent", OBJECT, 16, 0)]),
    ("java/lang/VirtualThread", 24, &[("cont", OBJECT, 16, 0)]),
    ("jdk/internal/vm/Continuation", 24, &[("tail", OBJECT, 16, 0), ("all", OBJECT, 16, STATIC)]),
    (
        "jdk/internal/vm/StackChunk",
        32,
        &[("size", "I", 12, 0), ("parent", OBJECT, 16, 0), ("sp", "I", 24, 0), ("bottom", "I", 28, 0)],
    ),
    ("[Ljava/lang/Object;", 0x8010_0c03, &[]),
    ("[I", 0xc010_0a02, &[]),
    ("app/a", 24, &[("b", "I", 12, 0), ("a", "Lapp/a;", 16, 0), ("a", OBJECT, 16, STATIC)]),
];

/// Returns the words of the heap.
pub fn write(image: &mut Image, collector: Collector) -> Vec<u64> {
    image.variable("java_lang_Class::_oop_size_offset", CLASS_SIZE_OFFSET);
    image.constant("InstanceKlass::allocated", 0);
    for (bit, name) in (0..).zip(["initialized", "injected", "generic", "contended"]) {
        image.constant(&format!("FieldInfo::FieldFlags::_ff_{name}"), bit);
    }
    let (klasses, methods): (Vec<u64>, Vec<u64>) = CLASSES.iter().map(|class| write_class(image, class)).unzip();
    let [object, class, reference, virtual_thread, continuation, chunk, objects, ints, task] = klasses[..] else {
        panic!()
    };
    let code = Code::write(image, methods[8]);

    let mut heap = Vec::new();
    let mut new = |klass: u64, number: u64, rest: &[u64]| {
        let address = HEAP + heap.len() as u64 * 8;
        heap.extend([&[UNLOCKED, (klass - BASE) | number << 32], rest].concat());
        address
    };
    let stored = |address| collector.stored(address);
    let (local, numbers) = (new(object, 0, &[]), new(ints, 4, &[7, 9]));
    let referent = new(objects, 1, &[stored(numbers)]);
    let weak = new(reference, 0, &[stored(referent)]);
    // The frame pointer and return address of a compiled frame, its four words, and the chunk's color.
    let chunk = new(chunk, 6, &[stored(0), 2 | 6 << 32, 0, code.compiled, local, 0, 0, 0, collector.stack_color()]);
    let continuation = new(continuation, 0, &[stored(chunk)]);
    let thread = new(virtual_thread, 0, &[stored(continuation)]);
    let all = new(objects, 3, &[stored(weak), stored(0), stored(thread)]);

    let loader = image.structure(&[("ClassLoaderData::_klasses", object)], &[]);
    image.variable("ClassLoaderDataGraph::_head", loader);
    image.variable("vmClasses::Object_klass", object);
    for (nth, &klass) in klasses.iter().enumerate() {
        let mirror = image.add_words(&[stored(new(class, 3, &[stored(all)]))]);
        let (parent, next) = (if klass == object { 0 } else { object }, klasses.get(nth + 1).copied().unwrap_or(0));
        image.set(klass, &[("Klass::_java_mirror", mirror), ("Klass::_super", parent), ("Klass::_next_link", next)]);
    }
    write_handles(image, stored(numbers));
    write_thread(image, collector, &code, [stored(new(task, 5, &[stored(local)])), new(objects, 1, &[stored(weak)])]);
    heap
}

/// Returns the class and its one method.
fn write_class(image: &mut Image, &(name, layout, fields): &(&str, u64, &[Field])) -> (u64, u64) {
    let mut symbol = |text: &str| image.structure(&[("Symbol::_length", text.len() as u64)], text.as_bytes());
    let texts = [name, "run", "()V"].into_iter().chain(fields.iter().flat_map(|field| [field.0, field.1]));
    let symbols: Vec<u64> = texts.map(&mut symbol).collect();
    let pool = image.structure(&[], &bytes_of(&symbols));
    let entries = (3..).step_by(2).zip(fields).flat_map(|(index, field)| [index, index + 1, field.2, field.3, 0]);
    let stream: Vec<u8> = [fields.len() as u8, 0].into_iter().chain(entries).map(|number| number + 1).collect();
    let stream = image.structure(&[("Array<int>::_length", stream.len() as u64)], &stream);
    let constant = [
        ("ConstMethod::_constants", pool),
        ("ConstMethod::_name_index", 1),
        ("ConstMethod::_signature_index", 2),
        ("ConstMethod::_code_size", 4),
        ("ConstMethod::_max_locals", 1),
        ("ConstMethod::_flags", 1),
        ("ConstMethod::_constMethod_size", STRUCTURE / 8 + 2),
    ];
    // Bytecode, and then a table of lines with a wide entry and a packed one.
    let constant = image.structure(&constant, &[1, 1, 1, 1, 0xff, 1, 21, 0b1001, 0, 0, 0, 0, 0, 0, 0, 0]);
    let method = image.structure(&[("Method::_constMethod", constant)], &[]);
    let methods = image.structure(&[("Array<int>::_length", 1)], &bytes_of(&[method]));
    let klass = [
        ("Klass::_name", symbols[0]),
        ("Klass::_layout_helper", layout),
        ("InstanceKlass::_init_state", 4),
        ("InstanceKlass::_constants", pool),
        ("InstanceKlass::_fieldinfo_stream", stream),
        ("InstanceKlass::_methods", methods),
    ];
    let klass = image.structure(&klass, &[]);
    image.set(pool, &[("ConstantPool::_pool_holder", klass)]);
    (klass, method)
}

/// An address in each kind of code.
struct Code {
    method: u64,
    interpreted: u64,
    compiled: u64,
    call_stub: u64,
}

impl Code {
    fn write(image: &mut Image, method: u64) -> Self {
        let (interpreted, call_stub) = (image.add(&[1; 8]), image.add(&[1; 8]));
        let stubs = image.structure(&[("StubQueue::_stub_buffer", interpreted), ("StubQueue::_buffer_limit", 8)], &[]);
        image.variable("AbstractInterpreter::_code", stubs);
        image.variable("StubRoutines::_call_stub_return_address", call_stub);
        image.constant("frame::entry_frame_call_wrapper_offset", -1i64 as u64);
        image.constant("ConstMethodFlags::_misc_has_linenumber_table", 1);

        // The method is inlined in itself.
        let scopes = [0, 5, 2, 2, 1, 2, 3];
        let debug = image.structure(&[("PcDesc::_pc_offset", 8), ("PcDesc::_scope_decode_offset", 1)], &scopes);
        let blob = [
            ("CodeBlob::_name", image.text("nmethod")),
            ("CodeBlob::_frame_size", 4),
            ("CodeBlob::_code_offset", STRUCTURE),
            ("CodeBlob::_mutable_data", image.add_words(&[method])),
            ("nmethod::_method", method),
            ("nmethod::_stub_offset", STRUCTURE + 16),
            ("nmethod::_immutable_data", debug),
            ("nmethod::_scopes_data_offset", STRUCTURE),
        ];
        let blob = image.structure(&blob, &[1; 24]);
        let (end, segments) = (image.end(), image.add(&[0, 1]));
        let heap = [("VirtualSpace::_low", blob), ("VirtualSpace::_high", end), ("CodeHeap::_log2_segment_size", 10)];
        let heap = image.structure(&heap, &[0; STRUCTURE as usize]);
        image.set(heap + STRUCTURE, &[("VirtualSpace::_low", segments)]);
        let heaps = [("GrowableArrayBase::_len", 1), ("GrowableArray<int>::_data", image.add_words(&[heap]))];
        let heaps = image.structure(&heaps, &[]);
        image.variable("CodeCache::_heaps", heaps);
        Self { method, interpreted, compiled: blob + STRUCTURE + 8, call_stub }
    }
}

fn write_handles(image: &mut Image, global: u64) {
    let name = image.text("JNI Global");
    let storage = image.add_words(&[name, 0]);
    let block = image.add_words(&[&[global][..], &[0; 63], &[1, storage]].concat());
    let blocks = image.add_words(&[0, 1, 0, block]);
    image.put(storage + 8, &[blocks]);
    image.variable("JNIHandles::_global_handles", storage);
    image.constant("JNIHandleBlock::block_size_in_oops", 32);
}

/// Native code has called an interpreted method, and that a compiled one.
fn write_thread(image: &mut Image, collector: Collector, code: &Code, [object, local]: [u64; 2]) {
    let stack = image.add_words(&[0; 20]);
    let slot = |nth: u64| stack + nth * 8;
    let call = image.structure(&[], &[]);
    image.put(stack, &[local, 0, slot(12), code.interpreted]);
    image.put(slot(9), &[code.method, 0, slot(15), slot(17), code.call_stub, local, 0, call]);
    let thread = [
        ("JavaThread::_threadObj", image.add_words(&[object])),
        ("JavaThread::_active_handles", image.structure(&[("JNIHandleBlock::_top", 1)], &bytes_of(&[local]))),
        ("JavaThread::_stack_base", call),
        ("JavaThread::_stack_size", call - stack),
        ("JavaFrameAnchor::_last_Java_sp", stack),
        ("JavaFrameAnchor::_last_Java_pc", code.compiled),
    ];
    let thread = image.structure(&thread, &[]);
    let watermark = image.add_words(&[BASE, collector.stack_color() << 1, slot(4), 0, thread, 0, 0]);
    image.put(thread, &[watermark]);
    image.constant("_thread_in_Java", 8);
    let list = [("ThreadsList::_length", 1), ("ThreadsList::_threads", image.add_words(&[thread]))];
    let list = image.structure(&list, &[]);
    image.variable("ThreadsSMRSupport::_java_thread_list", list);
}
