//! One quiet JVM as a core and as a dump, for each JDK, collector and layout.

use regex::Regex;

use super::capture::{CORE, depot, pid_argument, take_core, take_kernel_core};
use crate::support::Sandbox;
use crate::support::jvm::Jdk;

const DUMP: &str = "depot.hprof";
const COLLECTORS: [&str; 3] = ["-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC"];

const TOTALS: &str = "select name, instance_count, total_shallow_size from classes \
    where name like 'Depot$%' and name !~ 'Lambda|Ticket' and instance_count > 0 order by 1";
/// Thousands of these are dead, so by chance a word on a stack can look like the address of one.
const TICKETS: &str = "select count(*) from \"Depot$Ticket\"";
pub const VALUES: &str = "select read_object(this) from instanceof.\"Depot$Crate\" order by number";
pub const STATICS: &str =
    "select name, long_value, class_name(ref_value) from static_fields where class_name = 'Depot' order by 1";
pub const FRAMES: &str = "select t.name, t.state, depth, class_name, method, signature, file, line \
    from stack_frames f join threads t on f.thread = t.address where t.name in ('main', 'hot', 'cold') order by 1, 3";

#[derive(Clone, Copy, PartialEq)]
pub enum Capture {
    Gcore,
    Kernel,
}

/// A collection moves the objects between two snapshots.
pub fn without_addresses(rows: &[String]) -> String {
    Regex::new("0x[0-9a-f]+").unwrap().replace_all(&rows.join("\n"), "").into_owned()
}

#[track_caller]
pub fn assert_core_equals_dump(jdk: Jdk, sandbox: &Sandbox, flags: &[&str], capture: Capture) {
    let jvm = depot(jdk, sandbox, flags);
    if capture == Capture::Gcore {
        take_core(&jvm, sandbox);
    }
    std::fs::remove_file(sandbox.path(DUMP)).ok();
    jvm.dump(&sandbox.path(DUMP));
    let histogram = jvm.histogram();
    if capture == Capture::Kernel {
        take_kernel_core(jvm, sandbox, "core");
    }
    let live = |snapshot: &str, query: &str| sandbox.query(&[snapshot, "--live"], query).rows();
    sandbox.query(&[CORE], TOTALS).assert_quiet();

    for query in [TOTALS, VALUES, STATICS, FRAMES] {
        let [core, dump] = [CORE, DUMP].map(|snapshot| without_addresses(&live(snapshot, query)));
        assert!(!core.is_empty() && core == dump, "{jdk:?} {flags:?} {query}\ncore:\n{core}\ndump:\n{dump}");
    }
    let [in_core, in_dump] = [CORE, DUMP].map(|snapshot| live(snapshot, TICKETS)[0].parse::<u32>().unwrap());
    assert!(in_dump >= 2 && (in_dump..in_dump + 10).contains(&in_core), "{jdk:?} {flags:?} {in_core} {in_dump}");
    assert_totals_equal(sandbox, &[CORE], histogram);
}

/// Holds the program's own classes to the JVM's histogram.
#[track_caller]
pub fn assert_totals_equal(sandbox: &Sandbox, arguments: &[&str], histogram: Vec<(String, u64, u64)>) {
    let row = |(name, count, bytes): (String, u64, u64)| {
        let name = name.strip_prefix("[L").map_or(name.clone(), |element| element.replace(';', "[]"));
        (name.starts_with("Depot$") && !name.contains("Lambda") && !name.contains("Ticket"))
            .then(|| format!("{name}|{count}|{bytes}"))
    };
    let mut histogram: Vec<String> = histogram.into_iter().filter_map(row).collect();
    let mut ours = sandbox.query(&[arguments, &["--live"]].concat(), TOTALS).rows();
    histogram.sort();
    ours.sort();
    assert_eq!(ours, histogram);
}

fn assert_all(jdk: Jdk, more: &[&[&str]]) {
    let sandbox = Sandbox::new();
    COLLECTORS.iter().for_each(|collector| assert_core_equals_dump(jdk, &sandbox, &[collector], Capture::Gcore));
    more.iter().for_each(|flags| assert_core_equals_dump(jdk, &sandbox, flags, Capture::Gcore));
}

#[test]
fn jdk_8() {
    assert_all(Jdk(8), &[&["-XX:+UseG1GC", "-XX:-UseCompressedOops"]]);
}

#[test]
fn jdk_11() {
    assert_all(Jdk(11), &[&["-XX:+UseSerialGC", "-XX:-UseCompressedClassPointers", "-XX:TieredStopAtLevel=1"]]);
}

#[test]
fn jdk_17() {
    assert_all(Jdk(17), &[&["-XX:+UseG1GC", "-XX:-UseCompressedOops", "-XX:-TieredCompilation"]]);
}

#[test]
fn jdk_21() {
    assert_all(Jdk(21), &[&["-XX:+UseParallelGC", "-XX:ObjectAlignmentInBytes=16", "-XX:HeapBaseMinAddress=100g"]]);
}

#[test]
fn jdk_25() {
    let wide = ["-XX:+UseSerialGC", "-XX:-UseCompressedOops", "-XX:-UseCompressedClassPointers", "-Xshare:off"];
    assert_all(Jdk(25), &[&["-XX:+UseG1GC", "-XX:+UseCompactObjectHeaders"], &wide]);
}

#[test]
fn parked_virtual_threads_have_frames() {
    let frames = "select class_name, method, line from stack_frames f join threads t on f.thread = t.address \
        where t.is_virtual order by depth";
    for (jdk, mode) in [(Jdk(21), "-Xint"), (Jdk(21), "-Xmixed"), (Jdk(25), "-Xint"), (Jdk(25), "-Xmixed")] {
        let sandbox = Sandbox::new();
        let jvm = depot(jdk, &sandbox, &[mode, "-Dmode=virtual"]);
        // A conservative scan may also find a stale ticket on the stack of the thread that made thousands.
        let tickets = "select count(distinct r.address) from gc_roots r join threads t on r.thread = t.address \
            where t.is_virtual and class_name(r.address) = 'Depot$Ticket'";
        assert_eq!(sandbox.rows(&pid_argument(&jvm), tickets), ["1"], "{jdk:?} {mode}");
        let ours = sandbox.rows(&pid_argument(&jvm), frames);
        let methods: Vec<&str> = ours.iter().filter_map(|frame| frame.split('|').nth(1)).collect();
        assert!(methods.windows(3).any(|three| three == ["park", "inlined", "hot"]), "{jdk:?} {mode} {ours:?}");
        assert_eq!(methods.last(), Some(&"enter"), "{jdk:?} {mode} {ours:?}");
        // Only the later JDK's dump has them.
        if jdk == Jdk(25) {
            jvm.dump(&sandbox.path(DUMP));
            assert_eq!(ours, sandbox.rows(DUMP, frames), "{mode}");
        }
    }
}

#[test]
fn objects_behind_those_of_an_unloaded_class_are_found() {
    let flags = ["-Dmode=unload", "-XX:+UseG1GC", "-XX:+ExplicitGCInvokesConcurrent", "-XX:MaxTenuringThreshold=0"];
    for jdk in [Jdk(8), Jdk(11), Jdk(17)] {
        let sandbox = Sandbox::new();
        take_core(&depot(jdk, &sandbox, &flags), &sandbox);
        let query = "select name, instance_count from classes where name in ('Depot$Survivor', 'Depot$Plugin')";
        // There is a warning if a later class happens to get the address of the unloaded one.
        assert_eq!(sandbox.rows(CORE, query), ["Depot$Survivor|3000"], "{jdk:?}");
    }
}
