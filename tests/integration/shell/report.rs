//! The report, in both formats.

use super::assert_contains;
use crate::support::builder::{ClassSpec, HeapBuilder, Value};
use crate::support::{DEMO, Sandbox};

fn report(sandbox: &Sandbox, arguments: &[&str]) -> String {
    let outcome = sandbox.run(&[&["report"], arguments].concat());
    assert_eq!(outcome.assert_quiet().code, Some(0));
    outcome.stdout
}

#[test]
fn names_the_leak_and_needs_no_other_file() {
    let sandbox = Sandbox::new();
    report(&sandbox, &[DEMO, "-o", "r.html"]);
    let page = String::from_utf8(sandbox.read("r.html")).unwrap();
    assert_contains(
        &page,
        &["<code>Library.receipts</code> holds", "in 1,000 entries of <code>Library$Receipt</code>"],
    );
    assert_contains(&page, &["<strong>Suspect (collection):</strong> <code>Library.receipts</code>", "Class loaders"]);
    assert_contains(&page, &["Live: ", "receipts: LinkedHashMap", "Library.print(Library.java:111)", "from holders"]);
    assert!(!page.contains("src=") && !page.contains("://") && !page.contains("Not available"));
    report(&sandbox, &[DEMO, "-o", "r.md"]);
    let text = String::from_utf8(sandbox.read("r.md")).unwrap();
    assert_contains(&text, &["**Library.receipts** holds", "| Library\\$Receipt | 1,000 |", "```sql"]);
}

#[test]
fn strings_stay_out_unless_asked_for() {
    let sandbox = Sandbox::new();
    let mut heap = HeapBuilder::new();
    for _ in 0..50 {
        let secret = heap.string("hunter2");
        heap.root(secret);
    }
    let file = sandbox.write("a.hprof", heap.finish());
    for format in ["html", "markdown"] {
        assert!(!report(&sandbox, &[file, "--format", format]).contains("hunter2"));
        assert!(report(&sandbox, &[file, "--format", format, "--include-strings"]).contains("hunter2"));
    }
    sandbox.run(&["report", file, "-o", file]).assert_fails(2, "never overwritten");
}

#[test]
fn names_stay_text() {
    const NAME: &str = "\"><img onerror=x>|[a](b)\n# `c`\u{202e}";
    let sandbox = Sandbox::new();
    let mut heap = HeapBuilder::new();
    let class = heap.class(NAME, &[]);
    let instances: Vec<Value> = (0..100).map(|_| Value::Ref(heap.instance(class, &[]))).collect();
    let statics = [(NAME, Value::Ref(heap.array(&instances)))];
    let holder = heap.define("Holder", ClassSpec { statics: &statics, ..ClassSpec::default() });
    heap.root(holder);
    let thread_class = heap.class("java/lang/Thread", &[("name", Value::Ref(0))]);
    let name = heap.string(NAME);
    let thread = heap.instance(thread_class, &[Value::Ref(name)]);
    heap.thread(thread, &[(class, NAME, 1)]);
    let file = sandbox.write("a.hprof", heap.finish());

    let page = report(&sandbox, &[file]);
    assert!(page.contains("img onerror") && !page.contains("<img") && !page.contains('\u{202e}'));
    let text = report(&sandbox, &[file, "--format", "md"]);
    assert!(text.contains("img onerror") && text.matches("<img").count() == text.matches("\\<img").count());
    assert!(!text.contains("[a](b)") && !text.contains("\n# `") && !text.contains('\u{202e}'));
}

/// A thread of this name ran out of memory, and only its stack holds so many arrays.
fn heap_of_thread(name: &str, arrays: usize) -> Vec<u8> {
    const JAVA_FRAME: u8 = 0x03;
    let mut heap = HeapBuilder::new();
    let thread_class = heap.class("java/lang/Thread", &[("name", Value::Ref(0))]);
    let error_class = heap.class("java/lang/OutOfMemoryError", &[]);
    heap.root(error_class);
    let name = heap.string(name);
    let thread = heap.instance(thread_class, &[Value::Ref(name)]);
    let serial = heap.thread(thread, &[(error_class, "<init>", 1), (thread_class, "run", 1)]);
    let arrays: Vec<Value> = (0..arrays).map(|_| Value::Ref(heap.bytes(&[1; 500]))).collect();
    let local = heap.array(&arrays);
    heap.heap_record(JAVA_FRAME, &[Value::Ref(local), serial, Value::Int(1)]);
    heap.finish()
}

#[test]
fn only_the_start_of_a_threads_name_is_shown() {
    let sandbox = Sandbox::new();
    for (name, start) in [
        ("worker GET /reset?token=hunter", "worker GET…"),
        ("smtp-sender-1 hunter", "smtp-sender-…"),
        ("two words hunter", "two words…"),
        ("job \"] x -> hunter", "job…"),
        ("/hunter", "…"),
    ] {
        let (before, after) = (sandbox.write("before", heap_of_thread(name, 1)), heap_of_thread(name, 50));
        let arguments = [sandbox.write("after", after), "--baseline", before, "--format", "md"];
        let text = report(&sandbox, &arguments);
        assert!(!text.contains("hunter"), "{text}");
        let places = ["The thread \"_\" ran out", "Thread \"_\":", "Path: \\[thread\\_object \"_\""];
        assert_contains(
            &text,
            &places.map(|place| place.replace("\"_\"", &format!("\"{start}\""))).each_ref().map(String::as_str),
        );
    }
    assert!(!report(&sandbox, &["after", "--baseline", "before"]).contains("hunter"));
    assert_contains(&report(&sandbox, &["after", "--include-strings"]), &["/hunter"]);
    assert_contains(&report(&sandbox, &[DEMO, "--format", "md"]), &["Thread \"Reference Handler\":"]);
}

#[test]
fn markdown_makes_no_link_of_heap_text() {
    const TEXT: &str = "https://a.example/x WWW.b.example me@c.example Order@0x10";
    const ESCAPED: &str = r"https\://a.example/x WWW\.b.example me<!-- -->@c.example Order@0x10";
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", heap_of_thread(TEXT, 1));
    assert_contains(&report(&sandbox, &[file, "--format", "md", "--include-strings"]), &[ESCAPED]);
    let table = sandbox.run(&[file, "--format", "markdown", "-c", "select name from threads"]);
    assert_contains(&table.stdout, &[ESCAPED]);
}

#[test]
fn repeats_warnings_about_its_figures() {
    let sandbox = Sandbox::new();
    let mut heap = HeapBuilder::new();
    heap.string("without a root");
    let outcome = sandbox.run(&["report", sandbox.write("a.hprof", heap.finish())]);
    assert_contains(&outcome.assert_warns("roots are inferred").stdout, &["Warning: ", "roots are inferred"]);
}

#[test]
fn like_stacks_are_shown_once() {
    let mut heap = HeapBuilder::new();
    let class = heap.class("java/lang/Thread", &[("name", Value::Ref(0))]);
    for method in ["poll", "poll", "serve", "poll"] {
        let name = heap.string("worker");
        let thread = heap.instance(class, &[Value::Ref(name)]);
        heap.thread(thread, &[(class, method, 1)]);
    }
    let sandbox = Sandbox::new();
    let text = report(&sandbox, &[sandbox.write("a.hprof", heap.finish()), "--format", "md"]);
    assert_eq!(
        ["Thread.poll", "Thread.serve", "and 2 more with this stack"].map(|part| text.matches(part).count()),
        [1, 1, 1]
    );
}
