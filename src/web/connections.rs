//! Accepts connections, and closes those whose clients keep the server waiting.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::Body;
use axum::extract::{ConnectInfo, Request};
use axum::serve::Listener;
use http_body_util::BodyExt;
use hyper::body::{Body as _, Incoming};
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::{TcpListener, TcpStream};
use tokio::task::JoinHandle;
use tokio_io_timeout::TimeoutWriter;

use crate::support::threads::locked;

/// How long a client may take over a request's head, over its form, or to read on.
pub(super) const PATIENCE: Duration = Duration::from_secs(15);
/// A quarter of the files that a process may usually have open. A request may open the store too.
const MOST_CONNECTIONS: usize = 256;
/// A client has this long to send its request before its connection may be closed for another's.
const GRACE: Duration = Duration::from_millis(100);

/// Where a connection stands. Each pointer lives for as long as that part of a request does.
struct Exchange {
    since: Instant,
    unread_body: Weak<()>,
    answer: Weak<()>,
}

impl Exchange {
    fn waits_for_client(&self) -> bool {
        (self.answer.strong_count() == 0 || self.unread_body.strong_count() > 0) && self.since.elapsed() > GRACE
    }
}

type Connection = (JoinHandle<()>, Arc<Mutex<Exchange>>);

pub(super) async fn serve(mut listener: TcpListener, routes: Router) {
    let mut open: Vec<Connection> = Vec::new();
    loop {
        let (stream, peer) = Listener::accept(&mut listener).await;
        make_room(&mut open).await;
        let exchange =
            Arc::new(Mutex::new(Exchange { since: Instant::now(), unread_body: Weak::new(), answer: Weak::new() }));
        open.push((tokio::spawn(answer(stream, peer, routes.clone(), Arc::clone(&exchange))), exchange));
    }
}

/// At the limit it closes the connection that has waited longest for its client. If all are being answered, it waits.
async fn make_room(open: &mut Vec<Connection>) {
    loop {
        open.retain(|(task, _)| !task.is_finished());
        if open.len() < MOST_CONNECTIONS {
            return;
        }
        let waiting = open.iter().enumerate().filter(|(_, (_, exchange))| locked(exchange).waits_for_client());
        if let Some((index, _)) = waiting.min_by_key(|(_, (_, exchange))| locked(exchange).since) {
            let (task, _) = open.swap_remove(index);
            task.abort();
            task.await.ok();
            return;
        }
        tokio::time::sleep(GRACE / 10).await;
    }
}

async fn answer(stream: TcpStream, peer: SocketAddr, routes: Router, exchange: Arc<Mutex<Exchange>>) {
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |mut request: Request<Incoming>| {
        let (body, answer) = (Arc::new(()), Arc::new(()));
        let unread_body = if request.body().is_end_stream() { Weak::new() } else { Arc::downgrade(&body) };
        *locked(&exchange) = Exchange { since: Instant::now(), unread_body, answer: Arc::downgrade(&answer) };
        request.extensions_mut().insert(ConnectInfo(peer));
        let response = routes.call(request.map(|unread| holding(Body::new(unread), body)));
        async move { response.await.map(|response| response.map(|unsent| holding(unsent, answer))) }
    });
    let mut stream = TimeoutWriter::new(stream);
    stream.set_timeout(Some(PATIENCE));
    let mut server = http1::Builder::new();
    // The time for a head also runs while a connection is idle between two requests.
    server.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    if let Err(error) = server.serve_connection(TokioIo::new(Box::pin(stream)), service).await {
        tracing::trace!("a connection ended: {error}");
    }
}

/// The same body, which keeps `token` alive until it is dropped.
fn holding(body: Body, token: Arc<()>) -> Body {
    Body::new(body.map_err(move |error| {
        let _held = &token;
        error
    }))
}
