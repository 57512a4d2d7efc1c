//! Who gets in, and what those who do cannot do.

use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{Server, eventually};
use crate::support::{DEMO, Sandbox};

const ROUTES: [&str; 7] =
    ["/api/query", "/api/rows", "/api/download", "/api/catalog", "/api/open", "/api/status", "/api/other"];
const QUERY: &str = r#"{"sql": "select 1", "format": "csv"}"#;

#[test]
fn each_route_needs_this_server_s_token() {
    let sandbox = Sandbox::new();
    let (server, other) = (Server::start(&sandbox, &[DEMO]), Server::start(&sandbox, &[DEMO]));
    assert!(server.token.len() >= 32);
    let (bearer, basic) = (server.bearer(), format!("Basic {}", server.token));
    for route in ROUTES {
        assert_eq!(server.send("POST", route, &[], QUERY).status, 401, "{route}");
        assert_eq!(server.send("POST", &format!("{route}?token={}", server.token), &[], QUERY).status, 401);
        for wrong in ["Bearer", &other.bearer(), &bearer[..bearer.len() - 1], &format!("{bearer}0"), &basic] {
            assert_eq!(server.send("POST", route, &[("Authorization", wrong)], QUERY).status, 401, "{route} {wrong}");
        }
        let admitted = server.send("POST", route, &[("Authorization", &bearer)], QUERY).status;
        assert_eq!(admitted, if route == "/api/other" { 404 } else { 200 }, "{route}");
    }
    assert_eq!(server.send("POST", "/api/ticket", &[], "").status, 401);
}

#[test]
fn a_foreign_host_or_origin_is_refused_even_with_the_token() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[DEMO]);
    let statuses = |headers: &[(&str, &str)]| {
        let bearer = server.bearer();
        let headers = [headers, &[("Authorization", bearer.as_str())]].concat();
        [server.send("POST", "/api/query", &headers, QUERY).status, server.send("GET", "/", &headers, "").status]
    };
    for host in ["site.example", "site.example:80", "127.0.0.1.site.example", "localhost.site.example", "x@localhost"] {
        assert_eq!(statuses(&[("Host", host)]), [403; 2], "{host}");
        assert_eq!(statuses(&[("Host", host), ("Origin", &format!("http://{host}"))]), [403; 2], "{host}");
    }
    for origin in ["http://site.example", "null", "http://127.0.0.1:1", &format!("http://{}.site.example", server.host)]
    {
        assert_eq!(statuses(&[("Origin", origin)]), [403; 2], "{origin}");
    }
    // A tunnel changes the port.
    for host in [server.host.as_str(), "localhost:9000", "[::1]:9000", "localhost"] {
        assert_eq!(statuses(&[("Host", host), ("Origin", &format!("http://{host}"))]), [200; 2], "{host}");
    }
}

#[test]
fn the_page_has_a_strict_policy_and_no_secret() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[DEMO]);
    for path in ["/", "/app.js", "/editor.js", "/app.css", "/icon.svg", "/licenses.txt"] {
        let reply = server.send("GET", path, &[], "");
        let policy = reply.headers["content-security-policy"].to_str().unwrap();
        assert!(reply.status == 200 && policy.starts_with("default-src 'none';") && !policy.contains("unsafe"));
        assert!(!reply.text().contains(&server.token));
    }
    assert_eq!(server.query("select 1").headers["cache-control"], "no-store");
}

