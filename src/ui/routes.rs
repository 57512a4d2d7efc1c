//! The server's routes. `/api/query` is for any program, and the others are the page's own.

use std::sync::Arc;

use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::assets::ASSETS;
use super::cells::Audience;
use super::query::Query;
use super::sessions::Scope;
use super::{Server, catalog, gate};
use crate::diagnostic::Diagnostic;
use crate::engine::Run;
use crate::monitor::Monitor;

/// It has room for the longest script, with JSON's escapes.
const MAX_REQUEST_BYTES: usize = 2 << 20;
const JSON: &str = "application/json";

type Shared = State<Arc<Server>>;

pub(super) fn router(server: Arc<Server>) -> Router {
    let guarded = Router::new()
        .route("/api/query", post(query))
        .route("/api/rows", post(rows))
        .route("/api/download", post(download))
        .route("/api/catalog", post(catalog))
        .route("/api/open", post(open))
        .route("/api/status", post(status))
        .fallback(|| async { StatusCode::NOT_FOUND })
        .layer(middleware::from_fn_with_state(server.clone(), gate::check_token));
    let files = ASSETS.iter().fold(guarded, |router, asset| {
        router.route(asset.path, get(move || async move { ([(CONTENT_TYPE, asset.media_type)], asset.content) }))
    });
    files
        .route("/api/ticket", post(ticket))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(middleware::from_fn(gate::check_site))
        .with_state(server)
}

async fn query(State(server): Shared, body: Bytes) -> Response {
    let outcome = answer(server, body, |query, run| query.json(run, Audience::Program)).await;
    respond(outcome, JSON, StatusCode::BAD_REQUEST)
}

/// A browser logs each failed request as a fault of the page, so here a failed query is an answer like any other.
async fn rows(State(server): Shared, body: Bytes) -> Response {
    respond(answer(server, body, |query, run| query.json(run, Audience::Page)).await, JSON, StatusCode::OK)
}

async fn download(State(server): Shared, body: Bytes) -> Response {
    respond(answer(server, body, |query, run| query.file(run)).await, "application/octet-stream", StatusCode::OK)
}

async fn catalog(State(server): Shared) -> Response {
    Json(&server.catalog).into_response()
}

/// Opens a snapshot, starts on its index, and tells what it lacks.
async fn open(State(server): Shared, body: Bytes) -> Response {
    let shared = server.clone();
    let outcome = server.work.run(move |context| {
        let open = shared.sessions.open(&parse(&body)?, context)?;
        open.build_index(&shared.work)?;
        let snapshot = open.session.snapshots().main().for_query(Monitor::default());
        let warnings = snapshot.heap().monitor().take_warnings();
        let facts = json!({ "gaps": catalog::gaps(&snapshot), "warnings": warnings, "pending": open.pending() });
        Ok(facts.to_string().into_bytes())
    });
    respond(outcome.await, JSON, StatusCode::OK)
}

async fn status(State(server): Shared, body: Bytes) -> Response {
    let status = parse::<Scope>(&body).map(|scope| {
        let pending = server.sessions.if_open(&scope).map(|open| open.pending()).unwrap_or_default();
        let phase = server.work.phase().map(
            |phase| json!({ "name": phase.name, "done": phase.done, "total": phase.total, "left": phase.time_left() }),
        );
        json!({ "pending": pending, "phase": phase, "queries": server.work.queries() })
    });
    respond(status.map(|status| status.to_string().into_bytes()), JSON, StatusCode::BAD_REQUEST)
}

async fn ticket(State(server): Shared, body: Bytes) -> Response {
    server.gate.redeem(&body).map_or_else(gate::unauthorized, |token| token.to_owned().into_response())
}

async fn answer(
    server: Arc<Server>,
    body: Bytes,
    write: fn(&Query, &Run) -> Result<Vec<u8>, Diagnostic>,
) -> Result<Vec<u8>, Diagnostic> {
    let (query, shared) = (parse::<Query>(&body)?, server.clone());
    let outcome = server.work.run(move |context| {
        let open = shared.sessions.open(&query.scope, context)?;
        write(&query, &open.session.run(context))
    });
    outcome.await
}

fn parse<T: DeserializeOwned>(body: &[u8]) -> Result<T, Diagnostic> {
    serde_json::from_slice(body).map_err(|error| Diagnostic::invalid(format!("the request's JSON is wrong: {error}")))
}

fn respond(outcome: Result<Vec<u8>, Diagnostic>, media_type: &'static str, on_failure: StatusCode) -> Response {
    match outcome {
        Ok(body) => ([(CONTENT_TYPE, media_type)], body).into_response(),
        Err(error) => {
            let hints = Vec::from_iter(error.hints().iter().map(ToString::to_string));
            let error =
                json!({ "kind": error.kind(), "message": error.message(), "span": error.span(), "hints": hints });
            (on_failure, Json(json!({ "error": error }))).into_response()
        }
    }
}
