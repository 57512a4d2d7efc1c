//! `oopsql diagnose`, and the same story in `diff` and the report.

use super::{Program, desk, two_holders};
use crate::openj9::samples::sample;
use crate::shell::assert_contains;
use crate::support::{DEMO, Sandbox};

#[test]
fn it_tells_people_and_programs_the_same() {
    let sandbox = Sandbox::new();
    let text = sandbox.run(&["diagnose", DEMO]).assert_quiet().stdout.clone();
    assert_contains(
        &text,
        &["1. SUSPECT (collection): Library.receipts", "1,000 Library$Receipt", "Fix: ", "Checked the"],
    );
    sandbox.run(&["diagnose", DEMO, "-o", "rows.json"]).assert_quiet();
    assert_eq!(
        sandbox.read("rows.json"),
        sandbox.run(&[DEMO, "--run", "diagnose", "--format", "json"]).stdout.as_bytes()
    );
    let rows: serde_json::Value = serde_json::from_slice(&sandbox.read("rows.json")).unwrap();
    assert_contains(&text, &[rows[0]["summary"].as_str().unwrap(), rows[0]["evidence"][0]["query"].as_str().unwrap()]);
    assert_contains(
        &sandbox.run(&["diagnose", sandbox.write("small", desk(2, true))]).stdout,
        &["No leak found.\nChecked the"],
    );
}

#[test]
fn the_gate_fails_on_a_leak_and_passes_only_what_could_show_one() {
    let sandbox = Sandbox::new();
    let gate = |file| sandbox.run(&["diagnose", file, "--fail-on-leak"]);
    let leaking = gate(sandbox.write("leak", desk(400, true)));
    leaking.assert_fails(4, "there is a leak");
    assert_contains(&leaking.stdout, &["LEAK (collection): app.Desk.panels"]);
    assert_eq!(sandbox.run(&["diagnose", "leak"]).code, Some(0));
    let whole = desk(400, false);
    assert_eq!(gate(sandbox.write("suspect", &whole)).code, Some(0));
    assert_eq!(sandbox.run(&["diagnose", "suspect", "--fail-on-rows"]).code, Some(4));

    let cut = gate(sandbox.write("cut", &whole[..whole.len() - 9]));
    cut.assert_warns("could not check what the snapshot lacks").assert_fails(3, "it is cut off");
    assert_contains(&cut.stdout, &["app.Desk.panels"]);
    let portable = gate(sandbox.write("phd", sample(6, 8)));
    portable.assert_warns("could not check bounds, states").assert_fails(3, "no values");
    sandbox.query(&["phd"], "select native_size(address) from objects").assert_fails(1, "does not record");
}

#[test]
fn growth_is_evidence_and_its_lack_clears_a_suspect() {
    let sandbox = Sandbox::new();
    let (before, after) = (sandbox.write("before", desk(300, false)), sandbox.write("after", desk(400, false)));
    let grown = sandbox.run(&["diagnose", after, "--baseline", before]);
    assert_contains(&grown.stdout, &["LEAK (collection): app.Desk.panels", "since the baseline, from 300 entries"]);
    assert_eq!(sandbox.run(&["diagnose", after, "--baseline", after, "--format", "csv"]).rows(), [""; 0]);
    let report = sandbox.run(&["report", after, "--baseline", before, "--format", "md"]).stdout;
    assert_contains(
        report.split("\n## ").nth(1).unwrap(),
        &["Findings", "**Leak (collection): app.Desk.panels**", "- it has grown"],
    );
    sandbox.run(&["diagnose", after, "--baseline", "missing"]).assert_fails(3, "missing");
}

#[test]
fn diff_names_the_same_culprit_once() {
    let sandbox = Sandbox::new();
    let (before, after) = (sandbox.write("before", two_holders(100)), sandbox.write("after", two_holders(200)));
    let rows = sandbox.run(&["diff", before, after, "--format", "csv"]).cells();
    assert_eq!(rows.iter().map(|row| row[..3].join("|")).collect::<Vec<_>>(), ["app.Feed.targets|app.Panel|100"]);
    assert_eq!(sandbox.rows(after, "select culprit from findings"), ["app.Feed.targets"]);
}

#[test]
fn names_stay_text_and_a_summary_stays_short() {
    let mut program = Program::new();
    let panels = program.panels(100, true);
    let list = program.list(&panels);
    program.statics("app/Desk", &[(&format!("\u{1b}[2J<b>{}", "é".repeat(500)), list)]);
    let sandbox = Sandbox::new();
    let file = sandbox.write("a.hprof", program.heap.finish());
    let text = sandbox.run(&["diagnose", file]).stdout;
    assert!(text.contains("[2J<b>") && !text.contains('\u{1b}'));
    assert!(!sandbox.run(&["report", file]).stdout.contains("<b>"));
    assert_eq!(sandbox.rows(file, "select char_length(summary) from findings"), ["400"]);
}
