//! `deadlocks` and `thread-groups`, against what the JVM itself says of the threads of `Stuck.java`.

use super::{assert_has, saved};
use crate::support::Sandbox;
use crate::support::jvm::{JDKS, Jdk, Jvm};

const DUMP: &str = "stuck.hprof";

fn sorted(rows: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut rows = Vec::from_iter(rows);
    rows.sort();
    rows
}

fn check(sandbox: &Sandbox, snapshot: &str, jdk: Jdk, of_monitors: &str) {
    let expected = sorted(String::from_utf8(sandbox.read("waits.txt")).unwrap().lines().map(String::from));
    let waits = "select t.name, h.name, class_name(lock), deadlock is not null
                 from lock_waits join threads t on t.address = thread left join threads h on h.address = holder";
    assert_eq!(sorted(sandbox.query(&[snapshot], waits).rows()), expected, "{jdk:?} {snapshot}");

    // The threads of one cycle have names that start alike.
    let cells = sandbox.run(&[snapshot, "--format", "csv", "--run", "deadlocks"]).cells();
    let rows: Vec<_> = cells.iter().map(|row| format!("{}|{}|{}", row[0], row[1], row[6])).collect();
    let mut cycles: Vec<_> = rows.iter().map(|row| row.split('-').next().unwrap()).collect();
    assert_eq!(cycles.len(), expected.iter().filter(|row| row.ends_with("|true")).count());
    cycles.dedup();
    assert!(cycles.iter().map(|cycle| &cycle[..1]).eq(["1", "2", "3", "4", "5"]), "{rows:?}");
    for row in &rows {
        let is_monitor = !row.contains("ring-") && !row.contains("mixed-a");
        assert!(row.ends_with(if is_monitor { of_monitors } else { "recorded" }), "{row}");
    }
}

#[test]
fn a_dump_shows_the_deadlocks_that_the_jvm_finds() {
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        Jvm::start(jdk, &mut jdk.java(&sandbox, &["-Xmx48m"], "Stuck")).dump(&sandbox.path(DUMP));
        check(&sandbox, DUMP, jdk, "inferred");
        let groups = saved(&sandbox, &[DUMP], "thread-groups", "threads name state frame");
        let pool = "12|pool-#-thread-#|WAITING|java.util.concurrent.LinkedBlockingQueue.take";
        assert_eq!(groups[..2], [pool, "7|idler-#|WAITING|Stuck.idle"], "{jdk:?}");
        assert_has(&groups, "1|bystander|BLOCKED|Stuck$Account.receive");
    }
}

#[test]
fn in_compiled_code_blocks_are_found_and_a_warning_covers_the_rest() {
    let (sandbox, jdk) = (Sandbox::new(), Jdk(17));
    let flags = ["-Xmx48m", "-Xcomp", "-XX:TieredStopAtLevel=1", "-XX:CompileCommand=compileonly,Stuck*::*"];
    Jvm::start(jdk, &mut jdk.java(&sandbox, &flags, "Stuck")).dump(&sandbox.path(DUMP));
    let outcome = sandbox.run(&[DUMP, "--format", "csv", "--run", "deadlocks"]);
    let threads = sorted(outcome.assert_warns("may be missed").cells().into_iter().map(|row| row[1].clone()));
    assert_eq!(threads.join(" "), "blocks-a blocks-b mixed-a mixed-b ring-0 ring-1 ring-2 statics-a statics-b");
}

#[test]
fn a_process_records_who_holds_each_monitor() {
    for jdk in JDKS {
        let sandbox = Sandbox::new();
        let jvm = Jvm::start(jdk, &mut jdk.java(&sandbox, &["-Xmx48m"], "Stuck"));
        check(&sandbox, &format!("--pid={}", jvm.child.id()), jdk, "recorded");
    }
}
