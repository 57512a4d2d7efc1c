//! What a core knows beyond a dump: interfaces, methods and garbage. And what is left of it in an export.

use super::capture::{CORE, depot, take_core};
use crate::support::Sandbox;
use crate::support::jvm::Jdk;

#[test]
fn interfaces_methods_roots_and_export() {
    for jdk in [Jdk(8), Jdk(25)] {
        let sandbox = Sandbox::new();
        take_core(&depot(jdk, &sandbox, &["-XX:+UseSerialGC", "-Xmn24m"]), &sandbox);
        let rows = |query: &str| sandbox.rows(CORE, query);

        assert_eq!(
            rows("select format, compressed_oops, header_size, truncated from snapshot_info"),
            ["core|true|12|false"]
        );
        assert_eq!(rows("select count(*) from instanceof.\"Depot$Labelled\""), ["50"]);
        assert_eq!(sandbox.query(&[CORE, "--oql"], "SELECT count(*) FROM INSTANCEOF Depot$Labelled").rows(), ["50"]);
        assert_eq!(
            rows("select count(*) from instanceof.\"java.util.Map\" where this = static_field('Depot', 'crates')"),
            ["1"]
        );
        assert_eq!(rows("select instance_of(static_field('Depot', 'humongous'), 'java.lang.Cloneable')"), ["true"]);
        assert_eq!(
            rows(
                "select name, modifiers, return_type, array_to_string(parameter_types, ' '), is_constructor \
                  from methods where class_name = 'Depot$Glass' order by 1"
            ),
            ["<init>||void|int|true", "stack|protected static synchronized|long[][]|int java.lang.String[]|false"]
        );
        let texts = |array: &str| {
            rows(&format!(
                "select to_string(ref_value) from array_elements where address = static_field('Depot', '{array}') order by idx"
            ))
        };
        assert_eq!(texts("reflected"), texts("reflectedTexts"));
        assert_eq!(
            rows("select count(*), count(*) filter (where reachable) from objects where class_name = 'Depot$Scrap'"),
            ["200|0"]
        );
        assert_eq!(
            rows(
                "select distinct r.kind, class_name(r.address) from gc_roots r join threads t on r.thread = t.address \
                  where t.name = 'hot' and class_name(r.address) like 'Depot$T%'"
            ),
            ["conservative_stack|Depot$Ticket"]
        );

        assert_eq!(sandbox.run(&["export", CORE, "out.hprof"]).assert_quiet().code, Some(0));
        for query in [
            "select class_name, count(*), sum(shallow_size), count(*) filter (where reachable) from objects \
             where class_name like 'Depot%' or class_name like 'java.util.Tree%' group by 1 order by 1",
            "select class_name, count(*) from objects group by 1 order by 1",
            "select read_object(static_field('Depot', 'crates'))",
            "select * from stack_frames order by address_of(thread), depth",
        ] {
            assert_eq!(sandbox.rows("out.hprof", query), rows(query), "{jdk:?} {query}");
        }
    }
}
