//! What a run checks before it opens a snapshot, and before it lets `--fail-on-rows` pass.

use crate::support::Sandbox;
use crate::support::builder::{HeapBuilder, Value};

const NO_ROW: &str = "select 1 from Item where id < 0";

fn dumps() -> Sandbox {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    let class = heap.class("Item", &[("id", Value::Int(0))]);
    for id in 0..500 {
        let item = heap.instance(class, &[Value::Int(id)]);
        heap.root(item);
    }
    let whole = heap.finish();
    sandbox.write("whole", &whole);
    sandbox.write("half", &whole[..whole.len() / 2]);
    sandbox.write("junk", "no dump");
    sandbox
}

#[test]
fn a_gate_passes_only_on_whole_snapshots() {
    let sandbox = dumps();
    let gate = |arguments: &[&str], query| sandbox.query(&[arguments, &["--fail-on-rows"]].concat(), query);
    assert_eq!(gate(&["whole"], NO_ROW).code, Some(0));
    assert_eq!(sandbox.query(&["half"], NO_ROW).code, Some(0));
    assert_eq!(gate(&["half"], "select 1 from Item where id = 0").code, Some(4));
    for arguments in [&["half"][..], &["half", "--oql"], &["whole", "half"]] {
        gate(arguments, NO_ROW).assert_fails(3, "half: there is no row, but --fail-on-rows needs the whole snapshot");
    }
    gate(&["whole", "junk", "--skip-unreadable"], NO_ROW).assert_fails(3, "it was skipped");
    gate(&["junk", "whole", "--skip-unreadable"], NO_ROW).assert_fails(3, "it was skipped");
    gate(&["half"], &format!("{NO_ROW};\n.open whole\n{NO_ROW}")).assert_fails(3, "it is cut off");
    sandbox
        .run(&["diff", "whole", "half", "--by", "class", "-v", "limit=0", "--fail-on-rows"])
        .assert_fails(3, "it is cut off");
}

#[test]
fn a_closed_pipe_does_not_let_a_gate_pass() {
    let (sandbox, (reader, writer)) = (dumps(), std::io::pipe().unwrap());
    drop(reader);
    let script = format!("{NO_ROW}; select 1 from Item");
    let mut command = sandbox.command(&["whole", "--fail-on-rows", "--format", "csv", "-c", &script]);
    assert_eq!(command.stdout(writer).output().unwrap().status.code(), Some(1));
}

#[test]
fn a_syntax_error_at_the_start_does_not_wait_for_the_snapshot() {
    let sandbox = Sandbox::new();
    for script in ["selct 1", ".format csv\nselct 1", ".oql\nselect 1", ".oql select 1"] {
        sandbox.query(&["absent"], script).assert_fails(1, "syntax");
    }
    for script in ["select 1; selct 2", ".oql\nSELECT s.@usedHeapSize FROM INSTANCEOF A s", ".tables\nselct 1"] {
        sandbox.query(&["absent"], script).assert_fails(3, "absent");
    }
}

#[test]
fn a_process_is_left_alone_if_any_statement_is_faulty() {
    // This process is no JVM, which the command says once it looks at it.
    let (sandbox, pid) = (Sandbox::new(), std::process::id().to_string());
    let run = |script| sandbox.query(&["--pid", &pid], script);
    assert_eq!(run("select 1;\n.quit\nselct 2").code, Some(3));
    run("select 1;\n.tables\nselect 2; selct 3").assert_fails(1, "selct");
    run("select 1;\n.tabels").assert_fails(2, "did you mean .tables?");
}
