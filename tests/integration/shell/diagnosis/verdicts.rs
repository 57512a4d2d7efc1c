//! What is called a leak, what a suspect, and what nothing.

use super::{PANEL, Program, desk, findings, list_bytes, two_holders};
use crate::shell::assert_contains;
use crate::support::Sandbox;
use crate::support::builder::Value::{Boolean, Int, Long, Ref};
use crate::support::builder::{ClassSpec, NULL};

const NONE: [&str; 0] = [];

fn findings_of(heap: Vec<u8>) -> Vec<String> {
    let sandbox = Sandbox::new();
    findings(&sandbox, &[sandbox.write("a.hprof", heap)])
}

#[test]
fn evidence_makes_a_leak_and_size_alone_a_suspect() {
    assert_eq!(findings_of(desk(400, true)), ["leak|collection|app.Desk.panels"]);
    assert_eq!(findings_of(desk(400, false)), ["suspect|collection|app.Desk.panels"]);
    assert_eq!(findings_of(desk(100, true)), ["leak|collection|app.Desk.panels"]);
    assert_eq!(findings_of(desk(100, false)), NONE);
}

#[test]
fn a_bound_counts_only_if_it_is_respected() {
    let with_bound = |name, bound| {
        let mut program = Program::new();
        let panels = program.panels(400, true);
        let list = program.list(&panels);
        let cache = program.object("app/Recent", &[("panels", list), (name, Int(bound))]);
        program.statics("app/Desk", &[("recent", cache)]);
        findings_of(program.heap.finish())
    };
    assert_eq!(with_bound("maxEntries", 400), NONE);
    for (name, bound) in [("maxEntries", 100), ("maxEntries", i32::MAX), ("maxIdleSeconds", 400)] {
        assert_eq!(with_bound(name, bound), ["leak|collection|app.Recent.panels"], "{name} {bound}");
    }
}

#[test]
fn all_holders_are_in_one_row_whose_queries_run() {
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", two_holders(200));
    let freed = 200 * (PANEL + 16) + 2 * (list_bytes(200) - 24);
    assert_eq!(
        sandbox.rows(file, "select verdict, array_to_string(holders, ' '), heap_bytes, native_bytes from findings"),
        [format!("leak|app.Feed.targets app.Theme.hooks|{freed}|0")]
    );
    let queries = sandbox.rows(file, "select e['query'] from (select unnest(evidence) as e from findings)");
    assert_eq!(sandbox.rows(file, &queries[0]), ["true|200"]);
    queries.iter().for_each(|query| assert!(!sandbox.rows(file, query).is_empty(), "{query}"));
}

/// There are more owners than the survey visits.
#[test]
fn a_field_that_grows_in_many_owners_is_counted_in_all() {
    let mut program = Program::new();
    let device = program.heap.class("app/Device", &[("seen", NULL)]);
    let (mark, mut devices, mut entries) = (program.object("app/Mark", &[]), Vec::new(), 0);
    for number in 0..6000 {
        let count = 80 + 2 * (number % 40);
        let seen = program.list(&vec![mark; count]);
        devices.push(Ref(program.heap.instance(device, &[seen])));
        entries += count as u64;
    }
    let devices = program.list(&devices);
    program.statics("app/Fleet", &[("devices", devices)]);
    let sandbox = Sandbox::new();
    let rows =
        sandbox.rows(sandbox.write("a.hprof", program.heap.finish()), "select culprit, heap_bytes from findings");
    assert_eq!(rows, [format!("app.Device.seen|{}", 6000 * list_bytes(0) + 4 * entries)]);
}

#[test]
fn a_ring_of_links_ends() {
    let mut program = Program::new();
    let class = program.heap.class("app/Link", &[("previous", NULL), ("state", NULL)]);
    let links: Vec<_> = (0..400).map(|_| program.heap.reserve()).collect();
    for (at, &link) in links.iter().enumerate() {
        let state = program.payload();
        program.heap.instance_at(link, class, &[Ref(*links.get(at + 1).unwrap_or(&links[7])), state]);
    }
    program.statics("app/Editor", &[("newest", Ref(links[0]))]);
    assert_eq!(findings_of(program.heap.finish()), ["suspect|chain|app.Link.previous"]);
}

