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

#[test]
fn repeats_warnings_about_its_figures() {
    let sandbox = Sandbox::new();
    let mut heap = HeapBuilder::new();
    heap.string("without a root");
    let outcome = sandbox.run(&["report", sandbox.write("a.hprof", heap.finish())]);
    assert_contains(&outcome.assert_warns("roots are inferred").stdout, &["Warning: ", "roots are inferred"]);
}
