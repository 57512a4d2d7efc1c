//! Drives the shell through a pseudo-terminal.

use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;

use rexpect::process::wait::WaitStatus;
use rexpect::session::{PtySession, spawn_command};

use super::assert_contains;
use crate::support::builder::HeapBuilder;
use crate::support::builder::Value::Int;
use crate::support::{DEMO, Sandbox};

const PROMPT: &str = "oopsql> ";
const COLUMNS: u16 = 100;

struct Shell(PtySession);

impl Shell {
    /// Also returns the greeting.
    fn start(sandbox: &Sandbox, variables: &[(&str, &str)]) -> (Self, String) {
        Self::start_on(sandbox, DEMO, variables)
    }

    fn start_on(sandbox: &Sandbox, snapshot: &str, variables: &[(&str, &str)]) -> (Self, String) {
        let mut command = sandbox.command(&[snapshot]);
        command.envs([("TERM", "xterm"), ("NO_COLOR", "1"), ("PAGER", "")]).envs(variables.iter().copied());
        let mut session = spawn_command(command, Some(30_000)).unwrap();
        let size = libc::winsize { ws_row: 30, ws_col: COLUMNS, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: the descriptor is an open terminal, and the request reads only `size`.
        assert_eq!(unsafe { libc::ioctl(session.process.pty.as_raw_fd(), libc::TIOCSWINSZ, &size) }, 0);
        let greeting = session.exp_string(PROMPT).unwrap();
        (Self(session), greeting)
    }

    fn press(&mut self, keys: &str) {
        self.0.send(keys).unwrap();
        self.0.flush().unwrap();
    }

    /// What the shell shows until the editor starts again, which it marks by turning bracketed paste on.
    fn enter(&mut self, keys: &str) -> String {
        self.press(&format!("{keys}\r"));
        self.await_prompt()
    }

    fn await_prompt(&mut self) -> String {
        let shown = self.0.exp_string("\x1b[?2004h").unwrap();
        // The terminal's reader hands over each byte as one character.
        String::from_utf8_lossy(&shown.chars().map(|byte| byte as u8).collect::<Vec<_>>()).into_owned()
    }

    fn leave(mut self, keys: &str) {
        self.press(keys);
        self.0.exp_eof().unwrap();
        assert!(matches!(self.0.process.wait().unwrap(), WaitStatus::Exited(_, 0)));
    }
}

#[test]
fn greets_and_runs_statements_of_several_lines() {
    let sandbox = Sandbox::new();
    let (mut shell, greeting) = Shell::start(&sandbox, &[]);
    assert_contains(&greeting, &["demo: ", "From Java 17", "byte[] (", ".run leak-suspects"]);
    assert_contains(&shell.enter("select count(*) + 7000, 'a;\rb'\rfrom \"Library$Book\";"), &["7400", "(1 row)"]);
    assert_contains(&shell.enter("select nothing;"), &["error: there is no column nothing"]);
    assert_contains(&shell.enter("help"), &[".inspect ADDRESS"]);
    shell.leave("\x04");
}

#[test]
fn reads_valid_sql_as_sql_and_says_when_it_takes_oql() {
    let sandbox = Sandbox::new();
    let (mut shell, _) = Shell::start(&sandbox, &[]);
    // To OQL, the % would be a mistake.
    let shown = shell.enter("select count(*) + 9000 from java.lang.Thread where name like 'mai%';");
    assert!(shown.contains("9001") && !shown.contains("OQL"), "{shown}");
    let shown = shell.enter("select nothing from java.lang.Thread;");
    assert!(shown.contains("there is no column nothing") && !shown.contains("OQL"), "{shown}");
    let oql = "select b.@usedHeapSize from Library$Book b where b.id = 3;";
    assert_contains(&shell.enter(oql), &["read as OQL", "(1 row)"]);
    assert_contains(&shell.enter("select b.@usedHeapsize from Library$Book b;"), &["did you mean usedHeapSize?"]);
    let mixed =
        r#"select length($$a;b$$) + 500; select count(*) + 600 from [Ljava.lang.String; a where a[0] = "Lagos";"#;
    assert_contains(&shell.enter(mixed), &["503", "read as OQL", "601"]);
    shell.enter(".sql");
    assert_contains(&shell.enter(oql), &["sql> ", "looks like OQL"]);
    shell.leave(".quit\r");
}

#[test]
fn completes_each_kind_of_name() {
    let sandbox = Sandbox::new();
    let (mut shell, _) = Shell::start(&sandbox, &[]);
    assert_contains(&shell.enter("sele\t format_b\t2048) from snapshot_i\t where id_s\t = 8;"), &["2.0 KiB"]);
    let typed = "select count(*) + 7000 from \"Library$Bo\t b where b.pageC\t < 110 and b.borrower.balan\t >= 0;";
    assert_contains(&shell.enter(typed), &["7010"]);
    assert_contains(&shell.enter(".ru\t histo\t lim\t2"), &["(2 rows"]);
    shell.leave("exit\r");
}

#[test]
fn completes_names_in_a_form_that_works() {
    let (sandbox, mut heap) = (Sandbox::new(), HeapBuilder::new());
    for (name, field) in [("app/$Proxy7", "distinct"), ("Threads", "$state"), ("app/Plain", "amount")] {
        let class = heap.class(name, &[(field, Int(0))]);
        let object = heap.instance(class, &[Int(4000)]);
        heap.root(object);
    }
    let (mut shell, _) = Shell::start_on(&sandbox, sandbox.write("dump", heap.finish()), &[]);
    for (typed, result) in [
        ("select count(*) + 4000 from Prox\t;", "4001"),
        ("select count(*) + 4001 from app.$P\t p where p.dist\t > 0;", "4002"),
        ("select count(*) + 4002 from \"Threads\" where $st\t > 0;", "4003"),
        ("select count(*) + 4003 from instanceof.Pla\t;", "4004"),
        (".schema instanceof.Pla\t", "amount"),
    ] {
        let shown = shell.enter(typed);
        assert!(!shown.contains("error") && shown.contains(result), "{typed}: {shown}");
    }
    shell.enter(".oql");
    assert_contains(&shell.enter("select sizeo\tp) - p.@usedH\t + 4000 + 5 from Prox\t p;"), &["4005"]);
    shell.leave("\x04");
}

#[test]
fn ctrl_c_cancels_the_query_and_keeps_the_shell() {
    let sandbox = Sandbox::new();
    let (mut shell, _) = Shell::start(&sandbox, &[]);
    shell.press("select 1; select sum(value % 7) from generate_series(1, 1000000000000000);\r");
    shell.0.exp_string("(1 row)").unwrap();
    shell.press("\x03");
    assert_contains(&shell.await_prompt(), &["error: cancelled"]);
    shell.press("select half typed\x03");
    shell.await_prompt();
    assert_contains(&shell.enter("select count(*) + 7000 from \"Library$Member\";"), &["7100"]);
    shell.leave("\x04");
}

#[test]
fn history_outlasts_the_run_and_is_private() {
    let sandbox = Sandbox::new();
    let (mut shell, _) = Shell::start(&sandbox, &[]);
    shell.enter("select 6000 +\r1234;");
    shell.leave("\x04");
    let history = sandbox.path("home/.local/state/oopsql/history");
    assert_eq!(history.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let (mut shell, _) = Shell::start(&sandbox, &[]);
    assert_contains(&shell.enter("\x1b[A"), &["7234"]);
    shell.leave("\x04");
}

#[test]
fn tables_fit_and_long_ones_page() {
    let sandbox = Sandbox::new();
    let (mut shell, _) = Shell::start(&sandbox, &[("PAGER", "sed s/^/paged:/")]);
    let shown = shell.enter("select repeat('x', 500) as wide, 3145728 as retained_size;");
    assert_contains(&shown, &["x… │", "3.0 MiB", "sizes are rounded"]);
    let row = shown.lines().find(|line| line.starts_with("xxx")).unwrap();
    assert!(row.chars().count() <= COLUMNS.into() && !shown.contains("paged:"), "{shown}");
    assert_contains(&shell.enter("select id from \"Library$Book\";"), &["paged:399", "paged:(400 rows)"]);
    shell.leave("\x04");
}

#[test]
fn a_path_goes_below_its_row_with_a_step_on_each_line() {
    let sandbox = Sandbox::new();
    let (mut shell, _) = Shell::start(&sandbox, &[]);
    let shown = shell.enter("select id, path_signature(this) as path, shelf from Book where id = 399;");
    assert_contains(
        &shown,
        &["399 │ J\r\n  path: [", "\n    -> class Library.books\r", "\n    -> Library$Book\r\n(1 row)"],
    );
    let shown = shell.enter("select '[unknown] A.x -> (B.y -> C.z) x 9 -> (7 more steps) -> D' as only;");
    assert_contains(
        &shown,
        &["  only: [unknown] A.x\r\n    -> (B.y -> C.z) x 9\r\n    -> (7 more steps)\r\n    -> D\r"],
    );
    shell.leave("\x04");
}

#[test]
fn highlights_unless_told_not_to() {
    let sandbox = Sandbox::new();
    for (no_color, is_green) in [("", true), ("1", false)] {
        let (mut shell, _) = Shell::start(&sandbox, &[("NO_COLOR", no_color)]);
        assert_eq!(shell.enter("select 'text';").contains("\x1b[32m'text'"), is_green);
        shell.leave("\x04");
    }
}
