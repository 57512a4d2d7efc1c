//! The graph of real JVMs' heaps.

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
            Jdk(21) => assert!(outcome.assert_warns("parked virtual threads").rows()[3].starts_with("none|")),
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
