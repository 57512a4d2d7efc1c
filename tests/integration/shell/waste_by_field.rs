//! `waste` against what fixes save in the JVM, and `find-text` against what `Thrift.java` hides.

use super::saved;
use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm, output_of};

const DUMP: &str = "thrift.hprof";
/// With these flags, the bytes in use after a collection are exactly those of the live objects.
const EXACT: [&str; 4] = ["-Xmx128m", "-XX:+UseSerialGC", "-XX:MarkSweepDeadRatio=0", "-XX:-UseTLAB"];

fn check(jdk: Jdk) {
    let sandbox = Sandbox::new();
    let jvm = Jvm::start(jdk, &mut jdk.java(&sandbox, &EXACT, "Thrift"));
    // The dump has garbage too, among it the strings that the messages were made from.
    output_of(&mut jvm.jcmd(&["GC.heap_dump", "-all", sandbox.path(DUMP).to_str().unwrap()]));

    let mut rows = saved(&sandbox, &[DUMP], "waste", "field kind wasted_bytes");
    for line in String::from_utf8(sandbox.read("savings.txt")).unwrap().lines() {
        let (name, measured) = line.split_once('=').unwrap();
        let position = rows.iter().position(|row| row.starts_with(name)).unwrap_or_else(|| panic!("{line}: {rows:#?}"));
        let claimed: f64 = rows.remove(position)[name.len() + 1..].parse().unwrap();
        assert!((claimed / measured.parse::<f64>().unwrap() - 1.0).abs() < 0.05, "{line}: {claimed}");
    }
    assert!(!rows.iter().any(|row| row.contains("Parcel")), "{rows:#?}");

    let find = |text: &str| {
        let mut found = saved(
            &sandbox,
            &[DUMP, "-v", text, "-v", "limit=100000"],
            "find-text",
            "position class_name excerpt owner",
        );
        found.retain(|row| row.ends_with("|Thrift.messages") || text.contains("caf"));
        found.sort_by_key(|row| row.split('|').next().unwrap().parse::<u32>().unwrap());
        found
    };
    let expected = [
        "1|java.lang.String|",
        "2|java.lang.String|€",
        "3|java.lang.StringBuilder|..",
        "4|java.lang.StringBuffer|€..",
        "5|char[]|....",
        "6|byte[]|.....",
        "7|byte[]|......",
        "8|byte[]|...",
        "10|byte[]|....",
    ];
    assert_eq!(find("text=café-0071"), expected.map(|start| format!("{start}<café-0071>|Thrift.messages")));
    // A value that looks like a number is searched for as it was written.
    for (text, position) in [("0071", 6), ("-0071", 5), ("71", 8)] {
        assert!(find(&format!("text={text}"))[0].starts_with(&format!("{position}|java.lang.String|")), "{text}");
    }
}

#[test]
fn jdk_8() {
    check(Jdk(8));
}

#[test]
fn jdk_25() {
    check(Jdk(25));
}
