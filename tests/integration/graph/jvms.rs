//! The graph of real JVMs' heaps.

use std::io::{BufRead, BufReader, Write};

use crate::support::Sandbox;
use crate::support::jvm::{JDKS, Jdk, Jvm};

/// The program's arrays are told apart by their lengths.
const ARRAYS: &str = "from objects where class_name = 'byte[]' and length between 70001 and 70009 order by length";

fn dump(jdk: Jdk) -> Sandbox {
    let sandbox = Sandbox::new();
    Jvm::start(jdk, &mut jdk.java(&sandbox, &["-Xmx64m"], "Holders")).dump(&sandbox.path("dump"));
    sandbox
}

#[test]
fn holders_are_those_in_the_program() {
    for jdk in JDKS {
        let sandbox = dump(jdk);
        let outcome =
            sandbox.query(&["dump"], &format!("select reachability, owner(address), path_signature(address) {ARRAYS}"));
        let rows = outcome.rows();
        assert!(
            rows[0].starts_with("strong|Holders.byName|") && rows[0].contains("HashMap$Node.value"),
            "{jdk:?}: {rows:?}"
        );
        assert!(rows[1].starts_with("soft|Holders.cached|"), "{jdk:?}: {rows:?}");
        let local = r#"strong||[thread_object "main"] java.lang.Thread.<java_frame> in Holders.main:"#;
        assert!(rows[2].starts_with(local), "{jdk:?}: {rows:?}");
        match jdk {
            Jdk(21) => {
                assert_eq!(outcome.assert_warns("parked virtual threads").rows()[3], "unknown||[inferred] byte[]");
                assert_eq!(sandbox.run(&["export", "--live", "dump", "copy.hprof"]).code, Some(0));
                assert_eq!(
                    sandbox.query(&["copy.hprof", "--live"], &format!("select length {ARRAYS}")).rows()[3],
                    "70004"
                );
            }
            Jdk(25) => assert!(outcome.assert_quiet().rows()[3].contains("VirtualThread.<java_frame>"), "{rows:?}"),
            _ => assert_eq!(outcome.assert_quiet().rows().len(), 3),
        }
    }
}

#[test]
fn a_cut_off_dump_still_shows_the_holder() {
    let sandbox = dump(Jdk(17));
    let whole = sandbox.read("dump");
    // The roots come last, and take about 9 bytes for each of some hundred classes.
    sandbox.write("cut", &whole[..whole.len() - 30_000]);
    let outcome =
        sandbox.query(&["cut"], &format!("select owner(address), root_path(address)[1]['root_kind'] {ARRAYS} limit 1"));
    assert_eq!(outcome.assert_warns("roots are inferred").rows(), ["Holders.byName|inferred"]);
}

/// The bytes of the pieces that the JVM finds after a full collection.
fn live_bytes(jvm: &Jvm) -> u64 {
    jvm.histogram().iter().filter(|(name, ..)| name.contains("Freed$Piece")).map(|&(.., bytes)| bytes).sum()
}

#[test]
fn an_object_retains_what_the_collector_frees_without_it() {
    for jdk in [Jdk(8), Jdk(25)] {
        let sandbox = Sandbox::new();
        let mut jvm =
            Jvm::start(jdk, &mut jdk.java(&sandbox, &["-Xmx64m", "-XX:SoftRefLRUPolicyMSPerMB=1000000"], "Freed"));
        for holder in ["watched", "sharing", "cache"] {
            let dump = format!("{holder}.hprof");
            jvm.dump(&sandbox.path(&dump));
            let query = format!(
                "select sum(shallow_size) from objects \
                 where class_name like 'Freed$Piece%' and dominated_by(address, static_field('Freed', '{holder}'))"
            );
            let before = live_bytes(&jvm);
            writeln!(jvm.child.stdin.as_mut().unwrap(), "{holder}").unwrap();
            assert_eq!(BufReader::new(jvm.child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap(), "dropped");
            let freed = before - live_bytes(&jvm);
            assert!(freed > 0);
            assert_eq!(sandbox.rows(&dump, &query), [freed.to_string()], "{jdk:?} {holder}");
        }
    }
}

#[test]
fn what_only_a_class_holds_is_live_in_a_dump_and_in_the_process() {
    for jdk in [Jdk(8), Jdk(17), Jdk(25)] {
        let sandbox = Sandbox::new();
        let jvm = Jvm::start(jdk, &mut jdk.java(&sandbox, &["-Xmx64m"], "Freed"));
        jvm.dump(&sandbox.path("dump"));
        let pid = jvm.child.id().to_string();
        for snapshot in [&["dump"][..], &["--pid", &pid]] {
            let kept = "select substr(class_name, 11), reachability, \
                        dominated_by(address, (select address from classes where name = 'Freed$Guest')) \
                        from objects where class_name like 'Freed$Kept%' order by 1";
            let knows_class = jdk == Jdk(8) || snapshot != ["dump"];
            let value = format!("ByClassValue|strong|{knows_class}");
            let rows = sandbox.query(snapshot, kept).rows();
            assert_eq!(rows, [&value, "InDomain|strong|true", "Signer|strong|true"], "{jdk:?} {snapshot:?}");
            let lost = "select count(*) > 2, count(*) filter (where not reachable) from objects where class_name in \
                        ('java.lang.Class$ReflectionData', 'java.lang.Class$AnnotationData', \
                        'sun.reflect.annotation.AnnotationType', 'sun.reflect.generics.repository.ClassRepository')";
            assert_eq!(sandbox.query(snapshot, lost).rows(), ["true|0"], "{jdk:?} {snapshot:?}");
        }
    }
}