#[test]
fn the_user_says_which_code_is_the_application_and_what_a_library_means() {
    let mut program = Program::new();
    let lease = program.heap.class("com/acme/Lease", &[("data", NULL), ("mode", Int(0))]);
    let mut lease = |_| {
        let data = program.payload();
        Ref(program.heap.instance(lease, &[data, Int(3)]))
    };
    let leases: Vec<_> = (0..400).map(&mut lease).collect();
    let list = program.list(&leases);
    let registry = program.object("com/acme/Registry", &[("leases", list)]);
    program.statics("app/Desk", &[("registry", registry)]);
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", program.heap.finish());
    assert_eq!(findings(&sandbox, &[file]), ["suspect|collection|com.acme.Registry.leases"]);
    assert_eq!(findings(&sandbox, &[file, "--application", "app"]), ["suspect|collection|app.Desk.registry"]);

    let text = "\u{feff}libraries = ['com.acme.']\r\n[[finished]]\r\nclasses = ['com.acme.Lease']\r\nfield = 'mode'\r\nis = [3]\r\nword = 'revoked'";
    let known = sandbox.write("acme.toml", text);
    assert_eq!(findings(&sandbox, &[file, "--knowledge", known]), ["leak|collection|app.Desk.registry"]);
    sandbox.write("home/.config/oopsql/knowledge.toml", "[[bound]]\nclasses = ['java.util.ArrayList']");
    assert_eq!(findings(&sandbox, &[file, "--knowledge", known]), NONE);
    let wrong = sandbox.write("wrong.toml", "[[finished]]\nclass = 'A'");
    sandbox.run(&["diagnose", file, "--knowledge", wrong]).assert_fails(2, "unknown field `class`");
}

#[test]
fn a_destroyed_activity_is_a_leak_with_its_native_allocations() {
    let mut program = Program::new();
    let bitmap = program.object("android/graphics/Bitmap", &[]);
    let activity = program.heap.class("android/app/Activity", &[("mDestroyed", Boolean(false))]);
    let screen = program
        .heap
        .define("app/Screen", ClassSpec { parent: activity, fields: &[("photo", NULL)], ..ClassSpec::default() });
    program.heap.root(screen);
    let screen = program.heap.instance(screen, &[bitmap, Boolean(true)]);
    program.statics("app/Tracker", &[("last", Ref(screen))]);

    let registry = program.object("libcore/util/NativeAllocationRegistry", &[("size", Long(4_000_000))]);
    let thunk = program.object("libcore/util/NativeAllocationRegistry$CleanerThunk", &[("this$0", registry)]);
    let parent = program.heap.class("java/lang/ref/Reference", &[("referent", NULL)]);
    let parent = program.heap.define("java/lang/ref/PhantomReference", ClassSpec { parent, ..ClassSpec::default() });
    let cleaner = program
        .heap
        .define("sun/misc/Cleaner", ClassSpec { parent, fields: &[("thunk", NULL)], ..ClassSpec::default() });
    let cleaner = program.heap.instance(cleaner, &[thunk, bitmap]);
    program.heap.root(cleaner);
    let sandbox = Sandbox::new();
    let rows = sandbox
        .rows(sandbox.write("a.hprof", program.heap.finish()), "select verdict, culprit, native_bytes from findings");
    assert_eq!(rows, ["leak|app.Tracker.last|4000000"]);
}

#[test]
fn many_threads_are_known_by_the_start_of_their_name() {
    let mut program = Program::new();
    let class = program.heap.class("java/lang/Thread", &[("name", NULL)]);
    let poller = program.heap.class("app/Poller", &[]);
    for number in 0..300 {
        let name = program.heap.string(&format!("poll-{number} token=hunter"));
        let thread = program.heap.instance(class, &[Ref(name)]);
        program.heap.thread(thread, &[(poller, "run", 1)]);
    }
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", program.heap.finish());
    assert_eq!(findings(&sandbox, &[file]), ["suspect|threads|app.Poller"]);
    let text = sandbox.run(&["diagnose", file, "--format", "json"]).stdout;
    assert_contains(&text, &["300 threads", "poll-…"]);
    assert!(!text.contains("hunter"), "{text}");
}
