//! Keeps out other users of the machine, and other sites in the user's browser.

use std::io;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::extract::{Request, State};
use axum::http::header::{self, HeaderName};
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use constant_time_eq::constant_time_eq;
use parking_lot::Mutex;

use super::Server;

/// A browser may take a while to start.
const TICKET_LIFE: Duration = Duration::from_secs(120);
const LOCAL_NAMES: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

/// Under trusted types, the browser itself refuses to parse any text as markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
                      base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                      require-trusted-types-for 'script'; trusted-types 'none'";
const HEADERS: [(&str, &str); 6] = [
    ("content-security-policy", POLICY),
    ("cache-control", "no-store"),
    ("cross-origin-opener-policy", "same-origin"),
    ("cross-origin-resource-policy", "same-origin"),
    ("referrer-policy", "no-referrer"),
    ("x-content-type-options", "nosniff"),
];

pub(super) struct Gate {
    token: String,
    /// It buys the token once.
    ticket: Mutex<Option<(String, Instant)>>,
}

impl Gate {
    pub fn new() -> io::Result<Self> {
        Ok(Self { token: secret()?, ticket: Mutex::default() })
    }

    pub fn token(&self) -> &str {
        &self.token
    }

    pub fn issue_ticket(&self) -> io::Result<String> {
        Ok(self.ticket.lock().insert((secret()?, Instant::now())).0.clone())
    }

    pub fn redeem(&self, given: &[u8]) -> Option<&str> {
        let is_valid = |(ticket, issued): &mut (String, Instant)| {
            constant_time_eq(ticket.as_bytes(), given) && issued.elapsed() < TICKET_LIFE
        };
        self.ticket.lock().take_if(is_valid).map(|_| self.token())
    }
}

fn secret() -> io::Result<String> {
    let mut bytes = [0; 24];
    getrandom::getrandom(&mut bytes)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn text(headers: &HeaderMap, name: HeaderName) -> Option<&str> {
    headers.get(name).map(|value| value.to_str().unwrap_or_default())
}

/// A site can make its own name resolve to loopback. The port is not checked, as a tunnel may change it.
fn is_local(host: &str) -> bool {
    let without_port = host.rsplit_once(':').filter(|(_, port)| port.parse::<u16>().is_ok());
    let name = without_port.map_or(host, |(name, _)| name);
    LOCAL_NAMES.iter().any(|local| local.eq_ignore_ascii_case(name))
}

/// Stands before every route.
pub(super) async fn check_site(request: Request, next: Next) -> Response {
    let host = text(request.headers(), header::HOST).filter(|host| is_local(host));
    let refusal = match (host, text(request.headers(), header::ORIGIN)) {
        (None, _) => Some("the Host is not this machine: use 127.0.0.1 or localhost\n"),
        (Some(host), Some(origin)) if origin.strip_prefix("http://") != Some(host) => {
            Some("the Origin is another site\n")
        }
        _ => None,
    };
    let mut response = match refusal {
        Some(reason) => (StatusCode::FORBIDDEN, reason).into_response(),
        None => next.run(request).await,
    };
    response
        .headers_mut()
        .extend(HEADERS.map(|(name, value)| (HeaderName::from_static(name), HeaderValue::from_static(value))));
    response
}

/// Stands before all but the page's files, which hold nothing of the heap.
pub(super) async fn check_token(State(server): State<Arc<Server>>, request: Request, next: Next) -> Response {
    let given = text(request.headers(), header::AUTHORIZATION).and_then(|value| value.split_once(' '));
    let is_admitted = given.is_some_and(|(scheme, token)| {
        scheme.eq_ignore_ascii_case("bearer") && constant_time_eq(token.as_bytes(), server.gate.token.as_bytes())
    });
    if is_admitted { next.run(request).await } else { unauthorized() }
}

pub(super) fn unauthorized() -> Response {
    let reason = "send the token of the printed link, as Authorization: Bearer TOKEN\n";
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], reason).into_response()
}
