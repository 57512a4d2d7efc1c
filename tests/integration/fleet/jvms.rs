//! A leak between the dumps of real JVMs.

use std::io::{BufRead, BufReader, Write};

use crate::support::Sandbox;
use crate::support::jvm::{Jdk, Jvm};

#[test]
fn the_leak_comes_first_within_a_run_and_across_runs() {
    for jdk in [Jdk(8), Jdk(17), Jdk(25)] {
        let sandbox = Sandbox::new();
        let start = |rounds| Jvm::start(jdk, jdk.java(&sandbox, &["-Xmx64m"], "Grower").arg(rounds));
        let mut jvm = start("1");
        jvm.dump(&sandbox.path("first"));
        jvm.child.stdin.as_mut().unwrap().write_all(b"\n").unwrap();
        BufReader::new(jvm.child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
        jvm.dump(&sandbox.path("later"));
        start("2").dump(&sandbox.path("rerun"));

        for after in ["later", "rerun"] {
            let diff = |by| sandbox.run(&["diff", "first", after, "--by", by, "--format", "csv"]).cells();
            assert_eq!(
                diff("holder")[0][..3],
                ["Grower$Registry.sessions", "Grower$Session", "1000"],
                "{jdk:?} {after}"
            );
            assert_eq!(
                diff("collection")[0][..3],
                ["Grower$Registry.sessions", "java.util.HashMap", "1000"],
                "{jdk:?} {after}"
            );
            let lambdas: Vec<_> =
                diff("class").into_iter().filter(|row| row[0].starts_with("Grower$Session$")).collect();
            assert_eq!(lambdas, [["Grower$Session$$Lambda", "1000", "16000", "32000"]], "{jdk:?} {after}");
        }
        assert_eq!(sandbox.run(&["diff", "later", "later", "--format", "csv"]).rows(), [""; 0]);
    }
}
