//! `diagnose` on the programs in `tests/java/leaks`, against their key and what their fixes free in the JVM.

mod knowledge;
mod programs;

use programs::{Case, Finding, Run, cases};

use crate::support::jvm::Jdk;

/// One program of each kind, for the comparisons that would take too long with all.
const SAMPLE: [&str; 8] = [
    "CancelledTimerTasks",
    "WeakKeys",
    "EventBusSubscribers",
    "ThreadLocalPerInstance",
    "PoolPerRequest",
    "FinishedTransfers",
    "BlockedFinalizer",
    "PluginProviders",
];

/// What is wrong with the first finding.
fn misjudgment(case: &Case, findings: &[Finding]) -> Option<String> {
    let is_right = findings.first().is_some_and(|first| case.is_named_by(first));
    (!is_right).then(|| format!("wanted {:?} {} {:?}, not {findings:#?}", case.verdict, case.kind, case.culprit))
}

fn faults_with_leak(case: &Case) -> Vec<String> {
    let (leaking, fixed) = (Run::dumped(case, Jdk(17), "leaking"), Run::dumped(case, Jdk(17), "fixed"));
    let mut faults = Vec::from_iter(misjudgment(case, &leaking.findings));
    if let Some(first) = leaking.findings.first() {
        // The JVM does not count stacks among its native bytes.
        let claimed = first.heap_bytes + if first.kind == "threads" { 0.0 } else { first.native_bytes.unwrap_or(0.0) };
        let freed = leaking.bytes - fixed.bytes;
        faults.extend(((claimed - freed).abs() > freed / 5.0).then(|| format!("claims {claimed}, frees {freed}")));
    }
    let alarms = fixed.findings.iter().chain(leaking.findings.iter().skip(1)).filter(|it| it.verdict == "leak");
    faults.extend(alarms.map(|alarm| format!("a false alarm: {alarm:#?}")));
    faults
}

#[track_caller]
fn assert_faultless(wanted: impl Fn(&Case) -> bool, faults: impl Fn(&Case) -> Vec<String>) {
    let cases: Vec<Case> = cases().into_iter().filter(wanted).collect();
    let named =
        |case: &Case| faults(case).into_iter().map(|fault| format!("{}: {fault}", case.program)).collect::<Vec<_>>();
    let faults: Vec<String> = cases.iter().flat_map(named).collect();
    assert!(!cases.is_empty() && faults.is_empty(), "{}", faults.join("\n"));
}

fn is_in_sample(case: &Case) -> bool {
    SAMPLE.iter().any(|name| case.program.ends_with(name))
}

#[test]
fn leaks_in_the_jdk_s_classes_are_named_and_measured() {
    assert_faultless(|case| case.verdict.is_some() && case.jars.is_empty(), faults_with_leak);
}

#[test]
fn leaks_in_libraries_are_named_and_measured() {
    assert_faultless(|case| case.verdict.is_some() && !case.jars.is_empty(), faults_with_leak);
}

#[test]
fn healthy_programs_are_cleared() {
    let faults = |case: &Case| {
        let findings = Run::dumped(case, Jdk(17), "fixed").findings;
        findings.iter().filter(|it| !case.unbounded || it.verdict != "suspect").map(|it| format!("{it:#?}")).collect()
    };
    assert_faultless(|case| case.verdict.is_none(), faults);
}

#[test]
fn other_jdks_and_a_core_give_the_same_finding() {
    assert_faultless(is_in_sample, |case| {
        let core = Run::from_core(case, Jdk(17));
        let gist = |run: &Run| run.findings.first().map(|it| [&it.verdict, &it.kind, &it.culprit].map(String::clone));
        let differs = |jdk: Jdk| {
            let (wanted, found) = (gist(&core), gist(&Run::dumped(case, jdk, "leaking")));
            (found != wanted).then(|| format!("{jdk:?} gives {found:?}, and the core {wanted:?}"))
        };
        [8, 17, 25].into_iter().map(Jdk).filter_map(differs).chain(misjudgment(case, &core.findings)).collect()
    });
}