#[test]
fn no_statement_writes_or_reads_a_file() {
    let sandbox = Sandbox::new();
    let input = sandbox.path(sandbox.write("files/in.csv", "word\nswordfish\n"));
    let (input, output) = (input.display(), sandbox.path("files/out.csv"));
    for name in ["a", "b"] {
        sandbox.write(name, include_bytes!("../../../demo/library.hprof.zst"));
    }
    let server = Server::start(&sandbox, &["a", "b"]);
    let statements = [
        format!("copy (select 1) to '{}'", output.display()),
        format!("select 1; explain analyze copy classes to '{}'", output.display()),
        format!("create external table t stored as csv location '{input}'; select * from t"),
        format!("select * from '{input}'"),
        "set datafusion.execution.batch_size = 7".into(),
    ];
    for (snapshot, baseline, compare) in [(None, None, false), (Some("b"), None, false), (Some("b"), Some("a"), true)] {
        for sql in &statements {
            let request =
                json!({ "sql": sql, "format": "csv", "snapshot": snapshot, "baseline": baseline, "compare": compare });
            for (route, status) in [("/api/query", 400), ("/api/rows", 200), ("/api/download", 200)] {
                let reply = server.post(route, request.clone());
                assert!(reply.json(status)["error"].is_object() && !reply.text().contains("swordfish"), "{sql}");
            }
        }
    }
    assert_eq!(sandbox.path("files").read_dir().unwrap().count(), 1);

    // A request can name only the snapshots that the command named.
    sandbox.write("c", include_bytes!("../../../demo/library.hprof.zst"));
    let refused = server.post("/api/query", json!({ "sql": "select 1", "snapshot": "c" })).json(400);
    assert!(refused["error"]["message"].as_str().unwrap().starts_with("there is no snapshot c"));
    for path in ["/files/in.csv", "/../files/in.csv", &format!("/{input}")] {
        assert_eq!(server.send("GET", path, &[("Authorization", &server.bearer())], "").status, 404);
    }
}

#[test]
fn the_browser_s_command_line_has_a_ticket_that_works_once() {
    let sandbox = Sandbox::new();
    for launcher in ["bin/xdg-open", "bin/open"] {
        let path = sandbox.path(sandbox.write(launcher, "#!/bin/sh\necho \"$@\" > opened\n"));
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o700)).unwrap();
    }
    let mut command = sandbox.command(&["ui", DEMO]);
    command.env("PATH", sandbox.path("bin"));
    let server = Server::of(command);
    let opened = || std::fs::read_to_string(sandbox.path("opened")).unwrap_or_default();
    eventually("the browser starts", || opened().ends_with('\n'));

    let link = opened();
    let ticket = link.trim_end().strip_prefix(&format!("http://{}/#ticket=", server.host)).unwrap();
    assert_eq!(server.send("POST", "/api/query", &[("Authorization", &format!("Bearer {ticket}"))], QUERY).status, 401);
    assert_eq!(server.send("POST", "/api/ticket", &[], "guess").status, 401);
    assert_eq!(server.send("POST", "/api/ticket", &[], ticket).text(), server.token);
    assert_eq!(server.send("POST", "/api/ticket", &[], ticket).status, 401);
}

#[test]
fn requests_and_results_have_limits() {
    let sandbox = Sandbox::new();
    let server = Server::start(&sandbox, &[DEMO]);
    assert_eq!(server.query(&" ".repeat(2 << 20)).status, 413);
    let extent = |sql: &str| {
        let result = server.query(sql).json(200);
        assert_eq!(result["truncated"], result["warnings"].to_string().contains("is cut"));
        (result["rows"].as_array().unwrap().len(), result["truncated"] == true)
    };
    assert_eq!(extent("select * from range(10000)"), (10_000, false));
    assert_eq!(extent("select * from range(1000000000000)"), (10_000, true));
    assert_eq!(extent("select repeat('x', 6000000 + value) from range(3)"), (2, true));
    assert_eq!(extent("select repeat('x', 17000000)"), (0, true));

    let page = server.post("/api/rows", json!({ "sql": "select repeat('x', 70000), range(5000)" })).json(200);
    assert_eq!(page["rows"][0][0], "x".repeat(65_536) + "…");
    assert_eq!(page["rows"][0][1].as_array().unwrap()[999..], [json!(999), json!("…")]);
}

#[test]
fn a_port_that_is_taken_or_a_bad_file_prints_no_link() {
    let (sandbox, taken) = (Sandbox::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    sandbox.run(&["ui", DEMO, "--no-open", "--port", &port]).assert_fails(2, &format!("cannot listen on port {port}"));
    let unreadable = sandbox.run(&["ui", sandbox.write("text", "no dump"), "--no-open"]);
    assert_eq!((unreadable.code, unreadable.stdout.as_str()), (Some(3), ""));
}
