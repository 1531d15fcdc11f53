//! The listener, and which handler serves which route.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::Router;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use tokio::runtime::Runtime;

use super::error::HttpError;
use super::pages::{
    actions, consumer, consumers, cost, cost_days, delivery, edits, leads, links, object, objects, overview, periods,
    products, region, renewals, reports, restate, revenue, status, worklist,
};
use super::state::ServerState;
use super::{access, connections, tables};
use crate::support::clock;
use crate::support::error::{Context, Result};

pub(crate) struct Server {
    address: SocketAddr,
    runtime: Runtime,
}

impl Server {
    pub fn start(address: SocketAddr, state: Arc<ServerState>) -> Result<Self> {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
        let listener =
            runtime.block_on(tokio::net::TcpListener::bind(address)).context(|| format!("cannot listen on {address}"));
        let listener = listener.map_err(|error| error.hint("choose another address with `server.listen`"))?;
        let address = listener.local_addr()?;
        runtime.spawn(connections::serve(listener, routes(state)));
        Ok(Self { address, runtime })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn stop(self) {
        self.runtime.shutdown_timeout(Duration::from_secs(1));
    }
}

fn routes(state: Arc<ServerState>) -> Router {
    let guarded = Router::new()
        .route("/", get(overview::page))
        .route("/worklist", get(worklist::page).post(worklist::change_several))
        .route("/consumers", get(consumers::page))
        .route("/consumers.csv", get(consumers::download))
        .route("/consumers/{id}", get(consumer::page))
        .route("/consumers/{id}/notes", post(actions::add_note))
        .route("/consumers/{id}/snooze", post(actions::snooze))
        .route("/consumers/{id}/unsnooze", post(actions::unsnooze))
        .route("/consumers/{id}/withdraw", post(actions::withdraw))
        .route("/consumers/{id}/owner", post(edits::assign))
        .route("/consumers/{id}/customer", post(edits::make_customer))
        .route("/consumers/{id}/links", post(edits::of_consumer))
        .route("/links", get(links::page).post(edits::of_links))
        .route("/leads", get(leads::page))
        .route("/renewals", get(renewals::page))
        .route("/revenue", get(revenue::page))
        .route("/revenue/restate", get(restate::page).post(restate::save))
        .route("/products", get(products::list))
        .route("/products/{product}", get(products::page))
        .route("/products/{product}/objects/{object}", get(object::page))
        .route("/products/{product}/objects/{object}/columns/{column}", get(object::column))
        .route("/objects", get(objects::list))
        .route("/cost", get(cost::page))
        .route("/cost/days", get(cost_days::page))
        .route("/cost/regions/{region}", get(region::page))
        .route("/periods", get(periods::chosen))
        .route("/periods/{period}", get(periods::named))
        .route("/delivery", get(delivery::page))
        .route("/status", get(status::page))
        .route("/report", get(reports::latest))
        .route("/reports", get(reports::list))
        .route("/reports/{date}", get(reports::issued))
        .route("/export/{file}", get(tables::table))
        .route("/metrics", get(metrics))
        .fallback(overview::not_found)
        .layer(DefaultBodyLimit::max(actions::LARGEST_FORM))
        .layer(middleware::from_fn_with_state(Arc::clone(&state), access::guard));
    // These name nobody, and a probe cannot hold a secret.
    let open = Router::new()
        .route("/console.js", get(script))
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready));
    let routes = open.merge(guarded).with_state(Arc::clone(&state));
    // A layer runs after its own router has chosen a route, so the one that changes the path wraps them all.
    Router::new()
        .fallback_service(routes)
        .layer(middleware::from_fn_with_state(Arc::clone(&state), without_public_path))
        .layer(middleware::from_fn_with_state(state, common_headers))
}

/// A proxy may pass on the path of `server.public_url`, or take it off. Both work.
async fn without_public_path(State(state): State<Arc<ServerState>>, mut request: Request, next: Next) -> Response {
    let public_url = state.access().public_url;
    let prefix = public_url.as_ref().map_or("", |url| url.path().trim_end_matches('/'));
    match request
        .uri()
        .path_and_query()
        .and_then(|path| path.as_str().strip_prefix(prefix))
        .filter(|_| !prefix.is_empty())
    {
        Some("") => return Redirect::temporary(&format!("{prefix}/")).into_response(),
        Some(rest) if rest.starts_with('/') => *request.uri_mut() = rest.parse().unwrap_or_default(),
        _ => {}
    }
    next.run(request).await
}

async fn script() -> impl IntoResponse {
    ([(header::CONTENT_TYPE, "text/javascript; charset=utf-8")], include_str!("../../templates/console/console.js"))
}

async fn metrics(State(state): State<Arc<ServerState>>) -> Response {
    // Until the first snapshot, an answer would tell Prometheus that every series had ended.
    if state.published().is_err() && !state.health().has_failed() {
        return HttpError::not_ready().into_response();
    }
    let mut text = state.health().render();
    if let Ok(published) = state.published() {
        text += &published.metrics;
        text += &crate::metrics::pauses(&published.snapshot);
    }
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], text).into_response()
}

async fn ready(State(state): State<Arc<ServerState>>) -> Result<&'static str, HttpError> {
    match state.published()?.snapshot.data_windows().next() {
        Some(_) => Ok("ready\n"),
        None => {
            Err(HttpError(StatusCode::SERVICE_UNAVAILABLE, "no data has been collected or imported yet".to_owned()))
        }
    }
}

async fn common_headers(State(state): State<Arc<ServerState>>, request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    headers.insert(
        header::CONTENT_SECURITY_POLICY,
        HeaderValue::from_static("default-src 'none'; script-src 'self'; style-src 'unsafe-inline'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"),
    );
    // With no referrer at all, a browser would send a form's origin as `null`.
    headers.insert(header::REFERRER_POLICY, HeaderValue::from_static("same-origin"));
    if let Ok(published) = state.published() {
        headers.insert("x-snapshot-age-seconds", (clock::now() - published.at).num_seconds().max(0).into());
    }
    response
}
